"""Counting a body's parts before it is parsed: two bytes on the wire can take a hundred in memory."""

import re
from typing import Any

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_VARINT, _LENGTH = 0, 2
_FIXED = {1: 8, 5: 4}


def json_has_more(text: str, most: int) -> bool:
    """Return whether the JSON has more than `most` objects and arrays."""
    # Brackets inside strings don't count, but strings are stripped only if the quick count is over the limit.
    return _brackets(text) > most and _brackets(_STRING.sub("", text)) > most


def _brackets(text: str) -> int:
    return text.count("{") + text.count("[")


def protobuf_has_more(body: bytes, descriptor: Any, most: int) -> bool:
    """Return whether the body has more than `most` messages. Raise `ValueError` if it is not protobuf."""
    if len(body) <= 2 * most:
        return False
    at, around = 0, [(len(body), descriptor.fields_by_number)]
    try:
        while at < len(body):
            while at >= around[-1][0]:
                around.pop()
            tag, at = _varint(body, at)
            if tag & 7 in _FIXED:
                at += _FIXED[tag & 7]
                continue
            if tag & 7 not in (_VARINT, _LENGTH):
                raise ValueError("an unknown wire type")
            number, at = _varint(body, at)
            if tag & 7 == _VARINT:
                continue
            field = around[-1][1].get(tag >> 3)
            if field is None or field.message_type is None:
                at += number
                continue
            if (most := most - 1) < 0:
                return True
            around.append((at + number, field.message_type.fields_by_number))
    except IndexError:
        raise ValueError("cut short") from None
    return False


def _varint(body: bytes, at: int) -> tuple[int, int]:
    if body[at] < 0x80:
        return body[at], at + 1
    number = 0
    for step in range(10):
        number |= (body[at + step] & 0x7F) << 7 * step
        if body[at + step] < 0x80:
            return number, at + step + 1
    raise ValueError("a number of over 64 bits")
