"""A strict JSON parser: integers are exact, and NaN and duplicate keys are refused."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from handoffs.errors import Invalid, Unreadable
from handoffs.parsing.lines import json_tokens
from handoffs.parsing.text import storable
from handoffs.parsing.values import MAX_BYTES, Typed, too_deep, within_limits

MAX_DIGITS = 1000
_OPENS, _GOES_ON = re.compile(r"[ \t\r\n]*\[[ \t\r\n]*"), re.compile(r"[ \t\r\n]*,[ \t\r\n]*")


def read_json(text: str, *, first_line: int = 1) -> Any:
    return within_limits(parse_json(text, first_line=first_line))


def parse_json(text: str, *, first_line: int = 1) -> Any:
    """Parse without the limits on size, for a file that holds many documents."""
    if not text.strip():
        raise Unreadable("empty", "The input is empty. Send a JSON object.")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Unreadable("invalid_json", f"This is not valid JSON: {cause} at {place}.{_advice(error)}") from None
    except Unreadable as error:
        line = _line_of_refusal(text, error.code) + first_line - 1
        raise Unreadable(error.code, f"{error.message} It is at line {line}.", line=line) from None
    except RecursionError:
        raise too_deep() from None


def array_items(file: TextIO) -> Iterator[Any]:
    """Yield the items of a JSON array one at a time. Raise `ValueError` at a syntax error or an item over 2 MB."""
    text, at, more, lead = "", 0, True, _OPENS
    while True:
        if more and len(text) - at < MAX_BYTES:
            part = file.read(2 * MAX_BYTES)
            text, at, more = text[at:] + part, 0, bool(part)
        if not (before := lead.match(text, at)):
            break
        item, at = _DECODER.raw_decode(text, before.end())
        yield item
        lead = _GOES_ON
    if lead is _OPENS or (text[at:] + file.read()).strip(" \t\r\n") != "]":
        raise ValueError("This is not one array.")


def item_texts(text: str, *, most: int) -> list[str]:
    """Split `{"items": […]}` into the text of each item, so that the strict parser can refuse one and take the rest."""
    try:
        whole = _LENIENT.decode(text)
    except (json.JSONDecodeError, RecursionError):
        whole = parse_json(text)  # It fails too, with a better message.
    match whole:
        case (("items", list(items)),) if isinstance(whole, tuple):
            if len(items) > most:
                message = f"Send at most {most:,} items at once, not {len(items):,}. Nothing was recorded."
                raise Invalid("batch_too_large", message, field="items", limit=most)
            texts, end = [], text.index("[")
            for index in range(len(items)):
                lead = (_GOES_ON if index else _OPENS).match(text, end)
                assert lead is not None
                end = _LENIENT.raw_decode(text, lead.end())[1]
                texts.append(text[lead.end() : end])
            return texts
    message = 'The body must be one object whose only key is `items`, a list: {"items": [{…}, {…}]}.'
    raise Invalid("invalid_request", message, field="items")


def _advice(error: json.JSONDecodeError) -> str:
    """Return advice for the mistakes that people and models commonly make, which the parser's message does not name."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return " It may be cut short: send all of it."
    if (before.endswith(",") and rest.startswith(("}", "]"))) or "trailing comma" in error.msg:
        return " Take out the comma before the closing bracket."
    if rest.startswith(("//", "/*", "#")):
        return " JSON has no comments: take it out."
    if rest.startswith(("'", "“", "”", "‘")) or "property name" in error.msg:
        return ' Put keys and text in straight double quotes (").'
    if rest.startswith(("True", "False", "None")):
        return " Write true, false and null."
    if error.msg == "Extra data":
        return " Send one object, with nothing after it."
    return ""


def _line_of_refusal(text: str, code: str) -> int:
    """Scan the text again to find an error's line, because the parser's hooks are not told their position."""
    line = 1
    open_keys: list[set[str] | None] = []  # None for a list
    expects_key = False
    with suppress(ValueError, IndexError):
        for kind, token, line in json_tokens(text):
            if kind in ("{", "["):
                open_keys.append(set() if kind == "{" else None)
            elif kind == "end":
                open_keys.pop()
            elif expects_key and (keys := open_keys[-1]) is not None:
                if code == "duplicate_key" and storable(token) in keys:
                    return line
                keys.add(storable(token))
                expects_key = False
                continue
            elif kind == "bare" and code == "invalid_number":
                try:
                    _DECODER.decode(token)
                except Unreadable:
                    return line
            expects_key = open_keys[-1] is not None
    return line


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for spelling, value in pairs:
        key = storable(spelling)
        if key in result:
            raise Unreadable("duplicate_key", f"The key `{key[:80]}` appears twice in one object. Keep one.")
        result[key] = value
    return result


def _not_finite(spelling: str) -> NoReturn:
    raise Unreadable("invalid_number", f"{spelling[:40]} is not a finite number. Send it as text, or null.")


def _float(spelling: str) -> Typed:
    number = float(spelling)
    if not math.isfinite(number):
        _not_finite(spelling)
    return Typed(spelling, number)


def _integer(spelling: str) -> int:
    if len(spelling) > MAX_DIGITS:
        raise Unreadable("invalid_number", f"A number has more than {MAX_DIGITS:,} digits. Send it as text.")
    return int(spelling)


# strict=False allows a raw line break inside a string, which models often write.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_constant=_not_finite,
    parse_float=_float,
    parse_int=_integer,
    strict=False,
)
# This one only finds where values end. An object becomes a tuple of its pairs, and a number stays text.
_LENIENT = json.JSONDecoder(object_pairs_hook=tuple, parse_float=str, parse_int=str, strict=False)
