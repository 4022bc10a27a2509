"""The jobs as Celery tasks, and their schedule.

A message (a "tick") only names a job and carries no work, so it does no harm to lose or duplicate one. Every worker can
therefore run the schedule itself, with no leader election and no `celery beat`.
"""

import logging
import os
import socket
import threading
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import Error, connection
from kombu import Producer

from handrail.logs import new_request_id, request_id
from handrail.server import pg_notify
from handrail.server.background.jobs import EVERY_SECONDS, SHARED
from handrail.server.monitoring.outages import Outage

logger = logging.getLogger(__name__)
QUEUE = "handrail"
_stopping = threading.Event()

# Celery's Django fix-up is turned off because it would reconnect to the database for each tick.
app = Celery("handrail", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
    task_default_queue=QUEUE,
    task_ignore_result=True,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # ticks are acked early; this only silences a warning
    worker_enable_remote_control=False,
    # With a prefetch limit, the thread pool leaves ticks unread until Celery's event loop next wakes.
    worker_prefetch_multiplier=0,
)


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Stop Celery from configuring logging, so that secrets are removed from its log lines as they are from ours."""


@signals.worker_shutting_down.connect
def _stop_jobs(**_: object) -> None:
    _stopping.set()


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
            outage.note(error)
        else:
            outage.end()
        _stopping.wait(EVERY_SECONDS)


def work() -> int:
    """Run a Celery worker and the schedule until told to stop. Return the exit status."""
    worker = app.Worker(
        hostname=f"handrail-{os.getpid()}@{socket.gethostname()}",
        # A process runs each job only once at a time, so slow deliveries leave threads free for the other jobs.
        pool="threads",
        concurrency=len(SHARED) + 1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    threading.Thread(target=_keep_schedule, name="schedule", daemon=True).start()
    try:
        worker.start()
    finally:
        _stopping.set()
        for job in SHARED.values():
            job.finish()
    return int(worker.exitcode or 0)
