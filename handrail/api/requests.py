"""The bodies and parameters of requests."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from ninja import Schema
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from decisions.reviews.verdicts import VerdictInput
from handoffs.actors import Actor
from handoffs.credentials import remove_credentials
from handoffs.document import Source
from handoffs.errors import NotFound
from handoffs.parsing import scalars
from handoffs.parsing.documents import SOURCE
from handoffs.parsing.shapes import list_of, statement
from handoffs.parsing.values import plain
from handoffs.phases import Phase


def as_id(text: str, what: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise missing(what) from None


def missing(what: str) -> NotFound:
    return NotFound(f"There is no {what} with this id in this project.")


def acting_as(actor: Actor, agent: str) -> Actor:
    """If the key may speak for any agent, return an actor named `agent`. The actor still carries the key's id."""
    name = actor.speaking_as(agent)
    return replace(actor, name=name) if agent and actor.speaks_for_any else actor


def moment_in(text: str, place: str) -> datetime | None:
    found = scalars.moment(text, place)
    return datetime.fromisoformat(found) if found else None


def _read_by(reader: scalars.Reader) -> BeforeValidator:
    def read(value: Any, info: ValidationInfo) -> Any:
        return remove_credentials(reader(value, info.field_name or ""))[0]

    return BeforeValidator(read)


Text = Annotated[str, _read_by(scalars.text)]
Name = Annotated[str, _read_by(scalars.name)]
TaskRef = Annotated[str, _read_by(scalars.task_ref)]
Texts = Annotated[list[str], _read_by(list_of(statement))]
Json = Annotated[Any, BeforeValidator(plain)]


class Body(BaseModel):
    """Base class of request bodies.

    Unknown keys are refused: a misspelt `edit` must not approve the unedited request.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True)


class Reason(Body):
    reason: Text = ""


class Erasure(Reason):
    confirm: Text = Field(default="", description="The task's ref, once more")


class Edit(Body):
    allowed_next_action: Text = ""
    arguments: Json = None


class LineComment(Body):
    artifact: (
        Annotated[int, Field(strict=True)]
        | Annotated[str, BeforeValidator(lambda path: scalars.text(path, "artifact"))]
    ) = Field(union_mode="left_to_right", description="The artifact's `path`, or its index if two share a path")
    line: int = Field(strict=True, description="A line of the artifact's `content`, counted from 1")
    text: Text


# `decisions.standing.terms` reads it, so that its mistakes are worded as those of a policy are.
_STANDING = {
    "type": ["object", "null"],
    "description": "With `approve`: also approve later requests that match `when`, for a limited time",
    "required": ["when"],
    "properties": {
        "when": {"type": "object", "description": "As in a policy rule"},
        "for": {"type": "string", "description": "Such as `1h`; at most `7d`. With `uses` or `task`, `24h` by default"},
        "uses": {"type": "integer", "minimum": 1, "description": "How many later requests it may approve"},
        "task": {"type": ["boolean", "string"], "description": "`true` for this review's task, or a task's ref"},
    },
}


class NewVerdict(Reason):
    verdict: Text
    digest: Text = Field(description="The review's digest, as it was when the person read it")
    edit: Edit | None = None
    comments: list[LineComment] = Field(default=[], description="The agent gets them in `outcome.comments`")
    option: Text = ""
    link: Text = Field(default="", description="Where the agreement behind a decision can be checked")
    answer: Text = ""
    owner: Name = ""
    decide: bool = Field(default=False, description="An approver makes the answer a decision too")
    standing: Annotated[Any, WithJsonSchema(_STANDING)] = None

    def as_verdict(self) -> VerdictInput:
        edit = self.edit.model_dump(exclude_unset=True) if self.edit else {}
        return VerdictInput(
            **self.model_dump(include=set(NewVerdict.model_fields) - {"edit", "standing"}),
            edit=edit,
            standing=self.standing,
        )


class Assignment(Body):
    person: Name


class NewPhase(Body):
    name: Name
    acceptance: Texts = []
    approvers: Texts = Field(default=[], description="Each of these people must sign")
    approvals: int = Field(default=1, description="How many approvers must sign in all")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    def as_phase(self) -> Phase:
        return Phase(**dict(self))


class TaskFields(Body):
    phases: list[NewPhase] | None = Field(default=None, description="People only")
    goal: Text = ""
    plan: Texts = []
    acceptance: Texts = []
    owner: Name = ""


class NewTask(TaskFields):
    ref: TaskRef = Field(default="", validation_alias=AliasChoices("ref", "task_ref"))


class TaskChange(TaskFields, Reason):
    state: Literal["open", "closed"] | None = None


class Finish(Body):
    summary: Text = ""


class NewProposal(Body):
    text: Text
    task_ref: TaskRef = ""
    rule: bool | None = None
    options: Texts = []
    resolver: Name = ""
    replaces: Name = ""
    agent: Name = Field(default="", description="Who proposes it, for a key that speaks for any agent")


def _sources(value: Any, place: str) -> list[dict[str, Any]]:
    """Read a readback's sources, given as a list (where `access` defaults to ok) or as a `{ref: access}` mapping."""
    if isinstance(value, dict) and "ref" not in value:
        words = {True: "ok", False: "denied"}
        value = [
            {"ref": ref, "access": words[access] if isinstance(access, bool) else access}
            for ref, access in value.items()
        ]
    return list(list_of(replace(SOURCE, defaults={"access": "ok"}))(value, place))


def _answers(value: Any, place: str) -> dict[str, str]:
    scalars.mapping(value, place)
    return {name: scalars.prose(text, f"{place}.{name[:80]}") for name, text in (value or {}).items()}


class NewReadback(Body):
    agent: Name = ""
    goal: Text = ""
    constraint: Annotated[str, _read_by(scalars.prose)] = ""
    first_action: Text = ""
    sources: Annotated[list[Source], _read_by(_sources)] = []
    answers: Annotated[dict[str, str], _read_by(_answers)] = {}


class Version(Schema):
    version: int | None = Field(default=None, ge=1, lt=2**31, description="Default: the latest")


class Waiting(Schema):
    wait: float = Field(default=0, ge=0, allow_inf_nan=False, description="Seconds to wait; more than 60 is 60")


class Paging(Schema):
    cursor: int | None = Field(default=None, ge=0, lt=2**63, description="The `next` of the page before")
    limit: int = Field(default=100, ge=1, le=500)
