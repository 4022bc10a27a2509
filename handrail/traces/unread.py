"""Tracks traces whose handoffs could not be read, so that the Connect page can report them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from handoffs import clock
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.models import Project, Task
from handoffs.text import fold
from handrail.traces import gaps
from handrail.traces.ancestors import MORE_PATIENCE, PATIENCE
from handrail.traces.models import Span, TraceCheck

KEPT_FOR = timedelta(days=7)
MOST_OF_A_KIND = 20  # so that one busy instrumentation cannot push out another
MOST_KEPT = 200
_MOST_SHOWN = 10
_BATCH = 25
_MOST_AT_ONCE = 1000


@dataclass(frozen=True)
class Unread:
    """The traces of one instrumentation that have the same gap. The agents and the id are those of the latest."""

    scope: str
    reason: str
    traces: int
    agents: list[str]
    trace_id: str
    last_at: datetime

    @property
    def may_be_more(self) -> bool:
        return self.traces >= MOST_OF_A_KIND


def latest(project: Project) -> list[Unread]:
    kinds: dict[tuple[str, str], list[TraceCheck]] = {}
    for check in _noted(project).filter(last_at__gte=clock.now() - KEPT_FOR):
        kinds.setdefault((check.scope, check.reason), []).append(check)
    return [
        Unread(scope, reason, len(checks), checks[0].agents, checks[0].trace_id, checks[0].last_at)
        for (scope, reason), checks in list(kinds.items())[:_MOST_SHOWN]
    ]


def check_later(project: Project, new: list[Span], at: datetime) -> None:
    """Schedule a check of these spans' traces for when they go quiet. Any earlier finding is cleared until then."""
    fresh = {"last_at": at, "due_at": at + PATIENCE, "reason": "", "agents": [], "folded_ref": ""}
    with_agents = {span.trace_id for span in new if span.role}
    TraceCheck.objects.bulk_create(
        [TraceCheck(project=project, trace_id=trace_id, **fresh) for trace_id in with_agents],
        update_conflicts=True,
        unique_fields=["project", "trace_id"],
        update_fields=list(fresh),
    )
    if others := {span.trace_id for span in new} - with_agents:
        TraceCheck.objects.filter(project=project, trace_id__in=others).update(**fresh)


def check_due() -> None:
    due = TraceCheck.objects.filter(due_at__lte=clock.now(), project__archived_at=None).order_by("due_at")
    projects: dict[int, list[int]] = {}
    for project_id, pk in due.values_list("project_id", "pk")[:_MOST_AT_ONCE]:
        projects.setdefault(project_id, []).append(pk)
    for project_id, pks in projects.items():
        for start in range(0, len(pks), _BATCH):
            with project_transaction(project_id, even_if_archived=True) as log:
                for check in list(due.filter(pk__in=pks[start : start + _BATCH])):
                    _check(check, log)
                _trim(log.project)
    old = TraceCheck.objects.filter(last_at__lt=clock.now() - KEPT_FOR).order_by("last_at")
    if expired := list(old.values_list("pk", flat=True)[:500]):
        old.filter(pk__in=expired).delete()


def forget(task: Task, trace_ids: Collection[str]) -> None:
    """Delete the notes about a task that is being erased."""
    noted = _noted(task.project).values_list("pk", "trace_id", "folded_ref")
    pks = [pk for pk, trace_id, ref in noted if trace_id in trace_ids or ref == task.folded_ref]
    TraceCheck.objects.filter(pk__in=pks).delete()


def _check(check: TraceCheck, log: UnitOfWork) -> None:
    trace = Span.objects.filter(project=log.project, trace_id=check.trace_id)
    if undecided := trace.filter(due_at__isnull=False).order_by("due_at").values_list("due_at", flat=True).last():
        check.due_at = max(undecided, log.now)
    elif log.now < check.last_at + MORE_PATIENCE and _is_still_running(trace):
        check.due_at = check.last_at + MORE_PATIENCE
    elif found := gaps.find(check.trace_id, log=log):
        gap, ref = found
        check.due_at, check.reason, check.scope = None, gap.reason, gap.span.facts.scope
        check.agents, check.folded_ref = gap.agents, fold(ref)
    else:
        check.delete()
        return
    check.save()


def _is_still_running(trace: QuerySet[Span]) -> bool:
    """Whether a span's parent is still to come. A parent in another process may never be sent here."""
    orphans = trace.exclude(Q(parent_id="") | Q(parent_id__in=trace.values("span_id")))
    return any(not span.facts.remote_parent for span in orphans[:50])


def _trim(project: Project) -> None:
    counts: dict[tuple[str, str], int] = {}
    kept, surplus = 0, []
    for pk, scope, reason in _noted(project).values_list("pk", "scope", "reason"):
        counts[scope, reason] = counts.get((scope, reason), 0) + 1
        if counts[scope, reason] > MOST_OF_A_KIND or kept >= MOST_KEPT:
            surplus.append(pk)
        else:
            kept += 1
    TraceCheck.objects.filter(pk__in=surplus).delete()


def _noted(project: Project) -> QuerySet[TraceCheck]:
    return TraceCheck.objects.filter(project=project).exclude(reason="").order_by("-last_at", "-pk")
