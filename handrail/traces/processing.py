"""Records the handoffs shown by spans that are due to be processed."""

from collections.abc import Container
from dataclasses import dataclass, field

from django.db.models import QuerySet

from decisions.intake.observation import observe_traced
from handoffs import clock
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Forbidden
from handrail.traces import unread
from handrail.traces.ancestors import SpanTree, Wait
from handrail.traces.joining import Found, HandoffFinder
from handrail.traces.models import Span, Traffic, moment
from handrail.traces.storage import prune

BATCH = 100
_LATEST_TASKS = 8


@dataclass
class Processed:
    handoffs: int = 0
    refusals: list[Forbidden] = field(default_factory=list)


def process_due_spans(project_id: int) -> Processed:
    settled = Processed()
    while _due().filter(project_id=project_id).exists():
        with project_transaction(project_id, even_if_archived=True) as log:
            if log.project.archived_at:
                break  # its spans wait until it is unarchived
            _process_batch(list(_due().filter(project_id=project_id).order_by("start", "-end")[:BATCH]), settled, log)
    return settled


def stop_waiting(project_id: int, trace_ids: Container[str]) -> None:
    """Make the waiting spans of these traces due now, because no more spans will arrive for them."""
    with project_transaction(project_id) as log:
        waiting = Span.objects.filter(project_id=project_id, due_at__isnull=False)
        for trace_id in set(waiting.values_list("trace_id", flat=True)):
            if trace_id in trace_ids:
                waiting.filter(trace_id=trace_id).update(due_at=log.now, patient_until=moment(0))


def run_due() -> bool:
    """Process due spans, check quiet traces for gaps and delete old spans. Return whether a handoff was recorded."""
    projects = set(_due().filter(project__archived_at=None).values_list("project_id", flat=True))
    handoffs = sum(process_due_spans(project_id).handoffs for project_id in projects)
    unread.check_due()
    prune()
    return bool(handoffs)


def _due() -> QuerySet[Span]:
    return Span.objects.filter(due_at__lte=clock.now())


def _process_batch(spans: list[Span], settled: Processed, log: UnitOfWork) -> None:
    traffic, _ = Traffic.objects.get_or_create(project=log.project)
    trail = SpanTree(log.project.pk, spans)
    joiner, found = HandoffFinder(trail, now=log.now, labels_come_late=traffic.labels_come_late), []
    for span in spans:
        try:
            for each in joiner.each_handoff(span):
                found.append(each)
                span.shows_handoff = True
            span.waits_for, span.due_at = "", None
        except Wait as wait:
            span.waits_for, span.due_at = wait.waits_for, wait.until
        span.save(update_fields=["waits_for", "due_at", "patient_until", "shows_handoff"])
    for span in trail.learnt:
        span.save(update_fields=["lineage"])
    for each in sorted(found, key=lambda each: each.order):
        _record(each, traffic, settled, log)
    traffic.save()


def _record(found: Found, traffic: Traffic, settled: Processed, log: UnitOfWork) -> None:
    try:
        for reporter in found.reporters:
            reporter.speaking_as(found.document.sender)
    except Forbidden as refusal:
        settled.refusals.append(refusal)
        return
    outcome = observe_traced(log.project, found.document, by=found.reporters[0], origin=found.origin)
    if outcome is None:
        return
    handoff, is_new = outcome
    if not is_new:
        traffic.already_reported += 1
        return
    settled.handoffs += 1
    traffic.handoffs += 1
    traffic.first_handoff_at, traffic.last_handoff_at = traffic.first_handoff_at or log.now, log.now
    latest = [handoff.task_id, found.document.run.fields["grouped_by"], clock.stamp(log.now)]
    traffic.tasks = [latest, *(task for task in traffic.tasks if task[0] != handoff.task_id)][:_LATEST_TASKS]
