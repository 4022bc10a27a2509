"""A tool's schema drops, defaults, coerces and transforms what a model wrote. Reviewers see and edit the outcome."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handrail_client.edits import restored
from handrail_client.records import Json
from handrail_client.values import as_json, digest

# Turns what a model wrote into the values that the tool would receive. It raises if the tool would refuse them.
Parse = Callable[[Json], Json]
# With any of these keywords, a JSON Schema may allow names that are not among its `properties`.
_MORE_NAMES = ("additionalProperties", "patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref")


@dataclass(frozen=True)
class Approved:
    values: Json
    # An input that the schema turns into `values`. It is None if the schema would transform a reviewer's edit.
    tool_input: Json | None


def shown(values: Json, written: Json) -> Json:
    """The arguments for the card. A value that has no JSON form is shown as it was written."""
    found = {}
    for name, value in values.items():
        try:
            found[name] = as_json(value)
        except (TypeError, ValueError):
            if name in written:
                found[name] = as_json(written[name])
    return found


def as_approved(parse: Parse, written: Json, approved: Any) -> Approved:
    """What the tool must receive so that exactly the `approved` arguments run. Raises if it cannot take them."""
    # Parsed afresh, so that a default that differs each time, such as a new id, is taken from the card like an edit.
    before = shown(parse(written), written)
    approved = restored(before, approved)
    edits = {name: value for name, value in approved.items() if name not in before or _differ(before[name], value)}
    tool_input = {name: value for name, value in written.items() if name in approved or name not in before} | edits
    values = parse(tool_input)
    _refuse_unknown(approved, values)
    after = shown(values, tool_input)
    transformed = [name for name in approved if not _says(after[name], approved[name])]
    for name in transformed:
        if name not in written and not _differ(after[name], before.get(name)):
            raise TypeError(f"its schema ignores an edit of {name}")
        values = values | {name: _as_written(values[name], approved[name])}
    return Approved(values, None if transformed else tool_input)


def as_parsed(parse: Parse, approved: Any) -> Approved:
    """Like `as_approved`, for a card that shows a tool's input before its schema, as those of release 0.1.0 do."""
    tool_input = restored({}, approved)
    values = parse(tool_input)
    _refuse_unknown(tool_input, values)
    return Approved(values, tool_input)


def json_schema_parser(schema: Mapping[str, Any]) -> Parse:
    """For a tool that has only a JSON Schema, such as an MCP server's.

    Most such tools ignore a name that they do not declare, and fill in their own defaults. Doing both here means that
    the card shows neither more nor less than the tool acts on.
    """
    properties = schema.get("properties") or {}
    declared = {name: part for name, part in properties.items() if isinstance(part, dict)}
    defaults = {name: part["default"] for name, part in declared.items() if part.get("default") is not None}
    is_closed = bool(properties) and not any(keyword in schema for keyword in _MORE_NAMES)

    def parse(written: Json) -> Json:
        kept = {name: value for name, value in written.items() if name in properties or not is_closed}
        if problems := schema_problems(schema, kept):
            raise ValueError(problems)
        return kept | {name: value for name, value in defaults.items() if name not in kept}

    return parse


def schema_problems(schema: Mapping[str, Any], arguments: Json) -> str:
    # Imported here because they are slow to load, and most tools are checked by their own parser.
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = validators.validator_for(schema, default=Draft202012Validator)
    # A broken schema is not the model's fault, so its calls go to a person unchecked.
    with suppress(SchemaError, Unresolvable):
        kind.check_schema(dict(schema))
        # With an empty registry, a `$ref` is never fetched from the network.
        errors = kind(schema, registry=Registry()).iter_errors(arguments)
        return "; ".join(f"{error.json_path}: {error.message}" for error in errors)
    return ""


def _refuse_unknown(approved: Json, values: Json) -> None:
    if unknown := approved.keys() - values.keys():
        raise TypeError(f"it takes no {', '.join(sorted(unknown))}")


def _differ(one: Any, other: Any) -> bool:
    return digest(one) != digest(other)


def _says(parsed: Any, written: Any) -> bool:
    """Whether a schema has kept what was written. Reading "50" as 50 keeps it."""
    return bool(parsed == written or str(parsed) == str(written))


def _as_written(value: Any, written: Any) -> Any:
    """Undo what a schema's transforms did to an edit, and keep the types that it made."""
    if _says(plain := as_json(value), written):
        return value
    if hasattr(value, "model_copy"):
        parts = {"root": written} if value.__pydantic_root_model__ else written
        return value.model_copy(update={name: _as_written(getattr(value, name), parts[name]) for name in parts})
    if isinstance(value, list | tuple) and isinstance(written, list):
        return type(value)(_as_written(*pair) for pair in zip(value, written, strict=True))
    if isinstance(value, dict) and isinstance(written, dict):
        return {name: _as_written(value[name], part) for name, part in written.items()}
    if type(plain) is not type(written) and (type(plain), type(written)) != (float, int):
        raise TypeError(f"its schema turns {written!r} into {plain!r}")
    return restored({"value": value}, {"value": written})["value"]
