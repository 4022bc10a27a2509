"""The handoff document, as it is stored and returned by the API. `handoffs.parsing` builds one from what is sent."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from handoffs.digests import digest
from handoffs.text import fold, opening


class Kind(StrEnum):
    TRANSFER = "transfer"
    DELEGATION = "delegation"
    RETURN = "return"
    ACTION = "action"
    NOTE = "note"


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    fields: dict[str, Any] = Field(default_factory=dict, description="Every key that has no place of its own")


class Check(Part):
    claim: str
    result: Literal["passed", "failed", "not_performed"]
    detail: str = ""
    source: str = ""
    version: str = ""
    checked_at: str = ""


class Question(Part):
    question: str
    resolver: str = ""


class Source(Part):
    ref: str
    version: str = ""
    proves: str = ""
    access: Literal["ok", "denied", "missing", "unchecked"]

    @property
    def is_unreachable(self) -> bool:
        return self.access in ("denied", "missing")


class Artifact(Part):
    path: str
    type: str = ""
    summary: str = ""
    sha256: str = ""
    content: str = ""
    url: str = ""
    file: str = Field(default="", description="The `ref` that `POST /files` gave")


class Observation(Part):
    finding: str
    confidence: float | None = None


class Turn(Part):
    """One message or tool result from the conversation before a request."""

    role: str = ""  # usually user, assistant or tool
    name: str = ""
    text: str


class Run(Part):
    id: str = ""
    framework: str = ""
    thread_id: str = ""
    turn_id: str = ""
    trace_id: str = ""
    url: str = ""
    context: list[Turn] = Field(default_factory=list)


NO_RUN = Run()


class Document(Part):
    """One handoff. Input may use any letter case and the documented aliases."""

    kind: Kind = Kind.TRANSFER
    task_ref: str = ""
    sender: str = Field(default="", alias="from")
    receiver: str = Field(default="", alias="to")
    goal: str = ""
    reason: str = ""
    summary: str = ""
    phase: str = ""
    allowed_next_action: str = ""
    acceptance: list[str] = Field(default_factory=list)
    return_when: str = ""
    tool: str = ""
    arguments: Any = None
    operation_key: str = ""
    constraints: list[str] = Field(default_factory=list)
    decisions: list[str] = Field(default_factory=list)
    completed: list[str] = Field(default_factory=list)
    attempted: list[str] = Field(default_factory=list)
    planned: list[str] = Field(default_factory=list)
    awaiting_approval: list[str] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)
    open_questions: list[Question] = Field(default_factory=list)
    sources: list[Source] = Field(default_factory=list)
    artifacts: list[Artifact] = Field(default_factory=list)
    observations: list[Observation] = Field(default_factory=list)
    quality: dict[str, Any] = Field(default_factory=dict)
    state: dict[str, Any] = Field(default_factory=dict)
    checksum: str = ""
    previous: str = ""
    run: Run = Field(default_factory=lambda: NO_RUN)
    observed: bool = False
    occurred_at: str = ""
    text: str = Field(default="", description="A Markdown note, whole")
    # The RFC 8785 digest of `artifacts` as they were sent, to compare with `checksum`. It is not stored.
    sent_artifacts_digest: SkipJsonSchema[str] = Field(default="", exclude=True)

    def as_json(self) -> dict[str, Any]:
        """Return the document as JSON, without its empty fields."""
        data = self.model_dump(exclude_defaults=True, exclude={"kind", "fields"})
        return {"kind": self.kind.value, **data, **({"fields": self.fields} if self.fields else {})}

    def fingerprint(self) -> str:
        return fingerprint_of(self.as_json())

    def own_constraints(self, texts: Sequence[str]) -> list[str]:
        """Leave out the constraints that an adapter appended, which it counts in `run.constraints_passed_on`."""
        count = self.run.fields.get("constraints_passed_on")
        passed_on = set(self.constraints[-count:]) if type(count) is int and count > 0 else set()
        return [text for text in texts if text not in passed_on]

    def has_evidence(self) -> bool:
        performed = any(check.result != "not_performed" for check in self.checks)
        return bool(performed or self.sources or self.artifacts or self.completed or self.observations)

    def content(self) -> Iterator[str]:
        """Yield the texts of this handoff, the most informative first.

        The goal, acceptance checks and constraints are left out, because a healthy task repeats them every time.
        """
        yield from filter(None, (self.allowed_next_action, self.summary, self.reason))
        yield from (item.question for item in self.open_questions)
        yield from (item.finding for item in self.observations)
        yield from (*self.completed, *self.attempted, *self.planned, *self.awaiting_approval)
        yield from (f"{item.claim} {item.result}" for item in self.checks)
        yield from (f"{item.path} {item.sha256 or item.file} {item.summary}".strip() for item in self.artifacts)
        yield from (item.ref for item in self.sources)
        for values in (self.state, self.quality, self.fields):
            yield from (f"{name}: {value}" for name, value in values.items() if not is_blank(value))

    def headline(self) -> str:
        """One line for lists and timelines."""
        if self.kind == Kind.ACTION:
            text = self.allowed_next_action or self.summary or self.tool
        else:
            reports = self.kind in (Kind.RETURN, Kind.NOTE)
            text = self.summary if reports and self.summary else next(self.content(), self.goal)
            if self.text and self.decisions and not (self.summary or self.planned or self.completed):
                text = self.decisions[0]  # as in a decision record
            text = re.sub(r"^#{1,6} +", "", text) if reports else text  # a report in Markdown may open with a heading
        return opening(text, 240)


def fingerprint_of(stored: dict[str, Any]) -> str:
    """Return a digest that is the same when a request is sent twice. It leaves out the task, run ids and times."""
    data = {name: value for name, value in stored.items() if name not in ("task_ref", "run", "occurred_at")}
    if "checks" in data:
        data["checks"] = [{name: check[name] for name in check if name != "checked_at"} for check in data["checks"]]
    return digest(data | {"from": fold(stored.get("from", "")), "to": fold(stored.get("to", ""))})


def is_blank(value: Any) -> bool:
    """Null, blank and empty count as missing; zero and false do not."""
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
