"""Runs background jobs on threads of the web process. With a broker, only `REFUSALS` runs here."""

import gc
import threading
import time
from collections.abc import Callable, Sequence

from django.conf import settings
from django.db import connection

from handrail.server.background.jobs import (
    DEADLINES,
    EVERY_SECONDS,
    FILES,
    FLOODS,
    NOTIFICATIONS,
    OPTIONAL,
    ORIGINALS,
    REFUSALS,
    REPORTS,
    RETENTION,
    SCRUBBING,
    SEARCH,
    STATISTICS,
    SUGGESTIONS,
    TOTALS,
    TRACES,
    Job,
)
from handrail.web.lazy_loading import load

_PATIENCE = 2  # seconds to wait at shutdown; an interrupted delivery is retried when its lease ends


class Threads:
    def __init__(self, on_change: Callable[[], object]) -> None:
        self._on_change = on_change
        self._stopping = threading.Event()
        # Deliveries wait on other people's servers, so they get a thread of their own.
        lanes = (
            [[REFUSALS]]
            if settings.BROKER_URL
            else [
                [DEADLINES, REFUSALS, TRACES, FLOODS, *OPTIONAL],
                [NOTIFICATIONS],
                [SEARCH, SCRUBBING, FILES, ORIGINALS, TOTALS, SUGGESTIONS, REPORTS],
                [RETENTION, STATISTICS],  # A first pruning can take hours.
            ]
        )
        self._threads = [
            threading.Thread(target=self._repeat, args=[jobs], name=jobs[0].name, daemon=True) for jobs in lanes
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _repeat(self, jobs: Sequence[Job]) -> None:
        # The requests that arrived during the start go first.
        if not self._stopping.wait(EVERY_SECONDS):
            _finish_loading()
        while not self._stopping.is_set():
            for job in jobs:
                if job.run(self._stopping) and not self._stopping.is_set():
                    self._on_change()
            self._stopping.wait(EVERY_SECONDS)
        for job in jobs:
            job.finish()
        connection.close()


def _finish_loading() -> None:
    """Load the API if no request has yet, so that the first agent does not wait for it."""
    load(settings.ROOT_URLCONF)
    gc.freeze()  # What is loaded by now stays in memory, so the garbage collector can skip it.
