"""JSON Schema (2020-12) validation that cannot fetch anything or hang: patterns run on RE2, and work is limited."""

import json
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

from pydantic_core import to_json

from handoffs.digests import digest
from handoffs.parsing.strict import Path, suggestion
from handoffs.parsing.values import Typed, plain
from handoffs.text import shorten

MAX_STEPS = 100_000
MAX_SECONDS = 2.0
_HOLD_A_SCHEMA = ("items", "contains", "additionalProperties", "propertyNames", "if", "then", "else", "not")
_HOLD_A_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLD_NAMED = ("properties", "dependentSchemas", "$defs", "definitions")
_PLAIN = (
    *("type", "enum", "const", "format", "pattern", "required", "dependentRequired", "uniqueItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems"),
    *("maxItems", "minContains", "maxContains", "minProperties", "maxProperties", "$ref", "$comment", "$schema"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
)
_KEYWORDS = (*_HOLD_A_SCHEMA, *_HOLD_A_LIST, *_HOLD_NAMED, *_PLAIN)
# jsonschema matches `patternProperties` with Python's backtracking `re`, and also does so from inside `unevaluated…`.
_UNSUPPORTED = ("patternProperties", "unevaluatedProperties", "unevaluatedItems", "$id", "$anchor", "$dynamicRef")
_FORMATS = ("date", "date-time", "email", "uri", "uuid", "ipv4", "ipv6")


def resolve_scalars(schema: Any) -> Any:
    """Resolve a schema's YAML scalars, but keep `pattern: 123`, and `enum: [1.10]` with `type: string`, as text."""
    if isinstance(schema, list):
        return [resolve_scalars(item) for item in schema]
    if not isinstance(schema, dict):
        return plain(schema)
    result = {str(key): resolve_scalars(item) for key, item in schema.items()}
    for key in ("pattern", "required", *(("enum", "const") if result.get("type") == "string" else ())):
        if isinstance(value := schema.get(key), Typed) and key != "required":
            result[key] = str(value)
        elif isinstance(value, list):
            result[key] = [str(item) if isinstance(item, Typed) else plain(item) for item in value]
    return result


def mistakes_in(schema: Any) -> list[tuple[Path, str]]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if not isinstance(schema, dict):
        return [((), "must be a JSON Schema, such as {type: string}.")]
    parts = dict(_parts(schema, ()))
    found = [mistake for path, part in parts.items() for mistake in _mistakes_here(part, path, parts)]
    for error in Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema):
        cause = best_match([error])
        found.append((tuple(cause.absolute_path), f"is not valid JSON Schema: {shorten(cause.message, 200)}."))
    if not found and _refers_to_itself(parts):
        found.append(((), "refers to itself without end."))
    return list(dict.fromkeys(found))


