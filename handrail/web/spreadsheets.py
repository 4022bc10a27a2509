"""Writes CSV in which other people's text stays text when a spreadsheet opens it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence

from handoffs.text import HIDDEN, revealed, shorten

CONTENT_TYPE = "text/csv; charset=utf-8"
LONGEST_CELL = 16_000  # Excel spills more than 32,767 characters into other cells, and apostrophes are added to this.
_BEFORE_FORMULA = r"(?=[\s\"\x00-\x1f\u200b-\u200f\ufeff]*[-=+@\uff1d\uff0b\uff0d\uff20])"
_FORMULA = re.compile(f"(?:^|;){_BEFORE_FORMULA}")
_CHANGED_IN_A_CELL = re.compile(f";{_BEFORE_FORMULA}|(?<= ) |[^\\S ]|{HIDDEN.pattern}")
# The letters that a number, a date or a time can have: an exponent, a zone, AM or PM, and a month.
_LETTERS_OF_VALUES = re.compile(
    r"(?<=\d)[etz]|(?<=\d) ?[ap]m?\b|(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}"
)
_NUMERAL = re.compile(r"(?=\D*\d)[\d .,:/%()+\-$€£¥’]+")


def heading(columns: Iterable[str]) -> bytes:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return (",".join(columns) + "\r\n").encode("utf-8-sig")


def lines(rows: Iterable[Sequence[object]]) -> bytes:
    """Write rows whose text has been through `text_cell` or `json_cell`."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def text_cell(text: str) -> str:
    """Put the text on one line, with an apostrophe wherever a spreadsheet could see a formula, a number or a date.

    A formula could also start after a semicolon or a line break. In locales where a semicolon separates lists, Excel
    splits at both despite the quotes.
    """
    line = shorten(revealed(" ".join(text.split())), LONGEST_CELL)
    return "'" * _looks_like_a_value(line) + _FORMULA.sub(r"\g<0>'", line)


def json_cell(value: object) -> str:
    """Write a value as JSON, with an escape for each character that `text_cell` would change, so that it reads back."""
    if value is None:
        return ""
    return text_cell(_CHANGED_IN_A_CELL.sub(_escaped, json.dumps(value, ensure_ascii=False)))


def _escaped(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}" if found[0].isascii() else json.dumps(found[0])[1:-1]


def _looks_like_a_value(line: str) -> bool:
    """Whether a spreadsheet might convert it, as it would `007`, `1E5`, `MAR-12`, `TRUE` or a 19-digit number."""
    if line.startswith(("+", "-")):
        return False  # It gets its apostrophe as the start of a formula.
    return line.lower() in ("true", "false") or bool(_NUMERAL.fullmatch(_LETTERS_OF_VALUES.sub("", line.lower())))
