"""A contract as it is stored."""

from fnmatch import fnmatchcase
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from handoffs.document import Document, Kind
from handoffs.text import fold


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)


class FieldSpec(_Part):
    type: Literal["fact", "constraint", "decision"] = "fact"
    required: bool = True
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    description: str = ""
    probe: str = ""
    within: Literal["arguments"] | None = Field(default=None, alias="in")  # if set, the field counts only there


class Route(_Part):
    """Which handoffs a contract applies to. Each list holds names or globs, and an empty list matches anything."""

    senders: list[str] = Field(default=[], alias="from")
    receivers: list[str] = Field(default=[], alias="to")
    tools: list[str] = Field(default=[], alias="tool")
    kind: Kind = Kind.TRANSFER

    def covers(self, document: Document) -> bool:
        pairs = ((self.senders, document.sender), (self.receivers, document.receiver), (self.tools, document.tool))
        return document.kind == self.kind and all(named_by(globs, name) for globs, name in pairs)

    def __str__(self) -> str:
        senders, receivers = (" or ".join(globs) or "any agent" for globs in (self.senders, self.receivers))
        if self.kind in (Kind.ACTION, Kind.NOTE):
            return f"{self.kind}s from {senders}" + (f" that run {' or '.join(self.tools)}" if self.tools else "")
        return f"{self.kind}s from {senders} to {receivers}"


def named_by(globs: list[str], name: str) -> bool:
    return not globs or any(fnmatchcase(fold(name), fold(glob)) for glob in globs)


class Contract(_Part):
    name: str
    description: str = ""
    applies_to: Route = Route()
    fields: dict[str, FieldSpec] = {}
    required_artifacts: list[str] = []
    expected_outputs: list[str] = []
    thresholds: dict[str, float] = {}
    readback: Literal["required", "optional"] = "optional"

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)
