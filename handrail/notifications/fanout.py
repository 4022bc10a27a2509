"""Reads each project's event log from its cursor, and creates the deliveries for the new events."""

from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, Q

from handoffs import clock
from handoffs.events import NOTICES
from handoffs.models import Project
from handrail.notifications import audience, pause_news, stopped_rules
from handrail.notifications.models import FLOOD_STARTED, Cursor, Delivery, Destination, Kind

BATCH = 500
GATHER = timedelta(seconds=15)  # This lets a burst finish, and lets someone with the inbox open decide first.
SHORTEST_GAP = timedelta(minutes=1)
_RECENT = timedelta(hours=1)

Group = dict[str, list[str]]  # for each review's id, the types of event to report


class NewEvent(NamedTuple):
    seq: int
    type: str
    review_id: UUID | None
    person_id: int | None


def follow() -> bool:
    """Process one batch in each project that has unread events. Return whether any project has more."""
    behind = Q(notification_cursor=None) | Q(notification_cursor__seq__lt=F("last_seq"))
    more = False
    for project in Project.objects.filter(behind).select_related("notification_cursor"):
        # Another process may create the cursor or remove a destination meanwhile. The next run will see that.
        with suppress(IntegrityError):
            more |= _step(project)
    return more


def joined(group: Group, other: Group) -> Group:
    return {pk: sorted({*group.get(pk, ()), *other.get(pk, ())}) for pk in group | other}


def _step(project: Project) -> bool:
    after = _cursor(project).seq
    until = min(project.last_seq, after + BATCH)
    if until <= after:
        return False
    # Destinations are read after `last_seq`, so that none that was added before these events is missed.
    destinations = (
        [] if project.archived_at else list(project.destinations.filter(paused=False).exclude(kind=Kind.MAIL))
    )
    sends_mail = settings.MAIL_IS_CONFIGURED and not project.archived_at
    events = _events(project, after, until) if destinations or sends_mail else []
    for_people = _without_floods(project, events)
    mail_groups = _mail_groups(project, for_people) if sends_mail else []
    with transaction.atomic():
        # Only the process that moves the cursor creates the deliveries, so each is created once.
        if not Cursor.objects.filter(project=project, seq=after).update(seq=until):
            return False
        for destination in destinations:
            offered = events if destination.kind == Kind.WEBHOOK else for_people
            _queue(
                destination,
                [event for event in offered if event.seq > destination.after_seq and destination.wants(event.type)],
            )
        if sends_mail:
            stopped_rules.queue_mail(project, (event.seq for event in events if event.type == stopped_rules.EVENT_TYPE))
        for reader, group in mail_groups:
            mailbox, _ = project.destinations.get_or_create(person=reader.person, kind=Kind.MAIL)
            urgent = any(NOTICES[cause].urgent for causes in group.values() for cause in causes)
            _gather(mailbox, group, SHORTEST_GAP if urgent else timedelta(minutes=reader.preference.pace))
        for event in events:
            if event.type in pause_news.TYPES:
                pause_news.queue(
                    project,
                    event.seq,
                    event.type,
                    person_id=event.person_id,
                    others=destinations,
                    sends_mail=sends_mail,
                )
    return until < project.last_seq


def _cursor(project: Project) -> Cursor:
    """Get or create the cursor. A new one skips the project's history, except for reviews that opened recently."""
    with suppress(Cursor.DoesNotExist):
        return project.notification_cursor
    recent = audience.open_reviews(project).filter(opened_at__gte=clock.now() - _RECENT)
    starts = [
        project.last_seq,
        *(seq - 1 for seq in recent.values_list("seq", flat=True)[:1]),
        *project.destinations.exclude(kind=Kind.MAIL).values_list("after_seq", flat=True),
    ]
    return Cursor.objects.get_or_create(project=project, defaults={"seq": min(starts)})[0]


def _events(project: Project, after: int, until: int) -> list[NewEvent]:
    rows = project.events.filter(seq__gt=after, seq__lte=until).order_by("seq")
    return [
        NewEvent(seq, type, review_id, actor.get("person_id"))
        for seq, type, review_id, actor in rows.values_list("seq", "type", "review_id", "actor")
    ]


def _without_floods(project: Project, events: list[NewEvent]) -> list[NewEvent]:
    """Leave out the opening of each card of a flood. People are told once, by the event that starts the flood."""
    opened = [event.seq for event in events if event.type == "review.opened"]
    if not (project.floods and opened):
        return events
    flooding = set(project.reviews.filter(seq__in=opened, agent__in=project.floods).values_list("seq", flat=True))
    return [event for event in events if event.seq not in flooding]


def _mail_groups(project: Project, events: list[NewEvent]) -> list[tuple[audience.Reader, Group]]:
    news = [event for event in events if event.type in NOTICES]
    readers = audience.readers_of(project) if news else []
    if not readers:
        return []
    reviews = audience.open_reviews(project).in_bulk([event.review_id for event in news])
    # A flood outlasts the card that started it.
    reviews |= project.reviews.in_bulk([event.review_id for event in news if event.type == FLOOD_STARTED])
    groups: dict[int, Group] = defaultdict(dict)
    for event in news:
        if review := reviews.get(event.review_id):
            for reader in audience.to_tell(review, event.type, readers):
                if reader.person.pk != event.person_id:
                    groups[reader.person.pk].setdefault(str(review.pk), []).append(event.type)
    return [(reader, groups[reader.person.pk]) for reader in readers if reader.person.pk in groups]


def _queue(destination: Destination, events: list[NewEvent]) -> None:
    now = clock.now()
    if destination.kind == Kind.WEBHOOK:
        Delivery.objects.bulk_create(
            Delivery(destination=destination, event_type=event.type, event_seq=event.seq, created_at=now, due_at=now)
            for event in events
        )
    elif group := {str(event.review_id): [event.type] for event in events if event.review_id}:
        _gather(destination, group, SHORTEST_GAP)


def _gather(destination: Destination, group: Group, gap: timedelta) -> None:
    """Add the reviews to the message that is waiting to be sent, or start a new message."""
    now = clock.now()
    waiting = destination.deliveries.select_for_update().filter(due_at__isnull=False, attempts=0, reviews__isnull=False)
    delivery = waiting.first() or Delivery(destination=destination, reviews={}, created_at=now)
    last = Destination.objects.filter(pk=destination.pk).values_list("last_tried_at", flat=True).first()
    due = max(now + GATHER, last + gap if last else now)
    delivery.reviews, delivery.due_at = joined(delivery.reviews, group), min(due, delivery.due_at or due)
    delivery.save()
