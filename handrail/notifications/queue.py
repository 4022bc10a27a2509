"""The delivery queue: leases a destination's next deliveries, and records the result of each attempt.

A delivery is leased while it is offered through a broker, and again while it is being sent. When a lease runs out, the
delivery is due again, so a lost message or a killed process loses nothing.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from handoffs import clock
from handoffs.db import compiled_queries, instances
from handoffs.db.compiled_queries import CompiledQuery, Param, read_together
from handoffs.models import Project
from handrail.notifications.gathering import joined
from handrail.notifications.models import Delivery, Destination, Kind, State
from handrail.notifications.people import holding, routing
from handrail.notifications.sending import order
from handrail.notifications.transports.outcomes import Needless, NotReached, Result, Undelivered

RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600, 2 * 3600, 5 * 3600, 10 * 3600, 24 * 3600)
PASS_ON_AFTER = 3  # failed attempts, which take about 40 seconds, before a person's next way is tried
LEASE_MARGIN = 3  # seconds beyond the timeout
OFFER_LASTS = timedelta(seconds=3)  # A delivery that no worker has begun by then is offered again.
LONGEST_REST = 60
GIVE_UP_AFTER = timedelta(days=3)
KEEP_FOR = timedelta(days=14)
_PRUNE_BATCH = 500


def _waiting() -> QuerySet[Delivery]:
    is_free = Q(leased_until=None) | Q(leased_until__lte=Param("now"))
    rows = Delivery.objects.filter(is_free, destination=Param("place"), due_at__lte=Param("now"))
    return rows.order_by("due_at", "id")


_LOCKED = CompiledQuery(lambda: Destination.objects.select_for_update(no_key=True).filter(pk=Param("id")))
_PROJECT = CompiledQuery(lambda: Project.objects.filter(pk=Param("id")))
_DELIVERY = CompiledQuery(lambda: Delivery.objects.filter(pk=Param("id")))
_LEASED = CompiledQuery(lambda: Delivery.objects.filter(destination=Param("place"), leased_until__isnull=False))
_FIRST = CompiledQuery(lambda: _waiting()[:1])
_AHEAD = CompiledQuery(lambda: _waiting().values_list("id", "task_id")[: order.LOOK_AHEAD])
_IDLE_WITH_WORK = CompiledQuery(
    lambda: (
        Destination.objects.filter(
            Q(rests_until=None) | Q(rests_until__lte=Param("now")),
            Exists(Delivery.objects.filter(destination=OuterRef("pk"), due_at__lte=Param("now"))),
            ~Exists(Delivery.objects.filter(destination=OuterRef("pk"), leased_until__gt=Param("now"))),
        )
        .order_by(F("last_tried_at").asc(nulls_first=True))
        .values_list("pk", "kind", "failures")
    )
)


class Ticket(NamedTuple):
    """All that a broker's message holds. It is good for one attempt, so a duplicate of the message does nothing."""

    destination: UUID
    delivery: int
    attempts: int  # how many had been made when it was offered


