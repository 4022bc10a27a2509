"""Collects reviews into the message that is waiting to be sent, so that a burst becomes one message."""

from datetime import timedelta

from handoffs import clock
from handrail.notifications.models import Delivery, Destination

GATHER = timedelta(seconds=15)  # This lets a burst finish, and lets someone with the inbox open decide first.
SHORTEST_GAP = timedelta(minutes=1)

Group = dict[str, list[str]]  # for each review's id, the types of event to report


def joined(group: Group, other: Group) -> Group:
    return {pk: sorted({*group.get(pk, ()), *other.get(pk, ())}) for pk in group | other}


def gather(destination: Destination, group: Group, gap: timedelta, delay: timedelta = GATHER) -> None:
    """Add the reviews to the waiting message, or start one. It is due after `delay`, and `gap` after the last one."""
    now = clock.now()
    waiting = destination.deliveries.select_for_update().filter(due_at__isnull=False, attempts=0, reviews__isnull=False)
    delivery = waiting.first() or Delivery(destination=destination, reviews={}, created_at=now)
    last = Destination.objects.filter(pk=destination.pk).values_list("last_tried_at", flat=True).first()
    due = max(now + delay, last + gap if last else now)
    delivery.reviews, delivery.due_at = joined(delivery.reviews, group), min(due, delivery.due_at or due)
    delivery.save()
