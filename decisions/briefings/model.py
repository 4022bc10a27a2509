"""The data classes of a briefing, and the order and priority of its sections."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any

MOST = 200  # the most rows of one kind that are read


class Priority(IntEnum):
    """An item's priority. When space runs out, the lowest is dropped first."""

    DETAIL = 1
    CONTEXT = 2
    OPEN = 3  # what is unchecked, failed or unanswered
    HANDED_OVER = 4
    PEOPLE = 5
    BRIEF = 6
    KEPT = 7  # never trimmed


# The sections in the order in which they are shown, each with its priority.
SECTIONS = {
    "rules": Priority.KEPT,
    "left_off": Priority.HANDED_OVER,
    "goal": Priority.BRIEF,
    "plan": Priority.CONTEXT,
    "tasks": Priority.OPEN,
    "allowed_next_action": Priority.KEPT,
    "delegations": Priority.HANDED_OVER,
    "acceptance": Priority.BRIEF,
    "expected_outputs": Priority.HANDED_OVER,
    "probes": Priority.HANDED_OVER,
    "handed_over": Priority.HANDED_OVER,
    "constraints": Priority.KEPT,
    "decisions": Priority.PEOPLE,
    "answers": Priority.PEOPLE,
    "rejections": Priority.PEOPLE,
    "comments": Priority.PEOPLE,
    "revocations": Priority.PEOPLE,
    "reports": Priority.CONTEXT,
    "completed": Priority.DETAIL,
    "attempted": Priority.CONTEXT,
    "planned": Priority.CONTEXT,
    "awaiting_approval": Priority.OPEN,
    "checks": Priority.OPEN,
    "operations": Priority.PEOPLE,
    "open_questions": Priority.OPEN,
    "proposals": Priority.CONTEXT,
}
_PLAIN = ("goal", "allowed_next_action", "acceptance", "plan", "expected_outputs")
_SINGLE = ("goal", "allowed_next_action", "left_off")
_OF_A_PROJECT = ("rules", "tasks", "decisions", "proposals")


@dataclass(frozen=True)
class Item:
    section: str
    text: str
    by: str = ""
    at: datetime | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def worth(self) -> Priority:
        return Priority.DETAIL if self.facts.get("result") == "passed" else SECTIONS[self.section]

    def as_json(self) -> Any:
        if self.section in _PLAIN:
            return self.text
        at = self.at.strftime("%Y-%m-%dT%H:%M:%SZ") if self.at else None
        return {"text": self.text, **{k: v for k, v in {**self.facts, "by": self.by, "at": at}.items() if v}}


@dataclass(frozen=True)
class Briefing:
    header: dict[str, Any]  # the project and, for a task, its ref, state, owner and phase
    items: list[Item]
    left_out: Counter[str] = field(default_factory=Counter)  # by section
    over_budget: bool = False

    @property
    def is_for_task(self) -> bool:
        return "task_ref" in self.header

    def sections(self) -> dict[str, list[Item]]:
        names = [name for name in SECTIONS if name != "tasks"] if self.is_for_task else _OF_A_PROJECT
        found: dict[str, list[Item]] = {name: [] for name in names}
        for item in self.items:
            found[item.section].append(item)
        return found

    def as_json(self) -> dict[str, Any]:
        data = dict(self.header)
        for name, items in self.sections().items():
            values = [item.as_json() for item in items]
            data[name] = next(iter(values), None) if name in _SINGLE else values
        return data | {"left_out": dict(self.left_out), "over_budget": self.over_budget}