class DestinationQueue:
    """One destination's deliveries, inside a transaction that has locked the destination. See `locked`."""

    def __init__(self, place: Destination) -> None:
        self.place, self._now, self._answered = place, clock.now(), 0
        with read_together() as batch:
            projects = batch.all(_PROJECT, id=place.project_id)
            leased = batch.all(_LEASED, place=place.pk)
            first = batch.all(_FIRST, place=place.pk, now=self._now)
        place.project = projects[0]
        self._leased = {each.pk: each for each in leased}
        self._first = first[0] if first else None

    def choose(self, most: int) -> list[Delivery]:
        """Return the deliveries that may start now. Call `begin` or `offer` with each."""
        first, place = self._first, self.place
        if first is None or most <= 0 or self._is_resting():
            return []
        assert first.due_at is not None
        under_way = [each for each in self._leased.values() if self._is_held(each)]
        # A test's due time is long past, only to put it first.
        waited = self._now - max(first.due_at, first.created_at)
        is_behind = waited >= order.BEHIND or bool(under_way)  # It stays behind until it has caught up.
        if place.kind != Kind.WEBHOOK or place.failures or not is_behind:
            return [] if under_way else [first]
        most = min(most, order.most_to_start(under_way=len(under_way), answered=self._answered))
        if most <= 0:
            return []
        waiting = [(pk, task) for pk, task in _AHEAD.values(place=place.pk, now=self._now)]
        chosen = order.side_by_side(waiting, (each.task_id for each in under_way))[:most]
        with read_together() as batch:
            found = [batch.all(_DELIVERY, id=pk) for pk in chosen]
        return [delivery for rows in found for delivery in rows]

    def offer(self, delivery: Delivery) -> Ticket:
        self._lease(delivery, self._now + OFFER_LASTS)
        return Ticket(self.place.pk, delivery.pk, delivery.attempts)

    def redeem(self, tickets: Sequence[Ticket], *, most: int) -> list[Delivery]:
        """Begin up to `most` of the offered deliveries, and free the others. Ignore a ticket that is out of date."""
        begun: list[Delivery] = []
        for ticket in tickets:
            delivery = self._leased.get(ticket.delivery)
            if delivery is None or delivery.attempts != ticket.attempts or not self._is_held(delivery):
                continue
            if len(begun) >= most or self._is_resting():
                self._lease(delivery, None)
            elif delivery := self.begin(delivery):
                begun.append(delivery)
        return begun

    def begin(self, delivery: Delivery) -> Delivery | None:
        """Count an attempt, and lease the delivery for it. Return what to send, or None if nothing may be sent now."""
        # The delivery keeps the destination as it was before this attempt.
        place = instances.copy(self.place)
        if place.kind != Kind.WEBHOOK:
            if (part := self._part_to_send(delivery, place)) is None:
                return None
            delivery = part
        delivery.destination, delivery.attempts, delivery.tried_at = place, delivery.attempts + 1, self._now
        self._lease(delivery, _end_of_lease(), "attempts", "tried_at", "reviews")
        if delivery.sets_pace:
            self.place.last_tried_at = self._now
        return delivery

    def record(self, delivery: Delivery, result: Result) -> None:
        stored = self._leased.get(delivery.pk)
        if stored is None or stored.attempts != delivery.attempts:
            return  # The lease ran out and another process took over, so that process records the outcome.
        if self._first and self._first.pk == delivery.pk:
            self._first = None
        stored.state, stored.due_at = _next_state(delivery, result, self._now)
        stored.outcome, stored.reviews = str(result), delivery.reviews
        if _should_pass_on(delivery, result):
            if left := routing.pass_on(self.place, delivery.reviews):
                stored.reviews = left
            elif stored.due_at:
                stored.state, stored.due_at = State.FAILED, None
        self._lease(stored, None, "state", "due_at", "outcome", "reviews")
        self._note_health(delivery.destination, result)

    def _note_health(self, before: Destination, result: Result) -> None:
        place = self.place
        self._answered += not isinstance(result, Undelivered)
        if isinstance(result, Needless):
            place.last_tried_at = before.last_tried_at
        elif not isinstance(result, Undelivered):
            place.failures = 0
        else:
            # Attempts that were under way together count as one failure.
            place.failures = before.failures + 1
            if result.rest:
                seconds = max(min(2 ** min(before.failures, 10), LONGEST_REST), result.retry_after)
                place.rests_until = max(self._now + timedelta(seconds=seconds), place.rests_until or self._now)
                if place.device_id:  # The push service meant the device, not one project.
                    _rest_device(place.device_id, place.rests_until)

    def _part_to_send(self, delivery: Delivery, place: Destination) -> Delivery | None:
        if delivery.leased_until:
            self._lease(delivery, None)
        # It is read again under its own lock, since reviews are added to a message until its first attempt.
        current = place.deliveries.select_for_update().filter(pk=delivery.pk, due_at__isnull=False).first()
        if current and current.reviews is not None:
            _absorb_others(current)
        return holding.part_to_send(current) if current else None

    def _lease(self, delivery: Delivery, until: datetime | None, *other_fields: str) -> None:
        delivery.leased_until = until
        compiled_queries.update(delivery, "leased_until", *other_fields)
        if until:
            self._leased[delivery.pk] = delivery
        else:
            self._leased.pop(delivery.pk, None)

    def _is_held(self, delivery: Delivery) -> bool:
        return delivery.leased_until is not None and delivery.leased_until > self._now

    def _is_resting(self) -> bool:
        return self.place.rests_until is not None and self.place.rests_until > self._now


@contextmanager
def locked(destination_id: UUID, *, is_synced: bool = True) -> Iterator[DestinationQueue | None]:
    """Lock the destination in a transaction, and give its queue, or None if it has been removed.

    Without `is_synced`, SQLite does not wait for the disk while it holds the lock that every write needs. A power cut
    can then undo the last few commits, and those deliveries are sent again.
    """
    may_skip_sync = not is_synced and connection.vendor == "sqlite" and not connection.in_atomic_block
    with _without_sync() if may_skip_sync else nullcontext(), transaction.atomic():
        if (place := _LOCKED.first(id=destination_id)) is None:
            yield None
            return
        before = (place.failures, place.rests_until, place.last_tried_at)
        yield DestinationQueue(place)
        if before != (place.failures, place.rests_until, place.last_tried_at):
            compiled_queries.update(place, "failures", "rests_until", "last_tried_at")


