"""Finding the handoffs that a span shows, together with the spans around it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from handoffs import clock
from handoffs.actors import Actor
from handoffs.document import Document, Kind, Run
from handoffs.text import fold
from handrail.traces.ancestors import MORE_PATIENCE, PATIENCE, Lineage, SpanTree, Wait
from handrail.traces.inference import Inference
from handrail.traces.models import Span, moment
from handrail.traces.spans.facts import AGENT, HANDOFF_CALL, MESSAGE, TOOL, TRANSFER
from handrail.traces.successors import successor

_INFERRED = {"inferred": True}
_LABEL_EVERY_SPAN = ("langgraph", "openai-agents", "openinference", "agent-framework")


@dataclass(frozen=True)
class Found:
    origin: str
    document: Document
    reporters: list[Actor]  # the keys that sent the spans which identify the sender
    order: tuple[int, int]


class HandoffFinder:
    def __init__(self, trail: SpanTree, *, now: datetime, labels_come_late: bool) -> None:
        self.trail, self.now, self.labels_come_late = trail, now, labels_come_late
        self.inference = Inference(trail, now=now)

    def handoffs(self, span: Span) -> list[Found]:
        """Return the handoffs that the span shows. Raise `Wait` if it is too early to tell."""
        return list(self.each_handoff(span))

    def each_handoff(self, span: Span) -> Iterator[Found]:
        """Yield the handoffs that are certain, and then raise `Wait` if the span may show another."""
        if span.role == TRANSFER:
            yield from self._transfers(span)
        elif span.role == AGENT:
            yield from self._departure(span)
            yield from self._delegation(span)
        else:
            yield from self._message(span) if span.facts.sign == MESSAGE else self._confirmed(span)

    def _transfers(self, span: Span) -> Iterator[Found]:
        facts, receivers = span.facts, span.facts.receivers
        sender = span if facts.agent else self.trail.agent_above(span) or span
        lineage = self._lineage(span)
        wrapper = self.trail.parent(span)
        if facts.at_end and wrapper and (wrapper.facts.agent, wrapper.facts.receivers) == (facts.agent, receivers):
            return  # this node only relays the command of a function with the same name
        if facts.framework == "openai-agents" and self._was_aborted(span):
            return
        shown_by, notes = span, {} if receivers else _INFERRED
        if not receivers:
            found = successor(span, self.trail, patient_until=self._patient_until(span), now=self.now)
            if found is None or not found.facts.agent:
                return
            shown_by, receivers = found, [found.facts.agent]
        # A task has one owner, so work that fans out is delegated.
        kind = Kind.TRANSFER if len(receivers) == 1 else Kind.DELEGATION
        for number, receiver in enumerate(receivers):
            spelt = self._spelling(receiver) if facts.lower_cased else receiver
            at = span.end if facts.at_end else span.start
            yield self._found(f"{shown_by.span_id}:{number}", kind, span, sender, spelt, at, lineage, notes)

    def _was_aborted(self, transfer: Span) -> bool:
        """Return whether a hook stopped the transfer.

        The error is then on the sender's span, which ends just after it.
        """
        try:
            sender = self.trail.agent_above(transfer)
        except Wait as wait:
            if self.now < (until := self._patient_until(transfer)):
                raise Wait(wait.waits_for, until) from None
            return False
        return sender is not None and sender.facts.failed

    def _confirmed(self, call: Span) -> Iterator[Found]:
        """Yield the transfer that this call hints at, once another agent is seen to have taken over."""
        sender = self.trail.agent_above(call)
        if sender and (receiver := self.inference.receiver(call, sender)):
            notes = _INFERRED if call.facts.sign == HANDOFF_CALL and not sender.facts.receivers else {}
            key = _leaving(sender, receiver)
            yield self._found(key, Kind.TRANSFER, call, sender, receiver, call.start, self._lineage(call), notes)

    def _departure(self, agent: Span) -> Iterator[Found]:
        """Yield the transfers that an agent's own span names, whatever its handoff tool is called."""
        for receiver in agent.facts.receivers:
            if agent.facts.agent and fold(receiver) != agent.agent:
                key = _leaving(agent, receiver)
                yield self._found(key, Kind.TRANSFER, agent, agent, receiver, agent.end, self._lineage(agent), {})

    def _message(self, message: Span) -> Iterator[Found]:
        step, receiver = self.trail.parent(message), message.facts.intended
        if step is None and message.parent_id:
            raise Wait(message.parent_id)
        if step is None or not step.facts.in_handoff_workflow or step.agent in ("", fold(receiver)):
            return
        # A step in which no agent ran only forwards the end user's reply.
        if sender := self.inference.sender_of(message, step):
            key, lineage = _leaving(sender, receiver), self._lineage(message)
            yield self._found(key, Kind.TRANSFER, message, sender, receiver, message.start, lineage, _INFERRED)

    def _delegation(self, span: Span) -> Iterator[Found]:
        tool, receiver = next(self.trail.above(span), None), span.facts.agent
        if not receiver or tool is None or tool.role != TOOL or fold(tool.facts.wraps or receiver) != fold(receiver):
            return
        sender = tool if tool.facts.agent else self.trail.agent_above(tool)
        if sender is None or self.inference.was_handed_to(span):
            return
        # In these frameworks an agent has one span per turn, so its turns must share a key.
        takes_turns = span.facts.framework in ("adk", "autogen")
        key = f"{tool.span_id}:{fold(receiver)}" if takes_turns else span.span_id
        ending = {"failed_at" if span.facts.failed else "returned_at": clock.stamp(moment(span.end))}
        yield self._found(key, Kind.DELEGATION, tool, sender, receiver, span.start, self._lineage(span), ending)

    def _patient_until(self, span: Span) -> datetime:
        span.patient_until = span.patient_until or self.now + PATIENCE
        return span.patient_until

    def _lineage(self, span: Span) -> Lineage:
        lineage, loose = self.trail.lineage(span)
        if loose and not lineage.task_ref:
            highest = next(step for step in loose if step.role)
            # The conversation id is on the span of the agent that is still running.
            in_agent = highest.role != AGENT and highest.facts.framework not in _LABEL_EVERY_SPAN
            until = self._patient_until(span) + (MORE_PATIENCE if in_agent or self.labels_come_late else timedelta())
            if self.now < until:
                raise Wait(loose[0].parent_id, until)
        return lineage

    def _spelling(self, agent: str) -> str:
        named = Span.objects.filter(project_id=self.trail.project_id, agent=fold(agent)).exclude(agent="")
        return next((span.facts.agent for span in named[:1]), agent)

    def _task(self, span: Span, lineage: Lineage) -> tuple[str, str]:
        if lineage.task_ref:
            return lineage.task_ref, "attribute"
        named = {other.facts.task_ref for other in self.trail.beside(span).filter(names_task=True)[:20]}
        if len(named) == 1:
            return named.pop(), "attribute"
        if lineage.conversation:
            return lineage.conversation, "conversation"
        return (lineage.team, "team") if lineage.team else (span.trace_id, "trace")

    def _found(
        self,
        key: str,
        kind: Kind,
        call: Span,
        sender: Span,
        receiver: str,
        at: int,
        lineage: Lineage,
        notes: Mapping[str, object],
    ) -> Found:
        task_ref, grouped_by = self._task(call, lineage)
        ids = {"span_id": call.span_id, "call_id": call.facts.call_id, "grouped_by": grouped_by, **notes}
        run = Run(
            framework=call.facts.framework,
            thread_id=lineage.conversation,
            turn_id=lineage.turn_id,
            trace_id=call.trace_id,
            fields={name: value for name, value in ids.items() if value},
        )
        route = {"from": sender.facts.agent, "to": receiver}
        when = clock.stamp(moment(at) if at else call.arrived_at)
        document = Document.model_validate(
            {"kind": kind, "task_ref": task_ref, **route, "run": run, "occurred_at": when}
        )
        reporters = [Actor(**call.actor), Actor(**sender.actor)]
        return Found(f"trace:{call.trace_id}:{key}", document, reporters, (at, lineage.depth))


def _leaving(sender: Span, receiver: str) -> str:
    """Return the key of a transfer.

    Several spans of one agent's run may show it, and the key ensures it is recorded once.
    """
    return f"{sender.span_id}:{fold(receiver)}"
