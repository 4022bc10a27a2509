"""Keep a task's trail, by which its progress is judged. These functions make no query."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from handoffs.compare.progress.calls import record_result
from handoffs.compare.progress.trail import Trail
from handoffs.models import Handoff, Task


@contextmanager
def trail_of(task: Task) -> Iterator[Trail]:
    """Yield the task's trail, and put it back as it is left."""
    trail = Trail.from_json(task.trail)
    yield trail
    task.trail = trail.as_json()


def note_result(action: Handoff, result: Any, *, has_failed: bool) -> None:
    """Remember what a tool call gave. If that has changed, the calls before it were not a loop after all."""
    task = action.task
    with trail_of(task) as trail:
        call = next((call for call in trail.calls if call.number == action.number), None)
        if call is None:
            return
        began = call.first
        record_result(call, result, has_failed, trail.calls)
    loop = task.current_loop
    if loop and loop.cause == "calls" and not loop.holds and loop.first == began != call.first:
        task.loop = None
