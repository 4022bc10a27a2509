"""The Celery application, and its connection to Redis."""

from typing import Any

from celery import Celery
from django.conf import settings
from kombu import Queue
from redis import RedisError, ResponseError

QUEUE = "handrail"
DELIVERIES = "handrail.deliveries"  # Workers read both queues in turn, so a backlog of deliveries delays no deadline.
NO_CLUSTER = (
    "HANDRAIL_BROKER_URL leads to a Redis in cluster mode, which is not supported. "
    "Use one with cluster mode disabled; it may have replicas and fail over."
)

# Celery's Django fix-up is turned off because it would reconnect to the database for each tick.
app = Celery("handrail", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # In a failover, Redis answers UNBLOCKED or READONLY. Without this, either would end the worker.
    broker_channel_error_retry=True,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
    task_default_queue=QUEUE,
    task_queues=[Queue(name, routing_key=name) for name in (QUEUE, DELIVERIES)],
    task_ignore_result=True,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # ticks are acked early; this only silences a warning
    worker_enable_remote_control=False,
    # With a prefetch limit, the thread pool leaves ticks unread until Celery's event loop next wakes.
    worker_prefetch_multiplier=0,
)


def is_cluster() -> bool:
    return bool(_info().get("cluster_enabled"))


def is_replica() -> bool:
    return _info().get("role") == "slave"


def _info() -> dict[str, Any]:
    """Return what Redis says of itself. It is empty if Redis cannot be reached, or will not say."""
    with app.connection_for_write() as broker:
        try:
            channel: Any = broker.channel()
            return dict(channel.client.info())
        except ResponseError as refusal:
            return {"cluster_enabled": "cluster mode" in str(refusal)}  # A cluster refuses any database but 0.
        except (RedisError, OSError):
            return {}
