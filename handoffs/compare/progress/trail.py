"""A task's trail: its latest steps and tool calls. It is stored with the task, so it costs no query."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from handoffs.compare.progress import gains, rounds
from handoffs.compare.progress.calls import Call, read_call
from handoffs.compare.progress.steps import Gain, Reading, Step
from handoffs.document import Document, Kind

STEPS = 16
CALLS = 16
# Steps and calls are stored as rows, for speed. Raise this when their fields change, and older trails start again.
_FORMAT = 1


@dataclass
class Trail:
    steps: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    has_new_turn: bool = False  # the user has spoken since the latest step

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Trail":
        if data.get("format") != _FORMAT:
            return cls()
        return cls([Step(*row) for row in data["steps"]], [Call(*row) for row in data["calls"]], data["has_new_turn"])

    def as_json(self) -> dict[str, Any]:
        steps = [list(vars(step).values()) for step in self.steps[-STEPS:]]
        calls = [list(vars(call).values()) for call in self.calls[-CALLS:]]
        return {"format": _FORMAT, "steps": steps, "calls": calls, "has_new_turn": self.has_new_turn}

    def add_step(self, reading: Reading, number: int, sender: str, receiver: str) -> Step:
        step = reading.as_step(number, sender, receiver)
        gains.judge(step, reading.claims, self.steps)
        if step.kind == Kind.NOTE and step.gain != Gain.CLEAR:
            return step
        step.is_open = step.is_open and not reading.has_ended
        step.opens_turn, self.has_new_turn = self.has_new_turn, False
        rounds.count(step, self.steps)
        step.gain, step.tone, step.ask_tone = map(int, (step.gain, step.tone, step.ask_tone))  # Enums store slowly.
        self.steps.append(step)
        if step.gain == Gain.CLEAR:
            self.calls = []
        return step

    def add_call(self, document: Document, number: int, sender: str, at: float) -> Call:
        call = read_call(document, number, sender, at, self.calls)
        self.calls.append(call)
        if call.is_new and self.steps:
            self.steps[-1].is_followed_by_work = True
        return call

    def start_turn(self) -> None:
        self.calls, self.has_new_turn = [], True

    def forget(self, numbers: Collection[int]) -> None:
        """Take out handoffs that were superseded or withdrawn, and open again the requests that they replied to."""
        self.calls = [call for call in self.calls if call.number not in numbers]
        for gone in [step for step in self.steps if step.number in numbers]:
            place = self.steps.index(gone)
            del self.steps[place]
            for step in self.steps[:place]:
                step.is_open = step.is_open or step.number == gone.replies_to
            if gone.opens_turn and place < len(self.steps):
                self.steps[place].opens_turn = True
            elif gone.opens_turn:
                self.has_new_turn = True
