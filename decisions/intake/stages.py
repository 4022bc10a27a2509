"""Take several handoffs through the same code a stage at a time, instead of one handoff at a time.

Taking in one handoff runs more code than the processor's caches hold. When a short stage runs for each handoff in turn,
it stays in those caches, and takes about half as long.
"""

from collections.abc import Generator, Iterable
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")
# A function with a bare `yield` at the end of each stage.
Stages = Generator[None, None, Result]


def run_together(calls: Iterable[Stages[Result]]) -> list[Result]:
    """Run the first stage of each call, then the second of each, and so on. An error in one ends them all.

    Each call has context variables of its own, so it can keep a unit of work open from one stage to the next.
    """
    running = {place: (call, copy_context()) for place, call in enumerate(calls)}
    results: dict[int, Result] = {}
    try:
        while running:
            for place, (call, context) in list(running.items()):
                try:
                    context.run(next, call)
                except StopIteration as end:
                    results[place] = end.value
                    del running[place]
    finally:
        for call, context in running.values():
            context.run(call.close)
    return [results[place] for place in range(len(results))]


def run_alone(call: Stages[Result]) -> Result:
    try:
        while True:
            next(call)
    except StopIteration as end:
        result: Result = end.value
        return result
