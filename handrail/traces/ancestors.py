"""Walking from a stored span to its ancestors."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from handrail.traces.models import Span
from handrail.traces.spans.facts import AGENT, TOOL

# A handoff cannot change its task, so it waits for the outer spans that may name one: briefly, as a rule, so that a
# run shows while it is going; longer, where they are known to.
PATIENCE = timedelta(seconds=10)
MORE_PATIENCE = timedelta(minutes=15)
# Ends a walk among spans that claim to be each other's parents.
_MOST_STEPS = 500


class Wait(Exception):
    """A span cannot be judged until another has come, or until this time."""

    def __init__(self, waits_for: str, until: datetime | None = None) -> None:
        self.waits_for, self.until = waits_for, until


@dataclass(frozen=True)
class Lineage:
    """What a span and its ancestors say of the task."""

    task_ref: str = ""
    turn_id: str = ""
    conversation: str = ""
    team: str = ""
    in_tool: bool = False
    depth: int = 0

    def down_to(self, span: Span) -> "Lineage":
        facts = span.facts
        # An agent that is called as a tool gets a conversation of its own, which is not the task's.
        return Lineage(
            task_ref=facts.task_ref or self.task_ref,
            turn_id=facts.turn_id or self.turn_id,
            conversation=self.conversation or ("" if self.in_tool else facts.conversation),
            team=self.team or ("" if self.in_tool else facts.team),
            in_tool=self.in_tool or facts.role == TOOL,
            depth=self.depth + 1,
        )


class Trail:
    """A project's spans, each read at most once in a write."""

    def __init__(self, project_id: int, known: list[Span]) -> None:
        self.project_id = project_id
        self.learnt: list[Span] = []  # those whose lineage is new
        self._spans: dict[tuple[str, str], Span | None] = {(span.trace_id, span.span_id): span for span in known}

    def beside(self, span: Span) -> QuerySet[Span]:
        return Span.objects.filter(project_id=self.project_id, trace_id=span.trace_id)

    def parent(self, span: Span) -> Span | None:
        key = (span.trace_id, span.parent_id)
        if span.parent_id and key not in self._spans:
            self._spans[key] = next(iter(self.beside(span).filter(span_id=span.parent_id)), None)
        return self._spans.get(key)

    def above(self, span: Span) -> Iterator[Span]:
        """Its ancestors that have a role, the nearest first. Raises `Wait` on reaching one that has not come."""
        for _ in range(_MOST_STEPS):
            if not span.parent_id:
                return
            if (parent := self.parent(span)) is None:
                raise Wait(span.parent_id)
            span = parent
            if span.role:
                yield span

    def agent_above(self, span: Span) -> Span | None:
        return next((other for other in self.above(span) if other.role == AGENT), None)

    def lineage(self, span: Span) -> tuple[Lineage, list[Span]]:
        """As far as it is known. If an ancestor is still to come, also the spans below that, the highest first."""
        path = [span]
        while path[-1].lineage is None and len(path) < _MOST_STEPS and (parent := self.parent(path[-1])):
            path.append(parent)
        top = path[-1]
        # A parent in another process may report elsewhere, or nowhere.
        is_whole = bool(top.lineage or not top.parent_id or top.facts.remote_parent or len(path) == _MOST_STEPS)
        lineage = Lineage(**path.pop().lineage) if top.lineage else Lineage()
        for step in reversed(path):
            lineage = lineage.down_to(step)
            if is_whole and step.role:
                # Kept, so that a chain that nests ever deeper is not walked again.
                step.lineage = vars(lineage)
                self.learnt.append(step)
        return lineage, [] if is_whole else path[::-1]
