"""Stores spans until they can be matched with others, for at most a day."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.masking import forms_of_ref, masked
from handoffs.db.transaction import project_transaction
from handoffs.models import Project
from handoffs.projects.roles import require_contributor
from handoffs.text import fold
from handrail.traces import unread
from handrail.traces.models import A_LOOK, NEXT_AGENT, Span, Traffic
from handrail.traces.spans import conventions
from handrail.traces.spans.facts import AGENT
from handrail.traces.spans.names import name
from handrail.traces.wire.requests import SentSpan

KEPT_FOR = timedelta(days=1)
BATCH = 500
_MOST_SCOPES = 50


def store(project: Project, sent: Iterable[SentSpan], *, by: Actor, at: datetime) -> None:
    """Store the spans in short transactions, so that a large request does not hold up the project's agents."""
    unique = {(span.trace_id, span.span_id): span for span in sent}
    # Sort by end time, as an exporter sends them, so that children are stored before their parent.
    spans = sorted(unique.values(), key=lambda span: span.end)
    for start in range(0, len(spans), BATCH):
        rows = [(_row(project, span, by, at), span.scope) for span in spans[start : start + BATCH]]
        with project_transaction(project.pk) as log:
            require_contributor(log.project, by, "send traces")
            _add(project, rows, at)
        prune()


def _row(project: Project, span: SentSpan, by: Actor, at: datetime) -> Span:
    facts = conventions.read(span)
    if project.masking and (facts.task_ref or facts.conversation or facts.turn_id):
        facts.task_ref = forms_of_ref(project, facts.task_ref)[0]
        facts.conversation, facts.turn_id = masked(project, facts.conversation), masked(project, facts.turn_id)
    may_be_called = facts.role == AGENT and facts.agent and span.parent_id and not facts.handed_to
    may_hand_off = facts.may_transfer or may_be_called
    return Span(
        project=project,
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_id=span.parent_id,
        start=span.start,
        end=max(span.start, span.end),
        arrived_at=at,
        stored_facts=facts.as_json(),
        actor=vars(by) if facts.role else None,
        role=facts.role,
        agent=fold(facts.agent),
        names_task=bool(facts.task_ref),
        waits_for=A_LOOK if may_hand_off else "",
        due_at=at if may_hand_off else None,
    )


def _add(project: Project, rows: list[tuple[Span, str]], at: datetime) -> None:
    stored = Span.objects.filter(project=project)
    traces: defaultdict[str, dict[str, tuple[Span, str]]] = defaultdict(dict)
    for row, scope in rows:
        traces[row.trace_id][row.span_id] = row, scope
    for trace_id, spans in traces.items():
        trace = stored.filter(trace_id=trace_id)
        for span_id in trace.filter(span_id__in=list(spans)).values_list("span_id", flat=True):
            del spans[span_id]
        _wake(trace.exclude(waits_for=""), [row for row, _ in spans.values()], at)
    if new := [pair for spans in traces.values() for pair in spans.values()]:
        Span.objects.bulk_create(row for row, _ in new)
        _count(project, new, at)
        unread.check_later(project, [row for row, _ in new], at)


def _wake(waiting: QuerySet[Span], new: list[Span], at: datetime) -> None:
    waiting.filter(waits_for__in=[span.span_id for span in new]).update(due_at=at)
    transfers = waiting.filter(waits_for=NEXT_AGENT)
    agents = [span for span in new if span.role == AGENT]
    if agents and transfers.exists():
        for agent in agents:
            # Wake several transfers, because branches may run in parallel.
            before = transfers.filter(start__lte=agent.start).order_by("-start").values_list("pk", flat=True)[:10]
            Span.objects.filter(pk__in=list(before)).update(due_at=at)


def _count(project: Project, new: list[tuple[Span, str]], at: datetime) -> None:
    traffic, _ = Traffic.objects.get_or_create(project=project)
    strangers = Counter(name(scope) for span, scope in new if not span.facts.framework)
    traffic.received += len(new)
    traffic.recognised += len(new) - strangers.total()
    traffic.unrecognised = dict((strangers + Counter(traffic.unrecognised)).most_common(_MOST_SCOPES))
    traffic.first_at, traffic.last_at = traffic.first_at or at, at
    # A span from no known framework is the developer's own, wrapped around a run to say which task it belongs to.
    traffic.labels_come_late |= any(
        span.facts.task_ref or (span.facts.conversation and not span.facts.framework) for span, _ in new
    )
    traffic.save()


def prune() -> None:
    """Delete some expired spans. One call does bounded work, but deletes more than one batch adds."""
    old = Span.objects.filter(arrived_at__lt=clock.now() - KEPT_FOR).order_by("arrived_at")
    if doomed := list(old.values_list("pk", flat=True)[: BATCH + 400]):
        Span.objects.filter(pk__in=doomed).delete()
