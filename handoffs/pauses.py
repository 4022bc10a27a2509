"""A pause, and what it covers. A project keeps its standing pauses on its own row, which every write reads anyway."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any

from handoffs.errors import Conflict
from handoffs.text import fold


@dataclass(frozen=True)
class Pause:
    """It covers what matches all of `agent`, `tool` and `task`. With none of them, it covers the whole project."""

    id: str
    agent: str
    tool: str
    task: str
    reason: str
    actor: dict[str, Any]
    at: str

    def covers(self, *, task: str, agents: Iterable[str], tool: str = "") -> bool:
        return (
            (not self.task or fold(self.task) == fold(task))
            and (not self.tool or matches(self.tool, tool))
            and (not self.agent or any(matches(self.agent, agent) for agent in agents))
        )

    @property
    def scope(self) -> str:
        return scope_in_words(self.agent, self.tool, self.task)

    @property
    def message(self) -> str:
        return f"{self.actor['name']} paused {self.scope}" + (f": {self.reason}" if self.reason else ".")

    def refusal(self, consequence: str) -> Conflict:
        return Conflict("paused", f"{consequence} {self.message}", pause=self.id)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def matches(pattern: str, name: str) -> bool:
    """Match a name as a policy does. A name such as `worker[1]`, which reads as a pattern, also matches itself."""
    return bool(name) and (fold(pattern) == fold(name) or fnmatchcase(fold(name), fold(pattern)))


def scope_in_words(agent: str, tool: str, task: str) -> str:
    """Complete "… paused …"."""
    parts = [f"the tool {tool}"] if tool else []
    if agent:
        parts.append(f"{'for ' * bool(parts)}the agent {agent}")
    if task:
        parts.append(f"{'on ' * bool(parts)}the task {task}")
    return " ".join(parts) or "the whole project"
