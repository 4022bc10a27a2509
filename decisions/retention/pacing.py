"""Slows pruning down while anyone else is writing."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from handoffs.db.compiled_queries import CompiledQuery
from handoffs.models import Project

# Beside other writes, pruning rests this many times as long as it worked, so that fewer than one in twenty meets it.
REST = 24
_QUIET_AFTER = 2.0  # seconds without anyone else's write
_LONGEST_STEP = 0.1  # A step that took longer spent the time waiting for the lock.
_TURN = 0.002  # A writer in another process looks for SQLite's lock once a millisecond.
_HEADS = CompiledQuery(lambda: Project.objects.values_list("last_seq"))


class Pace:
    def __init__(self, stopping: threading.Event | None = None, *, shares_process: bool = False) -> None:
        """In a server's process, reading delays requests too, since Python runs one thread at a time."""
        self.stopping, self._shares_process = stopping or threading.Event(), shares_process
        self._events, self._busy_until = _count_events(), 0.0

    @contextmanager
    def reading(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        if self._shares_process:
            self._rest(time.thread_time() - began)

    @contextmanager
    def writing(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._rest(min(time.monotonic() - began, _LONGEST_STEP))

    def note_own_events(self, count: int) -> None:
        self._events += count

    def _rest(self, worked: float) -> None:
        now, before, self._events = time.monotonic(), self._events, _count_events()
        if self._events != before:
            self._busy_until = now + _QUIET_AFTER
        self.stopping.wait(worked * REST if now < self._busy_until else _TURN)


def _count_events() -> int:
    return sum(seq for (seq,) in _HEADS.values())
