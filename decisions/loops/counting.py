"""The loop counts of a task, from its stored history and its running state."""

from collections import Counter
from functools import cache

from django.db.models import QuerySet

from handoffs.compare import loops
from handoffs.compare.loops import Counts, Limits, Loop
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.document import Kind
from handoffs.models import Handoff, Status, Task

_LEFT_OUT = (Status.INCOMPLETE, Status.SUPERSEDED, Status.WITHDRAWN)
_ASKS = (Kind.TRANSFER, Kind.DELEGATION)
_HOPS = (*_ASKS, Kind.RETURN)


def count(handoff: Handoff, limits: Limits) -> Loop | None:
    """Count a handoff that is about to be saved, and describe the loop that it makes, if any."""
    task = handoff.task
    if handoff.status == Status.INCOMPLETE:
        return _count_incomplete(handoff, limits)
    if not handoff.observed:
        task.incomplete_in_a_row.pop(handoff.sender, None)
    if handoff.kind not in _HOPS:
        return None
    task.unattended += 1
    repeats, transfers = _earlier_on_route(handoff, limits) if handoff.kind in _ASKS else ([], [])
    counts = Counts(
        repeats=len(repeats) + 1 if handoff.kind in _ASKS and handoff.vocabulary else 0,
        transfers=len(transfers) + 1 if handoff.kind == Kind.TRANSFER else 0,
        unattended=task.unattended,
    )
    cause = loops.cause_of(counts, limits)
    if cause is None:
        return None
    if cause == "unattended":
        agents = [agent for agent in (handoff.sender, handoff.receiver) if agent]
        return Loop(cause, counts, agents, task.attended_after + 1, handoff.number)
    first = min(repeats if cause == "repeats" else transfers)
    recent = _counted(task).filter(number__gte=first, kind__in=_HOPS)[: loops.WINDOW]
    hops = [*reversed(recent.values_list("sender", "receiver", "headline"))]
    hops.append((handoff.sender, handoff.receiver, handoff.headline))
    said = Counter(headline for _, _, headline in hops if headline)
    recurring = [text for text, times in said.most_common(3) if times > 1]
    words = list(dict.fromkeys([handoff.headline, *recurring])) if cause == "repeats" else recurring
    return Loop(cause, counts, loops.cycle([hop[:2] for hop in hops]), first, handoff.number, words=words)


def _count_incomplete(handoff: Handoff, limits: Limits) -> Loop | None:
    streaks = handoff.task.incomplete_in_a_row
    first, length = streaks.get(handoff.sender, (handoff.number, 0))
    streaks[handoff.sender] = [first, length + 1]
    counts = Counts(incomplete=length + 1)
    if cause := loops.cause_of(counts, limits):
        words = [problem["message"] for problem in handoff.problems[:3]]
        return Loop(cause, counts, [handoff.sender], first, handoff.number, words=words)
    return None


def _earlier_on_route(handoff: Handoff, limits: Limits) -> tuple[list[int], list[int]]:
    """The numbers of the handoffs on this route that it repeats, and of the transfers on it."""
    task, window = handoff.task, max(loops.WINDOW, limits.repeats)
    route = {"sender": handoff.sender, "receiver": handoff.receiver}
    rows = _latest_on_route(window).values(task=task, after=task.loop_counts_after, **route)
    alike = loops.alike(handoff.vocabulary, [vocabulary for _, _, vocabulary in rows])
    repeats = [row[0] for row, same in zip(rows, alike, strict=True) if same]
    transfers = [number for number, kind, _ in rows if kind == Kind.TRANSFER]
    if handoff.kind == Kind.TRANSFER and len(rows) == window and len(transfers) + 1 < limits.transfers:
        earlier = _counted(task).filter(kind=Kind.TRANSFER, **route)
        transfers = list(earlier.values_list("number", flat=True)[: limits.transfers])
    return repeats, transfers


@cache
def _latest_on_route(window: int) -> CompiledQuery[Handoff]:
    rows = Handoff.objects.filter(task=Param("task"), number__gt=Param("after")).exclude(status__in=_LEFT_OUT)
    route = rows.filter(sender=Param("sender"), receiver=Param("receiver"), kind__in=_ASKS)
    return CompiledQuery(lambda: route.order_by("-number").values_list("number", "kind", "vocabulary")[:window])


def _counted(task: Task) -> QuerySet[Handoff]:
    return task.handoffs.filter(number__gt=task.loop_counts_after).exclude(status__in=_LEFT_OUT).order_by("-number")


def discount(handoff: Handoff) -> None:
    """Leave out a handoff that is being superseded or withdrawn."""
    if handoff.kind in _HOPS and handoff.number > handoff.task.attended_after:
        handoff.task.unattended -= 1


def reset_unattended(task: Task) -> None:
    """A person has decided something on this task."""
    task.unattended, task.attended_after = 0, task.handoff_count
    if task.loop and task.loop["cause"] == "unattended":
        task.loop = None


def reset_counts(task: Task) -> None:
    reset_unattended(task)
    task.loop, task.loop_counts_after, task.incomplete_in_a_row = None, task.handoff_count, {}
