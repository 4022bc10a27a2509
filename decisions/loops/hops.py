"""Read the recent handoffs that loops are counted over. A hop is a transfer, a delegation or a return."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.db.models import QuerySet, Subquery

from handoffs.compare.loops import WINDOW, Limits
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.document import Document, Kind
from handoffs.models import Handoff, Status, Task

REQUESTS = (Kind.TRANSFER, Kind.DELEGATION)
HOPS = (*REQUESTS, Kind.RETURN)
_NOT_COUNTED = (Status.INCOMPLETE, Status.SUPERSEDED, Status.WITHDRAWN)


class OnRoute(NamedTuple):
    number: int
    kind: str
    vocabulary: str


class Hop(NamedTuple):
    number: int
    sender: str
    receiver: str
    headline: str


@dataclass(frozen=True)
class Hops:
    on_route: Sequence[OnRoute] = ()  # the latest requests from the same sender to the same receiver
    transfers: Sequence[int] = ()  # the numbers of the transfers on that route, which may go further back
    recent: Sequence[Hop] = ()  # the latest hops on any route since that one was first taken, oldest first

    def without(self, numbers: Collection[int], *, after: int) -> "Hops":
        """Leave out these handoffs, and all up to the number `after`."""
        return Hops(
            [row for row in self.on_route if row.number > after and row.number not in numbers],
            [number for number in self.transfers if number > after and number not in numbers],
            [row for row in self.recent if row.number > after and row.number not in numbers],
        )


def load_hops(batch: Batch, task: Task, document: Document, limits: Limits) -> Callable[[], Hops]:
    """Add the queries to the batch. Call the result after the batch has run."""
    if document.kind not in REQUESTS:
        return Hops
    window = max(WINDOW, limits.repeats)
    route = {"sender": task.spelling_of(document.sender), "receiver": task.spelling_of(document.receiver)}
    if any(name and name not in task.agents for name in route.values()):
        return Hops  # An agent is new to the task, so this route has not been taken before.
    on_route = batch.values(_on_route(window), task=task, after=task.loop_counts_after, **route)
    recent = batch.values(_recent, task=task, after=task.loop_counts_after, **route)

    def finish() -> Hops:
        rows = [OnRoute(*row) for row in on_route]
        transfers = [row.number for row in rows if row.kind == Kind.TRANSFER]
        if document.kind == Kind.TRANSFER and len(rows) == window and len(transfers) + 1 < limits.transfers:
            # Delegations fill the window, so there may be more transfers before it.
            earlier = _counted(task, task.loop_counts_after).filter(kind=Kind.TRANSFER, **route)
            transfers = list(earlier.values_list("number", flat=True)[: limits.transfers])
        return Hops(rows, transfers, sorted(Hop(*row) for row in recent))

    return finish


def _counted(task: Task | Param, after: int | Param) -> QuerySet[Handoff]:
    return Handoff.objects.filter(task=task, number__gt=after).exclude(status__in=_NOT_COUNTED).order_by("-number")


@CompiledQuery
def _recent() -> QuerySet[Handoff, Any]:
    """A loop begins on the new handoff's route, so a route that has not been taken before reads nothing."""
    counted = _counted(Param("task"), Param("after"))
    first = counted.filter(sender=Param("sender"), receiver=Param("receiver")).order_by("number").values("number")[:1]
    since = Handoff.objects.filter(task=Param("task"), number__gte=Subquery(first), kind__in=HOPS)
    return since.exclude(status__in=_NOT_COUNTED).order_by("-number").values_list(*Hop._fields)[:WINDOW]


@cache
def _on_route(window: int) -> CompiledQuery[Handoff]:
    rows = _counted(Param("task"), Param("after"))
    rows = rows.filter(sender=Param("sender"), receiver=Param("receiver"), kind__in=REQUESTS)
    return CompiledQuery(lambda: rows.values_list(*OnRoute._fields)[:window])
