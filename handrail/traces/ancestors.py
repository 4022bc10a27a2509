"""Walking from a stored span to its ancestors."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from handrail.traces.models import Span
from handrail.traces.spans.facts import AGENT, TOOL

# A handoff's task cannot be changed later, so it waits for the ancestor spans that may name the task. The wait is
# usually short, so that a run appears while it is in progress. It is longer where ancestors are known to name tasks.
PATIENCE = timedelta(seconds=10)
MORE_PATIENCE = timedelta(minutes=15)
# This limit ends a walk through spans that claim to be each other's parents.
_MOST_STEPS = 500


class Wait(Exception):
    """Raised when a span cannot be interpreted until the span `waits_for` arrives, or until the time `until`."""

    def __init__(self, waits_for: str, until: datetime | None = None) -> None:
        self.waits_for, self.until = waits_for, until


@dataclass(frozen=True)
class Lineage:
    """What a span and its ancestors say about which task it belongs to."""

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


class SpanTree:
    """Looks up a project's spans and their ancestors, with a cache so that one transaction reads each at most once."""

    def __init__(self, project_id: int, known: list[Span]) -> None:
        self.project_id = project_id
        self.learnt: list[Span] = []  # spans with a newly computed lineage, which the caller must save
        self._spans: dict[tuple[str, str], Span | None] = {(span.trace_id, span.span_id): span for span in known}

    def beside(self, span: Span) -> QuerySet[Span]:
        return Span.objects.filter(project_id=self.project_id, trace_id=span.trace_id)

    def parent(self, span: Span) -> Span | None:
        key = (span.trace_id, span.parent_id)
        if span.parent_id and key not in self._spans:
            self._spans[key] = next(iter(self.beside(span).filter(span_id=span.parent_id)), None)
        return self._spans.get(key)

    def above(self, span: Span) -> Iterator[Span]:
        """Yield the span's ancestors that have a role, nearest first. Raise `Wait` at one that has not arrived."""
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
        """Return the span's lineage as far as it is known, and a list of spans.

        If an ancestor has not arrived, the list has the spans below it, highest first. Otherwise it is empty.
        """
        path = [span]
        while path[-1].lineage is None and len(path) < _MOST_STEPS and (parent := self.parent(path[-1])):
            path.append(parent)
        top = path[-1]
        # Don't wait for a parent in another process, which may export its spans elsewhere or not at all.
        is_whole = bool(top.lineage or not top.parent_id or top.facts.remote_parent or len(path) == _MOST_STEPS)
        lineage = Lineage(**path.pop().lineage) if top.lineage else Lineage()
        for step in reversed(path):
            lineage = lineage.down_to(step)
            if is_whole and step.role:
                # Store the lineage, so that a chain that keeps nesting deeper is not walked again.
                step.lineage = vars(lineage)
                self.learnt.append(step)
        return lineage, [] if is_whole else path[::-1]
