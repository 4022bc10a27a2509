"""A task's trail: its latest steps and tool calls. It is stored with the task, so it costs no query."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from handoffs.compare.progress import gains, rounds
from handoffs.compare.progress.calls import Call, read_call
from handoffs.compare.progress.steps import Gain, Step, claims_of, read_step
from handoffs.document import Document, Kind

STEPS = 24
CALLS = 16
_DEFAULTS = {each.name: each.default for each in fields(Step)}


@dataclass
class Trail:
    steps: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    has_new_turn: bool = False  # the user has spoken since the latest step

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Trail":
        steps, calls = data.get("steps", ()), data.get("calls", ())
        return cls([Step(**each) for each in steps], [Call(**each) for each in calls], data.get("has_new_turn", False))

    def as_json(self) -> dict[str, Any]:
        steps = [
            {name: value for name, value in vars(step).items() if value != _DEFAULTS[name]}
            for step in self.steps[-STEPS:]
        ]
        return {"steps": steps, "calls": list(map(vars, self.calls[-CALLS:])), "has_new_turn": self.has_new_turn}

    def add_step(self, document: Document, number: int, sender: str, receiver: str) -> Step:
        claims = claims_of(document)
        step = read_step(document, claims, number, sender, receiver)
        gains.judge(step, claims, self.steps)
        if step.kind == Kind.NOTE and step.gain != Gain.CLEAR:
            return step
        # A trace reports a delegation and its return in one handoff.
        step.is_open = step.is_open and not document.run.fields.keys() & {"returned_at", "failed_at"}
        step.opens_turn, self.has_new_turn = self.has_new_turn, False
        rounds.count(step, self.steps)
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