def _parts(schema: Any, path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    if not isinstance(schema, dict):
        return
    yield path, schema
    for key, value in schema.items():
        if key in _HOLD_A_SCHEMA:
            yield from _parts(value, (*path, key))
        elif (key in _HOLD_A_LIST and isinstance(value, list)) or (key in _HOLD_NAMED and isinstance(value, dict)):
            for name, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _parts(item, (*path, key, name))


def _mistakes_here(part: dict[str, Any], path: Path, parts: dict[Path, Any]) -> Iterator[tuple[Path, str]]:
    for key, value in part.items():
        place = (*path, key)
        if key in _UNSUPPORTED or (key == "$schema" and (path or "2020-12" not in str(value))):
            yield place, "is not supported in a contract. Leave it out; schemas are read as draft 2020-12."
        elif key not in _KEYWORDS and not key.startswith("x-"):
            yield place, f"is not a JSON Schema keyword. {suggestion(key, _KEYWORDS)}"
        elif key == "$ref" and _target(value) not in parts:
            yield place, "must be `#` or `#/$defs/NAME` of this schema. Nothing is ever fetched."
        elif key == "format" and value not in _FORMATS:
            yield place, f"cannot be checked. {suggestion(str(value), _FORMATS)}"
        elif key == "pattern" and isinstance(value, str) and _compiled(value) is None:
            yield place, "is not a pattern that RE2 can run. Lookarounds and backreferences are not supported."


def _target(ref: Any) -> Path | None:
    steps = str(ref).split("/")
    is_plain = steps[0] == "#" and not set("%~") & set(str(ref))
    return tuple(steps[1:]) if is_plain and len(steps) in (1, 3) else None


def _refers_to_itself(parts: dict[Path, Any]) -> bool:
    """Return whether references form a cycle that never descends into the value, and so would never end."""
    from graphlib import CycleError, TopologicalSorter

    graph: TopologicalSorter[Path] = TopologicalSorter()
    for path, part in parts.items():
        if "$ref" in part:
            graph.add(path, _target(part["$ref"]) or ())
        if path[-1:] and path[-1] in ("if", "then", "else", "not") and path[:-1] in parts:
            graph.add(path[:-1], path)
        if path[-2:-1] and path[-2] in ("allOf", "anyOf", "oneOf", "dependentSchemas") and path[:-2] in parts:
            graph.add(path[:-2], path)
    try:
        graph.prepare()
    except CycleError:
        return True
    return False


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return None


class _TooMuchWork(Exception):
    pass


_spend: ContextVar[Callable[[], None]] = ContextVar("spend")


def complaints(schema: dict[str, Any], value: Any, *, quotes: bool = True) -> list[str]:
    """Return the value's schema errors, each worded to end a sentence about it.

    A value that cannot be checked fails. Without `quotes`, an error names only a part of the schema.
    """
    steps, deadline = iter(range(MAX_STEPS)), time.monotonic() + MAX_SECONDS

    def spend() -> None:
        if next(steps, None) is None or time.monotonic() > deadline:
            raise _TooMuchWork

    _spend.set(spend)
    try:
        errors = zip(range(3), _validator_for(to_json(schema)).iter_errors(value), strict=False)
        return [_in_words(error) if quotes else _without_value(error) for _, error in errors]
    except (_TooMuchWork, RecursionError, OverflowError):
        return ["is too large or intricate to check against its schema"]


def _in_words(error: Any) -> str:
    place = "".join(f"[{part!r}]" for part in error.absolute_path)
    message = error.message.replace(repr(error.instance), shorten(repr(error.instance), 60))
    return f"does not fit its schema{f' at {shorten(place)}' if place else ''}: {shorten(message, 300)}"


def _without_value(error: Any) -> str:
    place = ".".join(str(part) for part in error.absolute_schema_path)
    return f"does not fit its schema: {shorten(place)} is {shorten(json.dumps(error.validator_value), 200)}"


@lru_cache(maxsize=256)
def _validator_for(schema: bytes) -> Any:
    return _validator()(json.loads(schema))


@cache
def _validator() -> Callable[[dict[str, Any]], Any]:
    from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
    from referencing import Registry

    def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not _compiled(wanted).search(value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def unique(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
        # jsonschema's own `uniqueItems` compares every pair of objects, which takes quadratic time.
        if wanted and isinstance(value, list) and len(set(map(digest, value))) < len(value):
            yield ValidationError("its items are not all different")

    def counted(keyword: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            _spend.get()()
            return keyword(*arguments)

        return run

    keywords = {**Draft202012Validator.VALIDATORS, "pattern": pattern, "uniqueItems": unique}
    safe = validators.extend(Draft202012Validator, {name: counted(run) for name, run in keywords.items()})  # type: ignore[no-untyped-call]
    formats = FormatChecker(["date", "email", "uuid", "ipv4", "ipv6"])
    for name, shape in {"uri": r"^[A-Za-z][A-Za-z0-9+.-]*:\S+$", "date-time": r"^\d{4}-\d\d-\d\dT\S+Z$"}.items():
        formats.checks(name)(_matches(shape))
    # `$schema` is removed because it would make jsonschema switch back to its own validator at a `$ref` to the root.
    return lambda schema: safe(without_dialect(schema), format_checker=formats, registry=Registry())


def _matches(shape: str) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or bool(_compiled(shape).search(value))


def without_dialect(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key != "$schema"}
