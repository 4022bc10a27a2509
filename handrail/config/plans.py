"""A plan: the changes that applying a document would make, and what its author should know first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any, Literal

from typing_extensions import TypedDict

from handoffs.errors import Problem

Action = Literal["add", "change", "remove"]


class ConfigChange(TypedDict):
    section: str
    name: str
    action: Action
    summary: str
    diff: str


class SecretToEnter(TypedDict):
    section: str
    name: str
    secret: Literal["address", "signing_secret"]
    variable: str | None
    message: str


@dataclass
class Plan:
    changes: list[ConfigChange] = field(default_factory=list)
    steps: list[Callable[[], object]] = field(default_factory=list)  # the writes that make the changes, in order
    warnings: list[Problem] = field(default_factory=list)
    to_enter: list[SecretToEnter] = field(default_factory=list)

    def note(self, section: str, name: str, action: Action, summary: str, before: str = "", after: str = "") -> None:
        """Describe one change. `before` and `after` are YAML texts."""
        lines = list(unified_diff(before.splitlines(), after.splitlines(), n=2, lineterm=""))
        lines = lines[2:] if action == "change" else lines[3:]  # A whole text needs no line numbers either.
        diff = "".join(f"{line}\n" for line in lines)
        self.changes.append({"section": section, "name": name, "action": action, "summary": summary, "diff": diff})

    def as_json(self) -> dict[str, Any]:
        warnings = [warning.as_json() for warning in self.warnings]
        return {"changes": self.changes, "warnings": warnings, "to_enter": self.to_enter}
