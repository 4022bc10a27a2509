"""Deciding whether a finished trace may hold a handoff that could not be read."""

from dataclasses import dataclass
from typing import Literal

from decisions.intake import trace_dedup
from handoffs import clock
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Document, Run
from handoffs.text import fold
from handrail.traces.ancestors import SpanTree, Wait
from handrail.traces.models import NEXT_AGENT, Span, moment
from handrail.traces.spans import signs
from handrail.traces.spans.facts import AGENT, HANDOFF_CALL, NAMES_AGENT, TOOL, TRANSFER

Reason = Literal["no_handoff", "no_receiver", "no_caller", "missing_spans"]
_MOST_SPANS = 2000
_MOST_AGENTS = 5


@dataclass(frozen=True)
class Gap:
    reason: Reason
    span: Span  # the span that reveals the gap
    agents: list[str]


def find(trace_id: str, *, log: UnitOfWork) -> tuple[Gap, str] | None:
    """Return the trace's first gap and the ref of its task, unless an adapter has reported what the trace lacks."""
    trace = Span.objects.filter(project=log.project, trace_id=trace_id)
    spans = list(trace.exclude(role="").order_by("start", "-end")[:_MOST_SPANS])
    trail = SpanTree(log.project.pk, spans)
    agents = [span for span in spans if span.role == AGENT and span.agent]
    gap = _unresolved(spans, trail) or _uncalled(spans, agents, trail)
    if gap is None and not trace.filter(shows_handoff=True).exists():
        gap = _unconnected(agents)
    if gap is None:
        return None
    lineage, _ = trail.lineage(gap.span)
    ref = lineage.task_ref or lineage.conversation or lineage.team or trace_id
    grouped_by = "conversation" if lineage.task_ref or lineage.conversation else "trace"
    run = Run(trace_id=trace_id, thread_id=lineage.conversation, fields={"grouped_by": grouped_by})
    return None if _was_reported(gap, ref, run, log) else (gap, ref)


def _unresolved(spans: list[Span], trail: SpanTree) -> Gap | None:
    """Find a span that indicates a handoff, but is still waiting for the spans that name its sender or receiver."""
    waiting = [span for span in spans if span.waits_for and (span.role == TRANSFER or _calls_for_an_agent(span))]
    if not waiting:
        return None
    senders = {_sender(span, trail) for span in spans if span.shows_handoff and span.role != AGENT}
    callers = {span.parent_id for span in spans if span.role == AGENT}
    for span in waiting:
        sender = _sender(span, trail)
        agents = [sender.facts.agent] if sender else list(filter(None, [span.facts.agent]))
        if span.waits_for != NEXT_AGENT:
            return Gap("missing_spans", span, agents)
        # A call that the sender repeated, or that ran an agent itself, has lost nothing.
        if span.facts.sign and sender not in senders and span.span_id not in callers:
            return Gap("no_receiver", span, agents)
    return None


def _calls_for_an_agent(span: Span) -> bool:
    intended = span.facts.intended
    if span.facts.sign == NAMES_AGENT:
        # It is an ordinary tool, unless the project has seen an agent with this name.
        spellings = {fold(intended.replace(" ", separator)) for separator in " _-"}
        return Span.objects.filter(project_id=span.project_id, agent__in=spellings).exclude(agent="").exists()
    return span.facts.sign == HANDOFF_CALL and not signs.is_a_person(intended)


def _uncalled(spans: list[Span], agents: list[Span], trail: SpanTree) -> Gap | None:
    """Find an agent that ran during its sibling's tool call, as an agent used as a tool does with OpenLLMetry."""
    calls: list[Span] = []  # tool calls in progress
    named = set(agents)
    for span in spans:
        calls = [call for call in calls[-50:] if call.end > span.start]
        if span.role == TOOL:
            calls.append(span)
        elif span in named and not span.shows_handoff:
            for call in calls:
                caller = _sender(call, trail) if span.end <= call.end else None
                if caller and caller.parent_id == span.parent_id and caller.agent not in ("", span.agent):
                    return Gap("no_caller", span, [caller.facts.agent, span.facts.agent])
    return None


def _unconnected(agents: list[Span]) -> Gap | None:
    names = list({span.agent: span.facts.agent for span in agents}.values())
    if len(names) < 2:
        return None
    second = next(span for span in agents if span.agent != agents[0].agent)
    return Gap("no_handoff", second, names[:_MOST_AGENTS])


def _sender(span: Span, trail: SpanTree) -> Span | None:
    try:
        return trail.agent_above(span)
    except Wait:
        return None


def _was_reported(gap: Gap, ref: str, run: Run, log: UnitOfWork) -> bool:
    task = log.find_task(ref)
    if task and task.erased_at:
        return True
    if len(gap.agents) < 2:
        # With no receiver there is no route to compare, so any report from this sender on the task will do.
        return task is not None and task.handoffs.filter(origin="", sender__in=gap.agents).exists()
    route = {"from": gap.agents[0], "to": gap.agents[1], "occurred_at": clock.stamp(moment(gap.span.start))}
    document = Document.model_validate({**route, "task_ref": ref, "run": run, "observed": True})
    return trace_dedup.find(document, task, traced=True, log=log) is not None
