"""Works out totals from the record: for a rule that is new, and as they stood when past handoffs arrived."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from decisions.models import Review, ReviewKind, ReviewState, TotalPart
from decisions.policy.requests import request_of
from decisions.policy.rules import Measure
from decisions.policy.totals import parts, running
from decisions.policy.totals.parts import Part
from decisions.policy.totals.sums import Sum
from handoffs.document import Kind
from handoffs.events import types_that_verify
from handoffs.models import Event, Handoff, Project, Status

_BATCH = 500
QUICK_TO_REPLAY = 1000
_APPROVED, _VERDICT = "handoff.approved", "verdict.given"
_EVENT = ("seq", "type", "at", "handoff_id", "data")


def current_parts(project_id: int, measures: Sequence[Measure], *, now: datetime) -> Iterator[list[TotalPart]]:
    """Yield, in batches, the unsaved parts of every request that counts now."""
    approved = (event.handoff_id for event in _events_since(project_id, _APPROVED, now - _longest(measures)))
    for handoffs in _batches({*approved, *_waiting(project_id)}, measures):
        waiting = [handoff.pk for handoff in handoffs if handoff.status == Status.PENDING]
        cards = Review.objects.filter(handoff__in=waiting, kind=ReviewKind.HANDOFF).values_list(
            "handoff", "state", "edit"
        )
        edits = {handoff_id: edit for handoff_id, state, edit in cards if state == ReviewState.OPEN}
        rows = (row for handoff in handoffs for row in running.rows_for(handoff, measures, edits.get(handoff.pk)))
        yield [row for row in rows if row.leaves_at is None or row.leaves_at > now]


def is_slow_to_replay(project: Project, measures: Sequence[Measure]) -> bool:
    """Whether so many handoffs are within reach of these totals that a page should replay them only when asked to."""
    if not measures:
        return False
    arrivals = project.handoffs.order_by("-seq").values_list("created_at", flat=True)
    times = [*arrivals[:1], *arrivals[QUICK_TO_REPLAY : QUICK_TO_REPLAY + 1]]
    return len(times) == 2 and times[0] - times[1] < _longest(measures)


class _Change(NamedTuple):
    """From this place in the log, a handoff adds `part` to a measure, or nothing."""

    seq: int
    handoff_id: UUID
    part: Part | None
    leaves_at: datetime | None


def others_on_arrival(handoffs: Sequence[Handoff], measures: Sequence[Measure]) -> dict[UUID, running.Others]:
    """Return, for each of a project's handoffs, what the other requests added up to when it arrived."""
    found: dict[UUID, running.Others] = {handoff.pk: {} for handoff in handoffs}
    if not (handoffs and measures):
        return found
    since = min(handoff.created_at for handoff in handoffs) - _longest(measures)
    changes = _changes(handoffs[0].project_id, measures, since, until=max(handoff.seq for handoff in handoffs))
    for measure in measures:
        replay = _Replay(changes[measure.id])
        for handoff in sorted(handoffs, key=lambda handoff: handoff.seq):
            request = request_of(handoff)
            if measure.may_concern(request) and (key := parts.key_of(measure, request)):
                found[handoff.pk][measure.id] = replay.sum_before(handoff, key)
    return found


class _Replay:
    """The totals of one measure, moved forward through the log."""

    def __init__(self, changes: list[_Change]) -> None:
        self._ahead = sorted(changes, key=lambda change: change.seq, reverse=True)
        self._sums: defaultdict[str, Sum] = defaultdict(Sum)
        self._parts: dict[UUID, Part] = {}
        self._leaving: list[tuple[datetime, UUID]] = []

    def sum_before(self, handoff: Handoff, key: str) -> Sum:
        while self._ahead and self._ahead[-1].seq < handoff.seq:
            change = self._ahead.pop()
            self._remove(change.handoff_id)
            if change.part:
                self._parts[change.handoff_id] = change.part
                self._sums[change.part.key] += change.part.amount
                if change.leaves_at:
                    heapq.heappush(self._leaving, (change.leaves_at, change.handoff_id))
        while self._leaving and self._leaving[0][0] <= handoff.created_at:
            self._remove(heapq.heappop(self._leaving)[1])
        return self._sums[key]

    def _remove(self, handoff_id: UUID) -> None:
        if part := self._parts.pop(handoff_id, None):
            self._sums[part.key] -= part.amount


def _changes(project_id: int, measures: Sequence[Measure], since: datetime, *, until: int) -> dict[str, list[_Change]]:
    """A request that counted at any time since then has been settled since then, or still waits."""
    events = defaultdict(list)
    for type in (*types_that_verify("handoff_outcome"), _VERDICT):
        for event in _events_since(project_id, type, since):
            if type != _VERDICT or "arguments" in event.data.get("edit", {}):
                events[event.handoff_id].append(event)
    changes: dict[str, list[_Change]] = {measure.id: [] for measure in measures}
    for batch in _batches({*events, *_waiting(project_id)}, measures):
        handoffs = [each for each in batch if each.seq < until and not each.observed and not each.is_erased]
        if older := [handoff for handoff in handoffs if handoff.created_at < since]:
            earlier = Event.objects.filter(task__in={each.task_id for each in older}, at__lt=since)
            earlier = earlier.filter(handoff_id__in=[each.pk for each in older], type__in=(_APPROVED, _VERDICT))
            for event in earlier.values_list(*_EVENT, named=True):
                events[event.handoff_id].append(event)
        for handoff in handoffs:
            for measure in measures:
                changes[measure.id] += _changes_of(handoff, events[handoff.pk], measure)
    return changes


def _changes_of(handoff: Handoff, events: list[Any], measure: Measure) -> Iterator[_Change]:
    request = request_of(handoff)
    if not measure.may_concern(request):
        return
    yield _Change(handoff.seq, handoff.pk, parts.part_of(measure, request), None)
    for event in events:
        if event.type == _APPROVED:
            part = parts.part_of(measure, request_of(handoff, event.data["outcome"]))
            yield _Change(event.seq, handoff.pk, part, event.at + timedelta(seconds=measure.within))
        elif event.type != _VERDICT:
            yield _Change(event.seq, handoff.pk, None, None)
        elif "arguments" in event.data.get("edit", {}):
            yield _Change(event.seq, handoff.pk, parts.part_of(measure, request_of(handoff, event.data["edit"])), None)


def _longest(measures: Iterable[Measure]) -> timedelta:
    return timedelta(seconds=max(measure.within for measure in measures))


def _events_since(project_id: int, type: str, since: datetime) -> Iterator[Any]:
    """Read backwards until a whole batch is older. Times are not indexed, and a clock can be set back."""
    newest_first = Event.objects.filter(project=project_id, type=type).order_by("-seq").values_list(*_EVENT, named=True)
    batch = list(newest_first[:_BATCH])
    while recent := [event for event in batch if event.at >= since]:
        yield from recent
        batch = list(newest_first.filter(seq__lt=batch[-1].seq)[:_BATCH])


def _waiting(project_id: int) -> Iterable[UUID]:
    return Handoff.objects.filter(project=project_id, status=Status.PENDING).values_list("pk", flat=True)


def _batches(ids: Iterable[UUID], measures: Sequence[Measure]) -> Iterator[list[Handoff]]:
    """Load those of the handoffs that are of a kind that counts."""
    remaining, kinds = iter(ids), {kind for measure in measures for kind in measure.scope.kind or Kind}
    while batch := list(islice(remaining, _BATCH)):
        yield list(Handoff.objects.filter(pk__in=batch, kind__in=kinds).select_related("task"))