def idle_with_work() -> list[tuple[UUID, str, int]]:
    """Return the id, kind and failures of each destination with a delivery due and none leased, stalest first."""
    return [(pk, kind, failures) for pk, kind, failures in _IDLE_WITH_WORK.values(now=clock.now())]


def ready() -> list[tuple[UUID, str]]:
    return [(pk, kind) for pk, kind, _ in idle_with_work()]


def take(destination_id: UUID) -> Delivery | None:
    """Begin the destination's next delivery, in a transaction of its own."""
    with locked(destination_id) as waiting:
        return waiting.begin(chosen[0]) if waiting and (chosen := waiting.choose(1)) else None


def record(delivery: Delivery, result: Result) -> None:
    with locked(delivery.destination_id) as waiting:
        if waiting:
            waiting.record(delivery, result)


def renew(delivery: Delivery) -> None:
    """Extend the lease of an attempt that may take longer than the timeout."""
    row = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts, leased_until__isnull=False)
    row.update(leased_until=_end_of_lease())


def rest(destination_id: UUID) -> None:
    Destination.objects.filter(pk=destination_id).update(rests_until=clock.now() + timedelta(seconds=LONGEST_REST))


def prune() -> bool:
    """Fail deliveries that waited too long and delete old ones, one batch of each. Return whether more remain."""
    now = clock.now()
    stale = Delivery.objects.filter(due_at__isnull=False, attempts=0, created_at__lt=now - GIVE_UP_AFTER)
    if given_up := list(stale.values_list("pk", flat=True)[:_PRUNE_BATCH]):
        words = f"Its turn did not come within {GIVE_UP_AFTER.days} days."
        stale.filter(pk__in=given_up).update(state=State.FAILED, due_at=None, leased_until=None, outcome=words)
    old = Delivery.objects.filter(created_at__lt=now - KEEP_FOR)
    if gone := list(old.values_list("pk", flat=True)[:_PRUNE_BATCH]):
        old.filter(pk__in=gone).delete()
    return _PRUNE_BATCH in (len(given_up), len(gone))


def _should_pass_on(delivery: Delivery, result: Result) -> bool:
    if delivery.destination.person_id is None or not delivery.reviews:
        return False
    if isinstance(result, Undelivered):
        return result.final or delivery.attempts >= PASS_ON_AFTER or result.retry_after > LONGEST_REST
    return isinstance(result, NotReached)


def _next_state(delivery: Delivery, result: Result, now: datetime) -> tuple[State, datetime | None]:
    if not isinstance(result, Undelivered):
        return State.SKIPPED if isinstance(result, Needless) else State.SENT, None
    if result.final or delivery.is_test or delivery.attempts > len(RETRY_SECONDS):
        return State.FAILED, None
    pause = RETRY_SECONDS[delivery.attempts - 1] * random.uniform(1, 1.2)
    return State.PENDING, now + timedelta(seconds=max(pause, result.retry_after))


def _end_of_lease() -> datetime:
    return clock.now() + timedelta(seconds=settings.DELIVERY_TIMEOUT + LEASE_MARGIN)


def _rest_device(device_id: UUID, until: datetime) -> None:
    # Waiting for a destination that another process has locked could deadlock.
    places = Destination.objects.select_for_update(no_key=True, skip_locked=True).filter(device=device_id)
    free = list(places.exclude(rests_until__gt=until).values_list("pk", flat=True))
    Destination.objects.filter(pk__in=free).update(rests_until=until)


@contextmanager
def _without_sync() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=NORMAL")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=FULL")


def _absorb_others(delivery: Delivery) -> None:
    """Merge the other pending messages into this one, so that people get a single message after an outage."""
    waiting = delivery.destination.deliveries.filter(due_at__isnull=False, reviews__isnull=False)
    for other in waiting.exclude(pk=delivery.pk).select_for_update():
        delivery.reviews = joined(delivery.reviews, other.reviews)
        other.state, other.due_at, other.outcome = State.SKIPPED, None, "It was joined to another message."
        other.leased_until = None
        other.save(update_fields=["state", "due_at", "outcome", "leased_until"])
