"""Resolves unquoted scalars by the core schema of YAML 1.2, in which `no`, `1:30` and dates are text."""

import math
import re

from handoffs.parsing.json_text import MAX_DIGITS
from handoffs.parsing.values import Numeral, Typed

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
# Digits with a leading zero stay text. They are usually an id or a postcode, and parsers disagree on whether they are
# octal.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)|0o[0-7]+|0x[0-9a-fA-F]{1,800}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def unquoted(spelling: str) -> Typed | None:
    if spelling in _NULLS:
        return None
    if spelling in _BOOLEANS:
        return Typed(spelling, _BOOLEANS[spelling])
    number = _number(spelling)
    if number is None:
        return Typed(spelling, spelling)
    return Typed(spelling, number) if repr(number) == spelling else Numeral(spelling, number)


def _number(spelling: str) -> int | float | None:
    """Return the number, or None if this is not one that JSON can hold.

    `.inf` and the commit id `12e4567` stay text.
    """
    if len(spelling) > MAX_DIGITS or spelling[0] not in "+-.0123456789":
        return None
    if _INTEGER.fullmatch(spelling):
        return int(spelling, 0)
    if _FLOAT.fullmatch(spelling) and math.isfinite(number := float(spelling)):
        return number
    return None
