"""The Prometheus metrics. Those from the database are read at each scrape, so every process reports the same values."""

import os
import socket
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, Min
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from decisions.models import Review, ReviewState
from handoffs import clock
from handoffs.models import Project
from handrail.notifications import work
from handrail.server import request_log
from handrail.stored_secrets import inventory

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def as_text(*, waiters: int) -> bytes:
    return generate_latest(_Readings(waiters=waiters))


class _Readings(Collector):
    def __init__(self, *, waiters: int) -> None:
        self._waiters = waiters

    def collect(self) -> Iterator[Metric]:
        yield from _of_the_database()
        process = f"{socket.gethostname()}:{os.getpid()}"
        waiters = GaugeMetricFamily("handrail_waiters", "Requests that wait in this process.", labels=["process"])
        waiters.add_metric([process], self._waiters)
        yield waiters
        locked = GaugeMetricFamily("handrail_unreadable_secrets", "Their key is missing here.", labels=["process"])
        locked.add_metric([process], inventory.count_unreadable())
        yield locked
        answered = CounterMetricFamily("handrail_requests", "Answered by this process.", labels=["process", "status"])
        for status, count in sorted(request_log.answered.copy().items()):
            answered.add_metric([process, str(status)], count)
        yield answered


def _of_the_database() -> Iterator[Metric]:
    reviews = Review.objects.filter(state=ReviewState.OPEN, project__archived_at=None)
    rows = reviews.order_by().values_list("project_id").annotate(Count("pk"), Min("opened_at"))
    found = {project_id: (count, oldest) for project_id, count, oldest in rows}
    counts = GaugeMetricFamily("handrail_open_reviews", "Reviews that wait for a person.", labels=["project"])
    ages = GaugeMetricFamily("handrail_oldest_review_age_seconds", "How long the oldest has.", labels=["project"])
    for project_id, slug in Project.objects.filter(archived_at=None).order_by("slug").values_list("pk", "slug"):
        count, oldest = found.get(project_id, (0, None))
        counts.add_metric([slug], count)
        ages.add_metric([slug], _since(oldest))
    yield counts
    yield ages
    yield GaugeMetricFamily("handrail_delivery_backlog", "Deliveries that are due or being retried.", work.backlog())
    lag = max(map(_since, reviews.aggregate(Min("expires_at"), Min("escalates_at")).values()))
    yield GaugeMetricFamily("handrail_deadline_lag_seconds", "How long a deadline has gone unattended.", lag)


def _since(moment: datetime | None) -> float:
    return max(0, (clock.now() - moment).total_seconds()) if moment else 0
