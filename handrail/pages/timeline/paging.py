"""Selects the events for one page of a timeline. Every query uses an index and stops after one page."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review
from handoffs.events import EVENT_TYPES
from handoffs.models import Event, Handoff, Task, TaskState
from handoffs.models.handoffs import SEEN_TWICE

PAGE_LENGTH = 60
_SHOWN_CARDS = [name for name, kind in CARD_KINDS.items() if kind.on_timeline]
_SHOWN_TYPES = ["handoff.received", *(name for name, row in EVENT_TYPES.items() if row.timeline)]
_PROJECT_WIDE = ("decision.approved", "decision.superseded", "decision.withdrawn")


@dataclass(frozen=True)
class Page:
    events: list[Event]  # the oldest first
    has_earlier: bool
    has_later: bool


def latest(task: Task) -> Page:
    found = _nearest(task, None, forward=False)
    return Page(found[:PAGE_LENGTH][::-1], has_earlier=len(found) > PAGE_LENGTH, has_later=False)


def grown(task: Task, top: int) -> Page:
    """Return the latest page for a live update.

    It keeps `top` as its first event until it is twice the usual length.
    """
    found = _nearest(task, None, forward=False, length=2 * PAGE_LENGTH)
    kept = (n for n, event in enumerate(found[: 2 * PAGE_LENGTH], start=1) if event.seq == top)
    length = next(kept, PAGE_LENGTH)
    return Page(found[:length][::-1], has_earlier=len(found) > length, has_later=False)


def before(task: Task, edge: Event) -> Page:
    found = _nearest(task, edge, forward=False)
    return Page(found[:PAGE_LENGTH][::-1], has_earlier=len(found) > PAGE_LENGTH, has_later=True)


def after(task: Task, edge: Event | None) -> Page:
    found = _nearest(task, edge, forward=True)
    return Page(found[:PAGE_LENGTH], has_earlier=edge is not None, has_later=len(found) > PAGE_LENGTH)


def around(task: Task, middle: Event) -> Page:
    older, newer = _nearest(task, middle, forward=False), _nearest(task, middle, forward=True)
    room = PAGE_LENGTH - 1
    following = newer[: max(room // 2, room - len(older))]
    leading = older[: room - len(following)]
    return Page([*leading[::-1], middle, *following], len(older) > len(leading), len(newer) > len(following))


def find(task: Task, seq: int) -> Event | None:
    """Return the event with this number, or None if it is not on this task's timeline."""
    event = task.project.events.filter(seq=seq).first()
    if event is None or event.task_id is None:
        return event if event and _decided_for_the_project(task, event, True, 1).filter(pk=event.pk).exists() else None
    return event if event.task_id == task.pk and _shown(Event.objects.filter(pk=event.pk)).exists() else None


def _nearest(task: Task, edge: Event | None, *, forward: bool, length: int = 0) -> list[Event]:
    """Return a page of events plus one, on one side of `edge`, nearest first."""
    most = (length or PAGE_LENGTH) + 1
    found = list(_beyond(_shown(task.events.all()), edge, forward)[:most])
    found += _beyond(_decided_for_the_project(task, edge, forward, most), edge, forward)[:most]
    return sorted(found, key=lambda event: (event.occurred_at, event.seq), reverse=not forward)[:most]


def _beyond(events: QuerySet[Event], edge: Event | None, forward: bool) -> QuerySet[Event]:
    side, sign = ("gt", "") if forward else ("lt", "-")
    if edge:
        # The first condition is redundant, but it is the one that lets the database use the index.
        events = events.filter(**{f"occurred_at__{side}e": edge.occurred_at})
        events = events.filter(Q(**{f"occurred_at__{side}": edge.occurred_at}) | Q(**{f"seq__{side}": edge.seq}))
    return events.order_by(f"{sign}occurred_at", f"{sign}seq")


def _shown(events: QuerySet[Event]) -> QuerySet[Event]:
    asks = Review.objects.filter(pk=OuterRef("review_id"), kind__in=_SHOWN_CARDS)
    seen_twice = Handoff.objects.filter(SEEN_TWICE, pk=OuterRef("handoff_id"))
    events = events.filter(type__in=_SHOWN_TYPES)
    return events.filter(~Q(type="review.opened") | Exists(asks), ~Exists(seen_twice))


def _decided_for_the_project(task: Task, edge: Event | None, forward: bool, most: int) -> QuerySet[Event]:
    """Return the events of project-wide decisions, which appear on the timeline of every task that was in progress.

    A timeline that shows a decision also shows its end, even if the task had ended by then. The events are looked up by
    their decisions' times, because the events without a task also include every write to memory.
    """
    decided = task.project.decisions.filter(task=None, decided_at__isnull=False).exclude(status="rejected")
    refs, moments = set[str](), set[datetime]()
    for decision in decided.only("project", "number", "decided_at", "ended_at").order_by("number"):
        assert decision.decided_at is not None
        refs.add(decision.ref)
        # A replacement is decided at the moment at which the decision before it ends.
        is_shown = _during(task, decision.decided_at) or decision.decided_at in moments
        if is_shown:
            moments.add(decision.decided_at)
        if decision.ended_at and (is_shown or _during(task, decision.ended_at)):
            moments.add(decision.ended_at)
    times = sorted(moments, reverse=not forward)
    if edge:
        times = [at for at in times if (at >= edge.occurred_at if forward else at <= edge.occurred_at)]
    if not times:
        return Event.objects.none()
    events = task.project.events.filter(task=None, type__in=_PROJECT_WIDE, occurred_at__in=times[: most + 1])
    # Ending a decision also withdraws the proposals that would have replaced it. Leave those out, since no timeline
    # showed them.
    undecided = [pk for pk, data in events.values_list("pk", "data") if data["ref"] not in refs]
    return events.exclude(pk__in=undecided)


def _during(task: Task, at: datetime) -> bool:
    return task.created_at <= at and (task.state == TaskState.OPEN or at <= task.updated_at)
