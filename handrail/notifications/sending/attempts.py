"""Makes one attempt at a delivery: reads what it needs, and then sends it on a thread that uses only the network."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

from handoffs.encryption import MissingKey
from handrail.notifications.models import Delivery, Kind
from handrail.notifications.people.ways import WAYS
from handrail.notifications.transports.outcomes import Needless, Result, Undelivered

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Attempt:
    delivery: Delivery
    result: Result | None = None

    def __post_init__(self) -> None:
        way = WAYS.get(self.delivery.destination.kind)
        self.extra_seconds = way.extra_seconds if way else 0
        self.renewed_at = time.monotonic()
        self._deadline = self.renewed_at + settings.DELIVERY_TIMEOUT

    @property
    def is_overdue(self) -> bool:
        """A DNS lookup cannot be interrupted, so a thread that is stuck in one must be abandoned."""
        return time.monotonic() > self._deadline + self.extra_seconds + 1

    def start(self, on_end: Callable[[], None]) -> None:
        """Call `on_end`, from any thread, once `result` is set."""

        def run(send: Callable[[float], str]) -> None:
            try:
                self.result = send(self._deadline)
            except Exception as error:
                self.result = _explained(error)
            on_end()

        try:
            threading.Thread(target=run, args=[_prepare(self.delivery)], name="delivery", daemon=True).start()
        except Exception as error:
            self.result = _explained(error)
            on_end()


def log_fault(what: str, error: Exception) -> None:
    """Log the traceback without the error's message, which may quote an address that holds a token."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s failed with %s:\n%s", what, type(error).__name__, frames)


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
    log_fault("A delivery", error)
    return Undelivered("Handrail could not send it. The server's log has the cause.")
