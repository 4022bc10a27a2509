"""Finds the line of a value in JSON or YAML text, for error messages."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from handoffs.errors import Unreadable
from handoffs.parsing.scalars import fold_key
from handoffs.parsing.values import MAX_DEPTH
from handoffs.parsing.yaml.events import events_of, prepared

# Each token is "{", "[", "end", "scalar" or "bare" (a number or a word in JSON), with its text and its line.
Tokens = Iterator[tuple[str, str, int]]

_LIKE_JSON = re.compile(r'[\s\[]*+\{\s*+"')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]|[^\s\[\]{},:"]+', re.DOTALL)
_JSON_KINDS = {"{": "{", "[": "[", "}": "end", "]": "end"}
_YAML_KINDS = {
    "MappingStartEvent": "{",
    "SequenceStartEvent": "[",
    "MappingEndEvent": "end",
    "SequenceEndEvent": "end",
    "ScalarEvent": "scalar",
    "AliasEvent": "scalar",
}


@dataclass(slots=True)
class _Place:
    line: int | None
    inside: dict[str | int, "_Place"] = field(default_factory=dict)

    def find(self, step: str | int) -> "_Place | None":
        if step in self.inside:
            return self.inside[step]
        if isinstance(step, int):
            # A single value is accepted in place of a list of one.
            return self if step == 0 else None
        wanted = fold_key(step)
        return next((place for key, place in self.inside.items() if fold_key(str(key)) == wanted), None)


def line_of(text: str, path: Sequence[str | int]) -> int | None:
    """Return the line of a key or item, or else of its nearest parent. Return None if even the first step is absent."""
    return _line_in(_places(text, until=path[0] if path else None), path)


def line_finder(text: str) -> Callable[[Sequence[str | int]], int | None]:
    """Return `line_of` for one text, which is parsed only once."""
    return partial(_line_in, _places(text))


def _places(text: str, *, until: str | int | None = None) -> _Place:
    text = prepared(text)
    tokens = json_tokens(text) if _LIKE_JSON.match(text) else _yaml_tokens(text)
    place = _Place(None)
    # After a syntax error, the lines found before it can still be used.
    with suppress(Unreadable, ValueError, StopIteration):
        _fill(place, next(tokens)[0], tokens, depth=1, until=until)
    return place


def _line_in(place: _Place, path: Sequence[str | int]) -> int | None:
    for step in path:
        if (inner := place.find(step)) is None:
            break
        place = inner
    return place.line


def with_line(error: Unreadable, text: str) -> Unreadable:
    """Return the error with the line of its field, such as `checks[0].result`, added to the message."""
    steps = re.findall(r"\[([0-9]{1,9})\]|([^.\[\]]+)", error.details.get("field", ""))
    line = line_of(text, [key or int(index) for index, key in steps]) if steps else None
    if line is None:
        return error
    return Unreadable(error.code, f"Line {line}: {error.message}", **error.details, line=line)


def _fill(place: _Place, opening: str, tokens: Tokens, *, depth: int, until: str | int | None = None) -> None:
    if opening not in ("{", "["):
        return
    if depth > MAX_DEPTH:
        raise ValueError("too deep")
    for kind, key, line in tokens:
        if kind == "end":
            return
        inner = place.inside[key if opening == "{" else len(place.inside)] = _Place(line)
        _fill(inner, next(tokens)[0] if opening == "{" else kind, tokens, depth=depth + 1)
        if until in place.inside:
            return


def json_tokens(text: str) -> Tokens:
    line, counted = 1, 0
    for match in _JSON_TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        token = match[0]
        if token.startswith('"'):
            yield "scalar", json.loads(token, strict=False) if "\\" in token else token[1:-1], line
        else:
            yield _JSON_KINDS.get(token, "bare"), token, line


def _yaml_tokens(text: str) -> Tokens:
    for event in events_of(text):
        if kind := _YAML_KINDS.get(type(event).__name__):
            yield kind, getattr(event, "value", ""), event.start_mark.line + 1
