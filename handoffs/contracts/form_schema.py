"""A contract as JSON Schema for a model to fill in."""

from typing import Any

from handoffs.contracts.schemas import without_dialect
from handoffs.contracts.spec import Contract, FieldSpec
from handoffs.document import Document, Kind
from handoffs.parsing.documents import DOCUMENT
from handoffs.parsing.scalars import fold_key

_ESSENTIAL = {Kind.TRANSFER: "allowed_next_action", Kind.DELEGATION: "allowed_next_action", Kind.ACTION: "tool"}


def json_schema(contract: Contract) -> dict[str, Any]:
    own = Document.model_json_schema()
    essential = _ESSENTIAL.get(contract.applies_to.kind, "summary")
    fields = {essential: FieldSpec(), **contract.fields}
    properties = {name: _property(name, spec, own["properties"]) for name, spec in fields.items() if not spec.within}
    required = [name for name, spec in fields.items() if spec.required and not spec.within]
    if arguments := {name: spec for name, spec in fields.items() if spec.within}:
        inner = {
            "type": "object",
            "properties": {name: _property(name, spec, {}) for name, spec in arguments.items()},
            "required": [name for name, spec in arguments.items() if spec.required],
        }
        properties["arguments"] = {"allOf": [properties["arguments"], inner]} if "arguments" in properties else inner
        required += ["arguments"] if inner["required"] else []
    if contract.required_artifacts:
        wanted = f"Must include: {', '.join(contract.required_artifacts)}"
        properties["artifacts"] = _property("artifacts", FieldSpec(description=wanted), own["properties"])
        required.append("artifacts")
    if contract.thresholds:
        scores = {name: {"type": "number", "minimum": least} for name, least in contract.thresholds.items()}
        properties["quality"] = {"type": "object", "properties": scores, "required": list(scores)}
        required.append("quality")
    used = {name: part for name, part in own["$defs"].items() if f"'#/$defs/{name}'" in repr(properties)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": contract.name,
        "type": "object",
        "properties": properties,
        "required": list(dict.fromkeys(required)),
        **({"$defs": used} if used else {}),
    }


def _property(name: str, spec: FieldSpec, own: dict[str, Any]) -> dict[str, Any]:
    if spec.json_schema is not None:
        schema = without_dialect(spec.json_schema)
        if "$ref" in repr(schema):
            # makes `#` still refer to this subschema
            schema["$id"] = f"urn:handrail:field:{fold_key(name).encode().hex()}"
    elif spec.type == "decision":
        schema = {"type": "string", "description": "The ref of an approved decision, such as D-7"}
    else:
        known = own.get(DOCUMENT.names.get(fold_key(name), ""), {})
        schema = {key: value for key, value in known.items() if key not in ("default", "title")}
    description = ". ".join(filter(None, (spec.description, schema.get("description"))))
    return schema | ({"description": description} if description else {})
