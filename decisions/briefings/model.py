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
    CLAIMED = 7  # a note's decisions and constraints, which no person has reviewed
    PROHIBITED = 8  # what an agent says must not be done
    DECIDED = 9  # people's decisions
    KEPT = 10  # never trimmed


# The sections in the order in which they are shown, each with its priority.
SECTIONS = {
    "pauses": Priority.KEPT,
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
    "decisions": Priority.DECIDED,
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
_OF_A_PROJECT = ("pauses", "rules", "tasks", "decisions", "proposals")


@dataclass(frozen=True)
class Item:
    section: str
    text: str
    by: str = ""
    at: datetime | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    priority: Priority | None = None  # in place of its section's
    name: str = ""  # what to call it if it is left out

    @property
    def worth(self) -> Priority:
        return Priority.DETAIL if self.facts.get("result") == "passed" else self.priority or SECTIONS[self.section]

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
    left_out_includes: list[str] = field(default_factory=list)  # the most important of what was left out, in words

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
            if values or name != "pauses":
                data[name] = next(iter(values), None) if name in _SINGLE else values
        includes = {"left_out_includes": self.left_out_includes} if self.left_out_includes else {}
        return data | {"left_out": dict(self.left_out), **includes, "over_budget": self.over_budget}
