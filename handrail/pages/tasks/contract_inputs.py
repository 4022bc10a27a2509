"""The inputs that a route's contracts add to the form that starts a task."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from decisions.contracts import contracts_for
from decisions.models import DecisionStatus
from decisions.proposals import proposals
from handoffs.contracts.spec import Contract, FieldSpec
from handoffs.contracts.values import in_words
from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.models import Project
from handoffs.parsing.documents import DOCUMENT
from handoffs.parsing.json_text import parse_json
from handoffs.parsing.scalars import fold_key
from handoffs.text import shorten

# The form has its own inputs for these, or sets them itself.
_BUILT_IN = ("kind", "task_ref", "from", "to", "observed", "goal", "allowed_next_action")
_BUILT_IN_LISTS = ("constraints", "acceptance", "sources")
_JSON_TYPES = ("number", "integer", "boolean", "object")


@dataclass(frozen=True)
class Input:
    place: Literal["field", "artifact", "quality"]  # the part of the document that its value goes into
    key: str
    hint: str
    required: bool = True
    schema: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, str] | None = None  # each value that can be chosen, with its label

    @property
    def name(self) -> str:
        return f"{self.place}-{self.key}"

    @property
    def label(self) -> str:
        return self.key if self.place == "artifact" else self.key[:1].upper() + self.key[1:].replace("_", " ")

    @property
    def is_long(self) -> bool:
        return self.place == "artifact" or self.schema.get("type") in ("array", "object")

    @property
    def needs_path(self) -> bool:
        """Whether the contract gives only a pattern for this artifact's name, so that the person must name it."""
        return self.place == "artifact" and any(sign in self.key for sign in "*?[")


def inputs_for(project: Project, *, sender: str, receiver: str) -> list[Input]:
    versions = contracts_for(project, Document.model_validate({"from": sender, "to": receiver})) if receiver else []
    found: dict[str, Input] = {}
    for each in (each for version in versions for each in _inputs_of(version.contract, project)):
        # Two contracts may ask for the same field. It is then required if either of them says so.
        if fold_key(each.name) not in found or (each.required and not found[fold_key(each.name)].required):
            found[fold_key(each.name)] = each
    return list(found.values())


def _inputs_of(contract: Contract, project: Project) -> Iterator[Input]:
    for name, spec in contract.fields.items():
        if DOCUMENT.names.get(fold_key(name)) not in (*_BUILT_IN, *_BUILT_IN_LISTS):
            schema = spec.json_schema or {}
            yield Input("field", name, _hint(spec), spec.required, schema, _options(spec, project))
    for path in contract.required_artifacts:
        yield Input("artifact", path, "Paste the text of this file.")
    for name, least in contract.thresholds.items():
        yield Input("quality", name, f"A score of {least:g} or more.", schema={"type": "number"})


def _hint(spec: FieldSpec) -> str:
    schema = spec.json_schema or {}
    shapes = {"array": "One on each line.", "object": "As JSON.", "number": "A number.", "integer": "A whole number."}
    shape = "A date, as YYYY-MM-DD." if schema.get("format") == "date" else shapes.get(str(schema.get("type")), "")
    if spec.type == "decision":
        shape = "One of the project’s decisions."
    return " ".join(filter(None, (spec.description and f"{spec.description.rstrip('.')}.", shape)))


def _options(spec: FieldSpec, project: Project) -> dict[str, str] | None:
    schema = spec.json_schema or {}
    if spec.type == "decision":
        decided = proposals.in_scope(project, None).filter(status=DecisionStatus.APPROVED)
        return {each.ref: f"{each.ref}: {shorten(each.wording, 90)}" for each in decided}
    if "enum" in schema:
        return {in_words(value): in_words(value) for value in schema["enum"]}
    return {"true": "Yes", "false": "No"} if schema.get("type") == "boolean" else None


def document_values(inputs: list[Input], typed: Mapping[str, str]) -> dict[str, Any]:
    """Return what was typed into these inputs, as keys of a handoff document."""
    values: dict[str, Any] = {}
    for each in inputs:
        if not (text := typed.get(each.name, "")).strip():
            continue
        if each.place == "artifact":
            path = typed.get(f"path-{each.key}", "").strip() or each.key
            values.setdefault("artifacts", []).append({"path": path, "content": text})
        elif each.place == "quality":
            values.setdefault("quality", {})[each.key] = _value(text.strip(), each.schema)
        else:
            values[each.key] = _value(text.strip(), each.schema)
    return values


def _value(text: str, schema: Mapping[str, Any]) -> Any:
    """Convert text to the type that the schema asks for. Text that does not fit stays text, for the check to report."""
    if schema.get("type") == "array":
        items = schema["items"] if isinstance(schema.get("items"), dict) else {}
        return [_value(line.strip(), items) for line in text.splitlines() if line.strip()]
    if schema.get("type") in _JSON_TYPES:
        with suppress(Unreadable):
            return parse_json(text)
    return next((value for value in schema.get("enum", ()) if in_words(value) == text), text)
