"""The background work of notifications. Any number of processes may run it at once.

Only the calling thread uses the database. Each attempt has a thread of its own, which uses only the network.
"""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from django.conf import settings

from handoffs import clock
from handoffs.encryption import MissingKey
from handrail.notifications import fanout, queue
from handrail.notifications.models import Delivery, Device, Kind
from handrail.notifications.people.ways import WAYS
from handrail.notifications.push import devices
from handrail.notifications.transports.outcomes import Gone, Needless, Undelivered

# Each kind has its own limit, so a hanging mail server delays no webhook.
AT_ONCE: dict[str, int] = {Kind.WEBHOOK: 16, Kind.CHANNEL: 8, **{kind: way.at_once for kind, way in WAYS.items()}}
SHIFT = 30  # seconds after which a run starts no more attempts, so that it always ends
_PRUNE_EVERY = 3600

logger = logging.getLogger(__name__)
_next_pruning = 0.0

Result = str | Undelivered | Needless


def run_due(stop: threading.Event | None = None) -> bool:
    """Send what is due, and return whether there was anything.

    A slow destination does not delay the others. Once `stop` is set, this returns within a second, and any
    attempt that was under way is made again when its lease runs out.
    """
    results: SimpleQueue[tuple[Delivery, Result]] = SimpleQueue()
    under_way: dict[Delivery, float] = {}
    ends, next_look, behind, worked = time.monotonic() + SHIFT, 0.0, False, False
    _prune_sometimes()
    while not (stop and stop.is_set()):
        if on_shift := time.monotonic() < ends:
            if behind or time.monotonic() >= next_look:
                behind, next_look = fanout.follow(), time.monotonic() + 1
            for destination_id, kind in queue.ready():
                busy = sum(each.destination.kind == kind for each in under_way)
                if busy < AT_ONCE[kind] and (delivery := queue.take(destination_id)):
                    under_way[delivery], worked = time.monotonic() + settings.DELIVERY_TIMEOUT, True
                    _start(delivery, under_way[delivery], results)
        if under_way:
            _collect(under_way, results, patience=0 if behind and on_shift else 0.5)
        elif not (behind and on_shift):
            break
    return worked


def backlog() -> int:
    """Count the deliveries that are due, under way or awaiting a retry, but not messages still collecting reviews."""
    return Delivery.objects.filter(due_at__isnull=False).exclude(attempts=0, due_at__gt=clock.now()).count()


def _start(delivery: Delivery, deadline: float, results: SimpleQueue[tuple[Delivery, Result]]) -> None:
    try:
        send = _prepare(delivery)
    except Exception as error:
        results.put((delivery, _explained(error)))
        return

    def attempt() -> None:
        try:
            results.put((delivery, send(deadline)))
        except Exception as error:
            results.put((delivery, _explained(error)))

    threading.Thread(target=attempt, name="delivery", daemon=True).start()


def _prepare(delivery: Delivery) -> Callable[[float], str]:
    from handrail.notifications.transports import channels, webhooks

    place = delivery.destination
    if place.project.archived_at:
        raise Needless("The project is archived.")
    if place.paused and not delivery.is_test:
        raise Needless("It was paused.")
    if place.kind in WAYS:
        return WAYS[place.kind].transport.prepare(delivery)
    return webhooks.prepare(delivery) if place.kind == Kind.WEBHOOK else channels.prepare(delivery)


def _explained(error: Exception) -> Undelivered | Needless:
    if isinstance(error, Undelivered | Needless):
        return error
    if isinstance(error, MissingKey):
        return Undelivered(error.message, rest=True)
    # Log the traceback without the error's message, which may quote an address that holds a token.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A delivery failed with %s:\n%s", type(error).__name__, frames)
    return Undelivered("Handrail could not send it. The server's log has the cause.")


def _collect(under_way: dict[Delivery, float], results: SimpleQueue[tuple[Delivery, Result]], patience: float) -> None:
    finished = []
    with suppress(Empty):
        finished.append(results.get(timeout=patience))
        while True:
            finished.append(results.get_nowait())
    # A DNS lookup cannot be interrupted, so a thread that is stuck in one is abandoned.
    late = Undelivered("It did not answer in time.", rest=True)
    finished += [(delivery, late) for delivery, deadline in under_way.items() if time.monotonic() > deadline + 1]
    for delivery, result in finished:
        # Compare by identity, so that an abandoned thread's result is not taken for that of a later attempt.
        if any(delivery is each for each in under_way):
            del under_way[delivery]
            queue.record(delivery, result)
            if isinstance(result, Undelivered):
                place = delivery.destination
                logger.warning("A delivery to %s %s of %s failed: %s", place.kind, place.pk, place.project.slug, result)
            if isinstance(result, Gone):
                devices.remove(Device.objects.filter(destinations=delivery.destination))


def _prune_sometimes() -> None:
    global _next_pruning
    if time.monotonic() >= _next_pruning and not queue.prune():
        devices.remove_ended()
        _next_pruning = time.monotonic() + _PRUNE_EVERY
