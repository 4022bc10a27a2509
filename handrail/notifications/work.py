"""The background job that sends notifications from a server process, when there is no broker."""

import threading

from handoffs import clock
from handrail.notifications.models import Delivery
from handrail.notifications.sending.sender import Sender

MOST_COUNTED = 100_000
_thread = threading.local()


def run_due(stop: threading.Event | None = None) -> bool:
    """Send what is due, and return whether there was anything.

    A slow destination does not delay the others. Once `stop` is set, this returns within about a second, and any
    attempt that is still under way is made again when its lease runs out.
    """
    # A sender that a failure of the database interrupted is used again, since it may hold results.
    _thread.sender = getattr(_thread, "sender", None) or Sender()
    has_worked: bool = _thread.sender.run(stop or threading.Event())
    del _thread.sender
    return has_worked


def backlog() -> int:
    """Count the deliveries that are due, under way or awaiting a retry, but not messages still collecting reviews."""
    waiting = Delivery.objects.filter(due_at__isnull=False).exclude(attempts=0, due_at__gt=clock.now())
    return waiting[:MOST_COUNTED].count()
