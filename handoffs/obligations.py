"""What was derived from a handoff and its contracts when it arrived. It is stored because contracts change later."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Integrity = Literal["matches", "wrong", "not_checked"]


class Probe(BaseModel):
    question: str
    value: Any


class NamedFile(BaseModel):
    """An uploaded file that an artifact names. With its checksum here, a card's digest covers its bytes."""

    id: str
    name: str
    type: str
    size: int
    sha256: str
    width: int = 0  # 0 unless it is an image
    height: int = 0
    sent_sha256: str = ""  # if it was masked: its SHA-256 before that, where an artifact gives it correctly


class Obligations(BaseModel):
    contracts: dict[str, int] = Field(default_factory=dict)  # the version of each contract that applied
    found_in: dict[str, str] = Field(default_factory=dict)  # for each contract field, the part that held its value
    constraints: list[str] = Field(default_factory=list)  # the handoff's own, and contract fields as `name: value`
    cites: list[str] = Field(default_factory=list)
    expected_outputs: list[str] = Field(default_factory=list)
    probes: dict[str, Probe] = Field(default_factory=dict)
    needs_readback: bool = False
    checksum: Integrity = "not_checked"
    hashes: list[Integrity] = Field(default_factory=list)  # one for each artifact
    files: dict[str, NamedFile] = Field(default_factory=dict)  # by ref
    answers: list[str] = Field(default_factory=list)  # the earlier questions that it answers

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
