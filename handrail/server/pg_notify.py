"""PostgreSQL's LISTEN and NOTIFY, which one process uses to tell the others to read the event log now.

NOTIFY takes a cluster-wide lock, so it is sent after a write, never inside one, and only while another process has
announced that it has waiters. A lost notification (a "hint") only delays a waiter until the next poll.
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
    """Sends and receives notifications on the calling thread's connection, so only one thread may ever use it."""

    def __init__(self) -> None:
        self._listening: Any = None
        self._said_waiting = self._heard_waiting = float("-inf")

    def listen(self) -> int:
        """Start listening, and return the socket, which becomes readable on a notification or a disconnection."""
        connection.ensure_connection()
        if self._listening is not connection.connection:
            with connection.cursor() as cursor:
                cursor.execute(f"LISTEN {CHANNEL}")
            self._listening = connection.connection
        with connection.wrap_database_errors:
            return int(self._listening.fileno())

    def hear(self) -> bool:
        """Read pending notifications, and return whether another process has written since the last call."""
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
