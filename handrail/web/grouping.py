"""Lets requests that waited in a queue together do part of their work together, such as taking a lock and committing.

The server runs such a group on one thread, each request in a greenlet. A view calls `together`, which suspends it until
the other requests have got as far or have ended. The requests share the thread's database connection, so a view must
not call `together` inside a transaction.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Ending:
    """What a function returned or raised."""

    result: Any = None
    failure: BaseException | None = None


def ending_of(function: Callable[..., Any], *arguments: Any) -> Ending:
    try:
        return Ending(function(*arguments))
    except BaseException as error:
        return Ending(failure=error)


class _Request(greenlet):
    work: Callable[[Any, list[Any]], Sequence[Any]]
    kind: Hashable
    item: Any


def is_in_group() -> bool:
    return isinstance(getcurrent(), _Request)


def together(work: Callable[[Any, list[Item]], Sequence[Result]], kind: Hashable, item: Item) -> Result:
    """Call `work(kind, items)` once for all requests that pass the same `work` and `kind`. Return this item's result.

    If `work` raises an error, each of those requests gets it. Outside a group, the item is the only one.
    """
    request = getcurrent()
    if not isinstance(request, _Request):
        return work(kind, [item])[0]
    request.work, request.kind, request.item = work, kind, item
    assert request.parent is not None
    result: Result = request.parent.switch()
    return result


def run_group(functions: Sequence[Callable[[], Any]]) -> list[Ending]:
    requests = [_Request(ending_of) for _ in functions]
    endings = {request: request.switch(function) for request, function in zip(requests, functions, strict=True)}
    waiting = requests
    # The request that has waited longest goes next, so none gets ahead of the others by more than one step.
    while waiting := [request for request in waiting if not request.dead]:
        work, kind = waiting[0].work, waiting[0].kind
        alike = [request for request in waiting if (request.work, request.kind) == (work, kind)]
        waiting = [*(request for request in waiting if request not in alike), *alike]
        done = ending_of(work, kind, [request.item for request in alike])
        for place, request in enumerate(alike):
            endings[request] = request.throw(done.failure) if done.failure else request.switch(done.result[place])
    return [endings[request] for request in requests]
