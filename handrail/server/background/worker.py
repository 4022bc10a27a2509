"""The jobs as Celery tasks, and their schedule.

A message (a "tick") only names a job and carries no work, so it does no harm to lose or duplicate one. Every worker can
therefore run the schedule itself, with no leader election and no `celery beat`.
"""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from celery import bootsteps, signals
from django.db import Error, connection
from django.db.backends.signals import connection_created
from kombu import Producer

from handrail.logs import new_request_id, request_id
from handrail.server import pg_notify
from handrail.server.background import deliveries
from handrail.server.background.broker import NO_CLUSTER, QUEUE, app, is_cluster, is_replica
from handrail.server.background.jobs import EVERY_SECONDS, SHARED
from handrail.server.monitoring.outages import Outage
from handrail.web.errors.database import limit_lock_waits

logger = logging.getLogger(__name__)
_stopping = threading.Event()


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Stop Celery from configuring logging, so that secrets are removed from its log lines as they are from ours."""


@signals.worker_shutting_down.connect
def _stop_jobs(**_: object) -> None:
    _stopping.set()


class _WaitForPrimary(bootsteps.StartStopStep):
    """Delays Celery's reconnecting while Redis is a replica. It would try at once, and leak sockets at each refusal."""

    def stop(self, parent: Any) -> None:
        # This runs on the main thread, where a signal's handler sets `_stopping`, so it must not hold that lock.
        while not _stopping.is_set():
            time.sleep(0.5)
            if not is_replica():
                return


@app.task(name="handrail.run_due")
def run_due(name: str) -> None:
    request_id.set(new_request_id())
    connection.close_if_unusable_or_obsolete()
    # A worker whose settings differ may lack an optional job that another has scheduled.
    if name in SHARED and SHARED[name].run(_stopping):
        with suppress(Error):
            pg_notify.send(pg_notify.CHANGED)


def tick() -> None:
    """Queue one task for each job, unless earlier ticks are still waiting for a worker."""
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        channel: Any = broker.default_channel
        if channel.queue_declare(QUEUE).message_count < len(SHARED):
            for name in SHARED:
                run_due.apply_async((name,), producer=Producer(channel), retry=False)


def _keep_schedule() -> None:
    outage = Outage(logger, "Scheduling through the broker")
    while not _stopping.is_set():
        try:
            tick()
        except Exception as error:
            outage.note(RuntimeError(NO_CLUSTER) if is_cluster() else error)
        else:
            outage.end()
        _stopping.wait(EVERY_SECONDS)


def work() -> int:
    """Run a Celery worker and the schedule until told to stop. Return the exit status."""
    app.steps["consumer"].add(_WaitForPrimary)
    worker = app.Worker(
        hostname=f"handrail-{os.getpid()}@{socket.gethostname()}",
        # A process runs each job only once at a time, and no task waits for a receiver, so a thread is always free.
        pool="threads",
        concurrency=len(SHARED) + 1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    connection_created.connect(limit_lock_waits)
    threading.Thread(target=_keep_schedule, name="schedule", daemon=True).start()
    sending = deliveries.start(_stopping)
    try:
        worker.start()
    finally:
        _stopping.set()
        sending.join(2)
        for job in SHARED.values():
            job.finish()
    return int(worker.exitcode or 0)
