"""Confirms a sign of a transfer (see `spans/signs.py`) by finding the agent that runs next.

Agents that merely run one after another, or in parallel, give no sign, so nothing is inferred for them.
"""

from datetime import datetime, timedelta

from handrail.traces.ancestors import MORE_PATIENCE, PATIENCE, SpanTree, Wait
from handrail.traces.models import NEXT_AGENT, Span, moment
from handrail.traces.spans import signs
from handrail.traces.spans.facts import AGENT, TOOL

# How long spans that were sent together may take to arrive, when an exporter's requests overtake each other.
REORDERING = timedelta(seconds=5)
_NEARBY = 50
_MILLISECOND = 1_000_000
_AT_ONCE = 50 * _MILLISECOND


class Inference:
    """Infers transfers from span order.

    Methods raise `Wait` while a span that may still arrive could change the answer.
    """

    def __init__(self, trail: SpanTree, *, now: datetime) -> None:
        self.trail, self.now = trail, now

    def receiver(self, call: Span, sender: Span) -> str:
        """Name the agent that took over after this call, or return "" if the call led to no transfer."""
        intended = call.facts.intended
        if sender.facts.failed or not sender.facts.agent:
            return ""
        if sender.facts.receivers:  # the sender's own span says where the task went
            return next((agent for agent in sender.facts.receivers if signs.may_mean(intended, agent)), "")
        following = self._following(sender, anywhere=bool(intended))
        found = self._named(call, sender, following) if intended else self._unnamed(call, sender, following)
        if self.trail.beside(call).filter(role=AGENT, parent_id=call.span_id, start__gte=call.start).exists():
            return ""  # the tool ran an agent itself, which is a delegation
        return "" if signs.is_same_name(found, sender.facts.agent) else found

    def was_handed_to(self, agent: Span) -> bool:
        """Return whether an agent inside a tool took over from an earlier agent, so that the tool did not call it."""
        if (parent := self.trail.parent(agent)) is None:
            return False
        # OpenInference marks an agent that received a transfer. With other instrumentations, only an earlier agent's
        # spans can show it.
        is_unmarked = agent.facts.framework == "openai-agents" and "openinference" not in agent.facts.scope
        if is_unmarked and agent.start - parent.start > _short_pause(agent):
            self._wait(agent, NEXT_AGENT, REORDERING, agent, parent)
        during = self.trail.beside(agent).filter(start__range=(parent.start, agent.start))
        siblings = during.filter(role=AGENT, parent_id=agent.parent_id).exclude(pk=agent.pk)
        previous = siblings.order_by("-start").first()
        if previous is None or agent.start < _earliest_next_start(previous):
            return False
        calls = during.filter(start__gte=previous.start).exclude(role="").order_by("-start")[:_NEARBY]
        return any(
            call.facts.may_transfer and _allows(call, agent) and previous in (call, self.trail.agent_above(call))
            for call in calls
        )

    def sender_of(self, message: Span, step: Span) -> Span | None:
        """Find the agent that ran in this step of a workflow before the message was sent."""
        earlier = self.trail.beside(step).filter(start__range=(step.start, message.start))
        sender = earlier.filter(role=AGENT, parent_id=step.span_id).order_by("start").last()
        if sender is None:
            self._wait(message, NEXT_AGENT, REORDERING, message, step)
        return sender

    def _following(self, sender: Span, *, anywhere: bool) -> list[Span]:
        """Return the first agent to start after the sender ended, and any that started while that one ran."""
        agents = self.trail.beside(sender).filter(role=AGENT, start__gte=_earliest_next_start(sender))
        agents = agents.exclude(pk=sender.pk).exclude(agent="")
        if not anywhere:
            agents = agents.filter(parent_id=sender.parent_id)
        later = list(agents.order_by("start", "-end")[:_NEARBY])
        return [agent for agent in later if agent is later[0] or _earliest_next_start(later[0]) > agent.start]

    def _named(self, call: Span, sender: Span, following: list[Span]) -> str:
        intended = call.facts.intended
        matches = [agent for agent in following if signs.may_mean(intended, agent.facts.agent)]
        if not matches:
            raise Wait(NEXT_AGENT)
        found = next((agent for agent in matches if signs.is_same_name(intended, agent.facts.agent)), matches[0])
        if found.start - sender.end > _short_pause(sender, found):
            self._wait(call, NEXT_AGENT, REORDERING, sender, found)
        return found.facts.agent

    def _unnamed(self, call: Span, sender: Span, following: list[Span]) -> str:
        if not following:
            raise Wait(NEXT_AGENT)
        found = following[0]
        if parent := self.trail.parent(sender):
            self._wait(call, NEXT_AGENT, REORDERING, sender, found, parent)
        elif running := self._still_running(sender, found):
            self._wait(call, running, MORE_PATIENCE, sender, found)
        else:
            self._wait(call, NEXT_AGENT, PATIENCE, sender, found)
        if len(following) > 1 and self._started_together(sender, found, following[1]):
            raise Wait(NEXT_AGENT)  # either could be the receiver, so the Connect page reports a gap instead
        return found.facts.agent

    def _still_running(self, sender: Span, found: Span) -> str:
        """Return the id of a likely running agent: a missing span with a child that began after the sender ended."""
        since = self.trail.beside(sender).filter(start__range=(sender.end, found.end))
        others = since.exclude(parent_id__in=("", sender.parent_id)).order_by("start")[:_NEARBY]
        return next((span.parent_id for span in others if not self.trail.parent(span)), "")

    def _started_together(self, sender: Span, first: Span, second: Span) -> bool:
        if second.start - first.start > max(_AT_ONCE, first.start - sender.end):
            return False
        trace = self.trail.beside(sender)
        # The second has another cause if the first called it as a tool, or if a third agent had just ended.
        calls = trace.filter(role=TOOL, parent_id=first.span_id, start__range=(first.start, second.start))
        before = trace.filter(role=AGENT, start__lt=first.start).order_by("-start")[:_NEARBY]
        return not calls.exists() and not any(
            other != sender and first.start < other.end <= second.start for other in before
        )

    def _wait(self, span: Span, waits_for: str, delay: timedelta, *evidence: Span) -> None:
        until = max(each.arrived_at for each in evidence) + delay
        is_imported = span.patient_until == moment(0)  # see `processing.stop_waiting`
        if self.now < until and not is_imported:
            raise Wait(waits_for, until)


def _allows(call: Span, agent: Span) -> bool:
    named = call.facts.receivers or list(filter(None, [call.facts.intended]))
    return not named or any(signs.may_mean(each, agent.facts.agent) for each in named)


def _short_pause(*agents: Span) -> int:
    """Return a pause, in nanoseconds, that is too short for another agent like these to have run."""
    return min(_AT_ONCE, *((agent.end - agent.start) // 2 for agent in agents))


def _earliest_next_start(agent: Span) -> int:
    # JavaScript rounds a span's start down to a millisecond, so the next span can seem to start too early.
    is_rounded = agent.start % _MILLISECOND == 0 and agent.end % _MILLISECOND != 0
    return agent.end - _MILLISECOND if is_rounded else agent.end
