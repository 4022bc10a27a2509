"""The Prometheus metrics. Those from the database are read at each scrape, so every process reports the same values."""

import os
import socket
from collections.abc import Iterator
from datetime import datetime

from django.db.models import OuterRef, Subquery
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from decisions.lifecycle import deadlines
from decisions.models import Review, ReviewState
from handoffs import clock
from handoffs.models import Project
from handrail.notifications import work
from handrail.notifications.models import Kind
from handrail.notifications.sending import lag as delivery_lag
from handrail.search import lag as search_lag
from handrail.server import lanes, request_log, scheduler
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
        refused = CounterMetricFamily("handrail_overload_refusals", "Refused by a queue.", labels=["process", "lane"])
        for lane in (*lanes.FIRST, *lanes.IN_TURN):
            refused.add_metric([process, lane.name], scheduler.refused[lane.name])
        yield refused


def _of_the_database() -> Iterator[Metric]:
    counts = GaugeMetricFamily("handrail_open_reviews", "Reviews that wait for a person.", labels=["project"])
    ages = GaugeMetricFamily("handrail_oldest_review_age_seconds", "How long the oldest has.", labels=["project"])
    first = Review.objects.filter(project=OuterRef("pk"), state=ReviewState.OPEN).order_by("seq").values("opened_at")
    projects = Project.objects.filter(archived_at=None).order_by("slug")
    for slug, count, oldest in projects.values_list("slug", "open_cards", Subquery(first[:1])):
        counts.add_metric([slug], count)
        ages.add_metric([slug], _since(oldest))
    yield counts
    yield ages
    yield GaugeMetricFamily("handrail_delivery_backlog", "Deliveries that are due or being retried.", work.backlog())
    failing = GaugeMetricFamily("handrail_failing_destinations", "Those with deliveries waiting.", labels=["kind"])
    by_kind = delivery_lag.failing_destinations()
    for kind in Kind.values:
        failing.add_metric([kind], by_kind.get(kind, 0))
    yield failing
    for name, meaning, moment in (
        ("delivery", "How long a notification has waited for Handrail to send it.", delivery_lag.waiting_since()),
        ("deadline", "How long a deadline has gone unattended.", deadlines.oldest_overdue()),
        ("search", "How long an event has waited to be indexed.", search_lag.waiting_since()),
    ):
        yield GaugeMetricFamily(f"handrail_{name}_lag_seconds", meaning, _since(moment))


def _since(moment: datetime | None) -> float:
    return max(0, (clock.now() - moment).total_seconds()) if moment else 0
