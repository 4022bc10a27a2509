"""Each delivery as a Celery task, which spreads the deliveries over the workers.

Every worker looks for deliveries that are due, and publishes a task for each. The task gives its delivery to the
`Sender` of the worker that receives it, which makes the attempt on a thread outside Celery's pool. A receiver that
hangs therefore holds no thread that a job needs, and no connection to the database.
"""

import logging
import threading
from contextlib import suppress
from queue import Full, Queue
from uuid import UUID

from django.db import connection
from kombu import Producer

from handrail.notifications.queue import Ticket
from handrail.notifications.sending.sender import Sender
from handrail.server.background.broker import DELIVERIES, app
from handrail.server.background.jobs import EVERY_SECONDS, Job
from handrail.server.monitoring.outages import Outage

logger = logging.getLogger(__name__)
_to_publish: Queue[Ticket] = Queue(10_000)


def _publish(ticket: Ticket) -> None:
    with suppress(Full):  # Redis is not answering. The delivery is offered again when its lease ends.
        _to_publish.put_nowait(ticket)


_sender = Sender(publish=_publish)


@app.task(name="handrail.deliver")
def deliver(destination: str, delivery: int, attempts: int) -> None:
    _sender.accept(Ticket(UUID(destination), delivery, attempts))


def send(stopping: threading.Event) -> bool:
    return _sender.run(stopping)


def start(stopping: threading.Event) -> threading.Thread:
    """Start sending. Return the thread to wait for, once `stopping` is set."""
    # Publishing has a thread of its own, so that results are still recorded while Redis does not answer.
    threading.Thread(target=_keep_publishing, name="publishing", daemon=True).start()
    sending = threading.Thread(target=_keep_sending, args=[stopping], name="notifications", daemon=True)
    sending.start()
    return sending


def _keep_sending(stopping: threading.Event) -> None:
    job = Job("notifications", f"{__name__}.send", is_long=True)
    while not stopping.is_set():
        job.run(stopping)
        stopping.wait(EVERY_SECONDS)
    connection.close()


def _keep_publishing() -> None:
    outage = Outage(logger, "Publishing deliveries")
    while True:
        ticket = _to_publish.get()
        try:
            with app.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
                producer = Producer(broker.default_channel)
                while True:
                    arguments = (str(ticket.destination), ticket.delivery, ticket.attempts)
                    deliver.apply_async(arguments, queue=DELIVERIES, producer=producer, retry=False)
                    outage.end()
                    ticket = _to_publish.get()
        except Exception as error:
            outage.note(error)
            while not _to_publish.empty():
                _to_publish.get()  # Each is offered again when its lease ends.
