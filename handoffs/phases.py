"""A list of phases, as plain values."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from handoffs.text import fold


@dataclass(frozen=True)
class Phase:
    name: str
    acceptance: list[str] = field(default_factory=list)
    approvers: list[str] = field(default_factory=list)  # each of these people must sign
    approvals: int = 1  # the total number of approvals needed

    @property
    def needs(self) -> int:
        return max(self.approvals, len(self.approvers))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def position(phases: Sequence[Phase], name: str) -> int | None:
    for index, phase in enumerate(phases):
        if fold(phase.name) == fold(name):
            return index
    return None
