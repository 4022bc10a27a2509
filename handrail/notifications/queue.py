"""The delivery queue: takes a delivery under a lease, and records the result of the attempt.

The lease is on the destination, so each destination has at most one attempt under way across all processes.
"""

import random
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from handoffs import clock
from handrail.notifications.gathering import joined
from handrail.notifications.models import Delivery, Destination, State
from handrail.notifications.people import holding, routing
from handrail.notifications.transports.outcomes import Needless, NotReached, Undelivered

RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600, 2 * 3600, 5 * 3600, 10 * 3600, 24 * 3600)
PASS_ON_AFTER = 3  # failed attempts, which take about 40 seconds, before a person's next way is tried
LEASE_MARGIN = 3  # seconds beyond the timeout
LONGEST_REST = 60
GIVE_UP_AFTER = timedelta(days=3)
KEEP_FOR = timedelta(days=14)
_PRUNE_BATCH = 500


def ready() -> list[tuple[UUID, str]]:
    """Return the id and kind of each free destination with a delivery due, the least recently tried first."""
    due = Delivery.objects.filter(destination=OuterRef("pk"), due_at__lte=clock.now())
    return list(
        _free().filter(Exists(due)).order_by(F("last_tried_at").asc(nulls_first=True)).values_list("pk", "kind")
    )


def take(destination_id: UUID) -> Delivery | None:
    now = clock.now()
    until = now + timedelta(seconds=settings.DELIVERY_TIMEOUT + LEASE_MARGIN)
    with transaction.atomic():
        if not _free().filter(pk=destination_id).update(leased_until=until):
            return None
        place = Destination.objects.select_related("project").get(pk=destination_id)
        delivery = place.deliveries.select_for_update().filter(due_at__lte=now).order_by("due_at", "id").first()
        if delivery is None:
            transaction.set_rollback(True)
            return None
        if delivery.reviews is not None:
            _absorb_others(delivery)
        if (delivery := holding.part_to_send(delivery)) is None:
            Destination.objects.filter(pk=place.pk).update(leased_until=None)
            return None
        delivery.attempts, delivery.tried_at = delivery.attempts + 1, now
        delivery.save(update_fields=["attempts", "tried_at", "reviews"])
        if delivery.sets_pace:
            Destination.objects.filter(pk=place.pk).update(last_tried_at=now)
    return delivery


def record(delivery: Delivery, result: str | Undelivered | Needless) -> None:
    place, now = delivery.destination, clock.now()
    state, due_at, health = State.SENT, None, dict[str, object](failures=0)
    if isinstance(result, Needless):
        state, health = State.SKIPPED, {"last_tried_at": place.last_tried_at}
    elif isinstance(result, Undelivered):
        state, health = State.FAILED, {"failures": place.failures + 1}
        if not (result.final or delivery.is_test or delivery.attempts > len(RETRY_SECONDS)):
            pause = RETRY_SECONDS[delivery.attempts - 1] * random.uniform(1, 1.2)
            state, due_at = State.PENDING, now + timedelta(seconds=max(pause, result.retry_after))
        if result.rest:
            rest = max(min(2 ** min(place.failures, 10), LONGEST_REST), result.retry_after)
            health["rests_until"] = now + timedelta(seconds=rest)
    with transaction.atomic():
        # If the lease ran out and another process took over, that process records the outcome.
        if Destination.objects.filter(pk=place.pk, leased_until=place.leased_until).update(leased_until=None, **health):
            row = Delivery.objects.filter(pk=delivery.pk)
            row.update(state=state, due_at=due_at, outcome=str(result))
            if place.device_id and "rests_until" in health:  # The push service meant the device, not one project.
                _free().filter(device=place.device_id).update(rests_until=health["rests_until"])
            if _should_pass_on(delivery, result):
                if left := routing.pass_on(place, delivery.reviews):
                    row.update(reviews=left)
                elif due_at:
                    row.update(state=State.FAILED, due_at=None)


def prune() -> bool:
    """Fail deliveries that waited too long and delete old ones, one batch of each. Return whether more remain."""
    now = clock.now()
    stale = Delivery.objects.filter(due_at__isnull=False, attempts=0, created_at__lt=now - GIVE_UP_AFTER)
    if given_up := list(stale.values_list("pk", flat=True)[:_PRUNE_BATCH]):
        words = f"Its turn did not come within {GIVE_UP_AFTER.days} days."
        stale.filter(pk__in=given_up).update(state=State.FAILED, due_at=None, outcome=words)
    old = Delivery.objects.filter(created_at__lt=now - KEEP_FOR)
    if gone := list(old.values_list("pk", flat=True)[:_PRUNE_BATCH]):
        old.filter(pk__in=gone).delete()
    return _PRUNE_BATCH in (len(given_up), len(gone))


def _should_pass_on(delivery: Delivery, result: str | Undelivered | Needless) -> bool:
    if delivery.destination.person_id is None or not delivery.reviews:
        return False
    if isinstance(result, Undelivered):
        return result.final or delivery.attempts >= PASS_ON_AFTER or result.retry_after > LONGEST_REST
    return isinstance(result, NotReached)


def _free() -> QuerySet[Destination]:
    now = clock.now()
    return Destination.objects.exclude(leased_until__gt=now).exclude(rests_until__gt=now)


def _absorb_others(delivery: Delivery) -> None:
    """Merge the other pending messages into this one, so that people get a single message after an outage."""
    waiting = delivery.destination.deliveries.filter(due_at__isnull=False, reviews__isnull=False)
    for other in waiting.exclude(pk=delivery.pk).select_for_update():
        delivery.reviews = joined(delivery.reviews, other.reviews)
        other.state, other.due_at, other.outcome = State.SKIPPED, None, "It was joined to another message."
        other.save(update_fields=["state", "due_at", "outcome"])
