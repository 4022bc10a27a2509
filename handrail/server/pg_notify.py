"""PostgreSQL's LISTEN and NOTIFY, by which one process tells the others to look at the log now.

NOTIFY takes a lock across the whole cluster, so it is sent after a write and never inside one, and only while
another process says that it has waiters. A hint that is lost costs one poll's delay.
"""

import time
from typing import Any

from django.db import connection

CHANNEL = "handrail"
CHANGED, WAITING = "changed", "waiting"
_SAY_WAITING_EVERY = 5  # seconds


def send(hint: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [CHANNEL, hint])


class NotifyListener:
    """Uses the connection of the thread that calls it, which must always be the same one."""

    def __init__(self) -> None:
        self._listening: Any = None
        self._said_waiting = self._heard_waiting = float("-inf")

    def listen(self) -> int:
        """The socket that becomes readable when a hint arrives, or when the database goes away."""
        connection.ensure_connection()
        if self._listening is not connection.connection:
            with connection.cursor() as cursor:
                cursor.execute(f"LISTEN {CHANNEL}")
            self._listening = connection.connection
        with connection.wrap_database_errors:
            return int(self._listening.fileno())

    def hear(self) -> bool:
        """Whether another process has written since the last call."""
        with connection.wrap_database_errors:
            ours = self._listening.info.backend_pid
            heard = {hint.payload for hint in self._listening.notifies(timeout=0) if hint.pid != ours}
        if WAITING in heard:
            self._heard_waiting = time.monotonic()
        return CHANGED in heard

    def tell(self, *, wrote: bool, waiting: bool) -> None:
        now = time.monotonic()
        if wrote and now - self._heard_waiting < 3 * _SAY_WAITING_EVERY:
            send(CHANGED)
        if waiting and now - self._said_waiting > _SAY_WAITING_EVERY:
            send(WAITING)
            self._said_waiting = now
