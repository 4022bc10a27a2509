"""Reads each project's event log from its cursor, and creates the deliveries for the new events."""

import logging
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, InterfaceError, OperationalError, transaction
from django.db.models import F, Q

from handoffs import clock
from handoffs.db import compiled_queries, instances
from handoffs.events import NOTICES
from handoffs.models import Project
from handrail.notifications import audience
from handrail.notifications.gathering import SHORTEST_GAP, Group, gather
from handrail.notifications.models import FLOOD_STARTED, Cursor, Delivery, Destination, Kind
from handrail.notifications.people import routing
from handrail.notifications.people.ways import Way, in_use
from handrail.notifications.wording import pause_news, stopped_rules

BATCH = 500  # events in a step, divided among the destinations, since each may get a delivery for every event
_RECENT = timedelta(hours=1)
_REST = timedelta(minutes=1)

logger = logging.getLogger(__name__)
_rests_until: dict[int, datetime] = {}  # for each project whose events raised an unexpected error


class NewEvent(NamedTuple):
    seq: int
    type: str
    review_id: UUID | None
    person_id: int | None
    task_id: int | None = None


def follow() -> bool:
    """Process one batch in each project that has unread events. Return whether any project has more."""
    behind = Q(notification_cursor=None) | Q(notification_cursor__seq__lt=F("last_seq"))
    more = False
    for project in Project.objects.filter(behind).select_related("notification_cursor"):
        if project.pk in _rests_until and _rests_until[project.pk] > clock.now():
            continue
        try:
            more |= _step(project)
        except IntegrityError:
            pass  # Another process created the cursor or removed a destination meanwhile. The next run will see that.
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("Making the notifications of %s failed, and will be tried again.", project.slug)
            _rests_until[project.pk] = clock.now() + _REST
    return more


def _step(project: Project) -> bool:
    after = _cursor(project).seq
    if project.last_seq <= after:
        return False
    # Destinations are read after `last_seq`, so that none that was added before these events is missed.
    destinations = [] if project.archived_at else list(project.destinations.filter(paused=False, person=None))
    until = min(project.last_seq, after + BATCH // max(1, len(destinations)))
    sends_mail = settings.MAIL_IS_CONFIGURED and not project.archived_at
    ways = [] if project.archived_at else in_use()
    events = _events(project, after, until) if destinations or ways else []
    for_people = _without_floods(project, events)
    personal = _personal_groups(project, for_people, ways) if ways else []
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
        for reader, way, group in personal:
            routing.queue(project, reader, way, group)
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
        *project.destinations.filter(person=None).values_list("after_seq", flat=True),
    ]
    return Cursor.objects.get_or_create(project=project, defaults={"seq": min(starts)})[0]


def _events(project: Project, after: int, until: int) -> list[NewEvent]:
    rows = project.events.filter(seq__gt=after, seq__lte=until).order_by("seq")
    return [
        NewEvent(seq, type, review_id, actor.get("person_id"), task_id)
        for seq, type, review_id, actor, task_id in rows.values_list("seq", "type", "review_id", "actor", "task_id")
    ]


def _without_floods(project: Project, events: list[NewEvent]) -> list[NewEvent]:
    """Leave out the opening of each card of a flood. People are told once, by the event that starts the flood."""
    opened = [event.seq for event in events if event.type == "review.opened"]
    if not (project.floods and opened):
        return events
    flooding = set(project.reviews.filter(seq__in=opened, agent__in=project.floods).values_list("seq", flat=True))
    return [event for event in events if event.seq not in flooding]


def _personal_groups(
    project: Project, events: list[NewEvent], ways: list[Way]
) -> list[tuple[audience.Reader, Way, Group]]:
    news = [event for event in events if event.type in NOTICES]
    readers = audience.reachable_in(project, ways) if news else []
    if not readers:
        return []
    reviews = audience.open_reviews(project).in_bulk([event.review_id for event in news])
    # A flood outlasts the card that started it.
    reviews |= project.reviews.in_bulk([event.review_id for event in news if event.type == FLOOD_STARTED])
    groups: dict[int, dict[Way, Group]] = defaultdict(lambda: defaultdict(dict))
    for event in news:
        if review := reviews.get(event.review_id):
            for reader, way in routing.routes(review, event.type, readers):
                if reader.person.pk != event.person_id:
                    groups[reader.person.pk][way].setdefault(str(review.pk), []).append(event.type)
    return [(reader, way, group) for reader in readers for way, group in groups[reader.person.pk].items()]


def _queue(destination: Destination, events: list[NewEvent]) -> None:
    now = clock.now()
    if destination.kind == Kind.WEBHOOK:
        new = partial(instances.new, Delivery, destination=destination, created_at=now, due_at=now)
        compiled_queries.insert(
            *(new(event_type=each.type, event_seq=each.seq, task_id=each.task_id) for each in events)
        )
    elif group := {str(event.review_id): [event.type] for event in events if event.review_id}:
        gather(destination, group, SHORTEST_GAP)
