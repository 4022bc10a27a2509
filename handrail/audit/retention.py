"""Prunes a project's idle tasks, together with what the interfaces keep about them, on demand or as a job."""

import logging
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.db.models import F, Min, QuerySet
from filelock import FileLock, Timeout

from decisions.models import Review
from decisions.retention import pruning, selection
from decisions.retention.pacing import Pace
from decisions.retention.selection import Idle
from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.db.compiled_queries import CompiledQuery
from handoffs.document import Kind
from handoffs.errors import Conflict
from handoffs.models import Handoff, Project
from handrail.connect.models import Refusal
from handrail.models import IdempotencyKey
from handrail.traces.models import Span, TraceCheck
from handrail.web import resubmission

logger = logging.getLogger(__name__)
EVERY_SECONDS = 3600
_BATCH = 200
_QUOTED_ID = re.compile(r'"([0-9a-f-]{36})"')
_LOCK = 0x7072756E  # any number, the same in every process
_PERIODS = CompiledQuery(
    lambda: Project.objects.filter(keep_days__isnull=False, archived_at=None).values_list("pk", "keep_days")
)
_next_runs: dict[tuple[int, ...], float] = {}  # by a project's id and period, so that a new period applies at once


@dataclass
class Summary:
    tasks: int = 0
    handoffs: int = 0
    staying: Counter[str] = field(default_factory=Counter)  # how many tasks stay for each reason

    def add(self, outcome: pruning.Outcome) -> None:
        if outcome.stays_because:
            self.staying[outcome.stays_because] += 1
        else:
            self.tasks, self.handoffs = self.tasks + 1, self.handoffs + outcome.task.handoffs


def prune(
    project: Project,
    tasks: Sequence[Idle],
    before: datetime,
    *,
    by: Actor,
    pace: Pace,
    on_task: Callable[[], object] = lambda: None,
) -> Summary:
    """Prune the tasks that have been idle since `before`. The caller holds `turn`, and scrubs afterwards."""
    # These can quote a request but do not record its task, so they go by their age. They go first, so that whatever
    # scrubs after the tasks removes their remains too.
    if before > clock.now() - resubmission.REMEMBERED_FOR:
        resubmission.drop_answers()
    _delete(Span.objects.filter(project=project, arrived_at__lt=before), pace)
    _delete(TraceCheck.objects.filter(project=project, last_at__lt=before), pace)
    _delete(Refusal.objects.filter(project=project, last_at__lt=before), pace)
    summary = Summary()
    for outcome in pruning.prune(project, tasks, by=by, pace=pace):
        summary.add(outcome)
        on_task()
    _forget_idempotency_keys(project, before, pace)
    return summary


def _delete(rows: QuerySet[Any], pace: Pace) -> None:
    while not pace.stopping.is_set() and (ids := list(rows.values_list("pk", flat=True)[:_BATCH])):
        with pace.writing():
            rows.model.objects.filter(pk__in=ids).delete()


def _forget_idempotency_keys(project: Project, before: datetime, pace: Pace) -> None:
    """Delete the keys of pruned handoffs and cards. An action's stay, so that a late retry cannot run it again."""
    # The tasks of the whole last day count, since the run that pruned them may have been killed before it got here.
    lately = project.tasks.filter(pruned_at__gt=clock.now() - timedelta(days=1))
    if (oldest := lately.aggregate(at=Min("created_at"))["at"]) is None:
        return
    # With the project in this filter, SQLite would sort all of its keys again for each batch.
    keys, after = IdempotencyKey.objects.filter(created_at__range=(oldest, before)).order_by("pk"), 0
    while not pace.stopping.is_set() and (rows := list(keys.filter(pk__gt=after)[:_BATCH])):
        after = rows[-1].pk
        with pace.reading():
            written = {row.pk: _ids_in(row.object_id) for row in rows if row.project_id == project.pk}
            ids = set().union(*written.values())
            handoffs = Handoff.objects.filter(pk__in=ids, seq__lte=F("task__pruned_seq"))
            cards = Review.objects.filter(pk__in=ids, seq__lte=F("task__pruned_seq"))
            pruned = {*handoffs.exclude(kind=Kind.ACTION).values_list("pk", flat=True)}
            pruned |= {*cards.values_list("pk", flat=True)}
        if unneeded := [pk for pk, own in written.items() if own and own <= pruned]:
            with pace.writing():
                IdempotencyKey.objects.filter(pk__in=unneeded).delete()


def _ids_in(written: str) -> set[UUID]:
    """Return the id of what a request wrote or, for a batch, the ids of all its handoffs."""
    with suppress(ValueError):
        return {UUID(text) for text in (_QUOTED_ID.findall(written) if written.startswith("[") else [written])}
    return set()


@contextmanager
def turn(project: Project) -> Iterator[bool]:
    """Try to become the one process that prunes this project, and say whether that worked. Death ends the turn too."""
    if connection.vendor == "sqlite":
        lock = FileLock(settings.DATA_FOLDER / f"pruning-{project.pk}.lock", mode=0o600)
        with suppress(Timeout):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s::int)", [_LOCK, project.pk])
        (is_ours,) = cursor.fetchone()
    try:
        yield is_ours
    finally:
        if is_ours:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s::int)", [_LOCK, project.pk])


def run_due(stopping: threading.Event) -> bool:
    """Prune each project that has a period, when this process starts and then once an hour.

    Always return False, because no request waits for it. The scrubbing job follows the events that this logs.
    """
    for period in map(tuple, _PERIODS.values()):
        if time.monotonic() >= _next_runs.get(period, 0) and not stopping.is_set():
            with turn(project := Project.objects.get(pk=period[0])) as is_ours:
                if is_ours:
                    _next_runs[period] = time.monotonic() + EVERY_SECONDS
                    _apply_period(project, stopping)
    return False


def _apply_period(project: Project, stopping: threading.Event) -> None:
    if project.keep_days is None:
        return
    before, pace = clock.now() - timedelta(days=project.keep_days), Pace(stopping, shares_process=True)
    try:
        summary = prune(project, selection.idle_tasks(project, before), before, by=SYSTEM, pace=pace)
    except Conflict as refusal:  # The project was archived, or its period was changed.
        logger.info("Pruning of %s stopped: %s", project.slug, refusal.message)
        return
    if summary.tasks:
        logger.info("Pruned %d tasks of %s", summary.tasks, project.slug)
    if broken := summary.staying[selection.BROKEN]:
        logger.warning("%d tasks of %s were not pruned: %s", broken, project.slug, selection.BROKEN)
