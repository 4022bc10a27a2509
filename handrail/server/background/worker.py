"""The jobs as Celery tasks, and their schedule.

A message is only a tick: it names a job and carries no work. So any number may be lost or doubled, and every
worker can keep the schedule, with no leader to choose and no `celery beat` to keep alive.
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

# Without Celery's Django fix-up, which would connect to the database anew for each tick.
app = Celery("handrail", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
    task_default_queue=QUEUE,
    task_ignore_result=True,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # ticks are acknowledged first; unset, it only warns
    worker_enable_remote_control=False,
    # With a limit, the pool of threads leaves ticks unread until Celery's event loop next wakes.
    worker_prefetch_multiplier=0,
)


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """With a receiver here Celery leaves logging alone, so its lines lose their secrets too."""


@signals.worker_shutting_down.connect
def _stop_jobs(**_: object) -> None:
    _stopping.set()


@app.task(name="handrail.run_due")
def run_due(name: str) -> None:
    request_id.set(new_request_id())
    connection.close_if_unusable_or_obsolete()
    if SHARED[name].run(_stopping):
        with suppress(Error):
            pg_notify.send(pg_notify.CHANGED)


def tick() -> None:
    """Ask for each job, unless earlier ticks still wait for a worker."""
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
    """Until told to stop. Returns the exit status."""
    worker = app.Worker(
        hostname=f"handrail-{os.getpid()}@{socket.gethostname()}",
        # A job runs once at a time in a process, so slow deliveries leave threads free for the rest.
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
    return int(worker.exitcode or 0)
