"""Renders any JSON value as tables and lists. Text inside it is never interpreted as markup."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from handoffs.compare.tool_edits import OLD_AND_NEW
from handrail.rendering.code import code, is_diff
from handrail.rendering.exact import exact_json, has_more_parts
from handrail.rendering.folding import fold, folded, is_long
from handrail.rendering.text import counted, untrusted
from handrail.rendering.words import marked_changes

MOST_PARTS = 10_000
DEEPEST = 6
MOST_COLUMNS = 8
ITEMS = 10
SHORT = 60
_CODE_NAME = re.compile(
    r"(?:^|[_ -])(?:commands?|cmd|script|shell|bash|argv|sql|statement|regex|patch|diff)$|^(?:source_)?code$"
)
_PASSES_FOR_ANOTHER = re.compile(
    r"[-+]?[\d,]+(?:\.\d*)?(?:e[-+]?\d+)?|true|false|null|\[\]|\{\}|empty (?:text|list|object)|not given|“.*",
    re.IGNORECASE | re.DOTALL,
)
NOT_GIVEN = '<i class="absent">not given</i>'


def value(data: Any, name: str = "") -> SafeString:
    """Render a JSON value. `name` is the key that it was found under, which may show that it is code."""
    if has_more_parts(data, MOST_PARTS):
        return code(exact_json(data))
    return mark_safe(_value(data, name, depth=0))


def has_parts(data: Any) -> bool:
    return isinstance(data, dict | list) and bool(data)


def is_code(text: str, name: str) -> bool:
    name = name[-SHORT:].lower()  # this runs for each item of a list, and the name can be very long
    if _CODE_NAME.search(name) and (name != "code" or " " in text or "(" in text):
        return bool(text.strip())
    return "\n" in text and (is_diff(text) or "\n  " in text or "\n\t" in text)


def needs_quotes(text: str) -> bool:
    """Return whether the text needs quotes, because it looks like another type (`50`) or has space at either end."""
    return bool(_PASSES_FOR_ANOTHER.fullmatch(text)) or text != text.strip()


def key(name: str) -> str:
    return untrusted(name if name and name == name.strip() else f"“{name}”")


def _value(data: Any, name: str, depth: int) -> str:
    if not has_parts(data):
        return _single(data, name)
    if depth >= DEEPEST:
        # Deeper indentation would leave no room on a phone.
        return code(exact_json(data, indented=False))
    if isinstance(data, dict):
        return _object(data, depth)
    if columns := _columns(data):
        return _some(data, "row", lambda rows, start: _table(rows, columns, start))
    return _some(data, "item", lambda items, start: _list(items, name, depth, start))


def _single(data: Any, name: str) -> str:
    if isinstance(data, str | list | dict) and not data:
        kind = "text" if isinstance(data, str) else "list" if isinstance(data, list) else "object"
        return f'<i class="absent">empty {kind}</i>'
    if not isinstance(data, str):
        return f'<code class="literal">{json.dumps(data)}</code>'
    if is_code(data, name):
        return code(data, diff=name[-SHORT:].lower() in ("diff", "patch"))
    if is_long(data):
        return folded(data)
    if needs_quotes(data):
        return f'<span class="prose">“{untrusted(data)}”</span> <i class="absent">text</i>'
    return f'<span class="prose">{untrusted(data)}</span>'


def with_leading(data: dict[str, Any], leading: list[tuple[tuple[str | int, ...], Any, str]]) -> SafeString:
    """Render an object with some of its values first. Each is given as its path, its value and an address, if any.

    A nested value is also shown in its own place, so that the object around it stays whole.
    """
    if has_more_parts(data, MOST_PARTS):
        return value(data)
    rows = []
    for path, part, address in leading:
        name = " › ".join(map(str, path))
        html = _value(part, name, depth=1)
        if address:
            link = format_html('<a href="{}" target="_blank" rel="noopener noreferrer">', address)
            host = untrusted(urlsplit(address).hostname or "")
            is_short = _fits_a_cell(part, name)
            html = f"{link}{html}</a> <small>{host}</small>" if is_short else f"{html}{link}Open on {host}</a>"
        wide = ' class="below"' if _needs_room(part, name) else ""
        rows.append(f"<dt{wide}>{key(name)}</dt><dd{wide}>{html}</dd>")
    moved = {path for path, _, _ in leading}
    return mark_safe(_object({name: part for name, part in data.items() if (name,) not in moved}, 0, "".join(rows)))


def _object(data: dict[str, Any], depth: int, first_rows: str = "") -> str:
    compared, rows = _replacement(data), [first_rows]
    for name, part in data.items():
        html = compared.get(name) or _value(part, name, depth + 1)
        wide = ' class="below"' if name in compared or _needs_room(part, name) else ""
        rows.append(f"<dt{wide}>{key(name)}</dt><dd{wide}>{html}</dd>")
    return f'<dl class="values">{"".join(rows)}</dl>'


def _replacement(data: dict[str, Any]) -> dict[str, str]:
    """If the object is a coding agent's file edit, render its old and new text with the differences marked."""
    for names in OLD_AND_NEW:
        texts = [data.get(name, "") for name in names]
        if all(isinstance(text, str) and text for text in texts):
            marked = None if any(is_long(text, 30) for text in texts) else marked_changes(*texts)
            blocks = [f'<pre dir="ltr" class="compared">{html}</pre>' for html in marked] if marked else None
            return dict(zip(names, blocks or map(code, texts), strict=True))
    return {}


def _needs_room(data: Any, name: str) -> bool:
    if isinstance(data, str):
        return is_code(data, name) or len(data) > 4 * SHORT
    if isinstance(data, list):
        return not all(_fits_a_cell(item, name) for item in data)
    return has_parts(data)


def _fits_a_cell(data: Any, name: str) -> bool:
    if isinstance(data, str):
        return len(data) <= 2 * SHORT and "\n" not in data and not is_code(data, name)
    return not has_parts(data)


def _columns(items: list[Any]) -> list[str]:
    """Return column names if the items are similar objects that read well as a table, or else an empty list."""
    if len(items) < 2 or not all(isinstance(item, dict) and item for item in items):
        return []
    columns = list(dict.fromkeys(name for item in items for name in item))
    alike = len(columns) <= MOST_COLUMNS and 3 * sum(map(len, items)) >= 2 * len(columns) * len(items)
    return columns if alike and all(_fits_a_cell(part, name) for item in items for name, part in item.items()) else []


def _some(items: list[Any], noun: str, show: Callable[[list[Any], int], str]) -> str:
    if len(items) <= 2 * ITEMS:
        return show(items, 1)
    rest = items[ITEMS:]
    source = json.dumps(rest, ensure_ascii=False)
    return show(items[:ITEMS], 1) + fold(show(rest, ITEMS + 1), holds=counted(len(rest), noun), source=source)


def _list(items: list[Any], name: str, depth: int, start: int) -> str:
    entries = "".join(f"<li>{_value(item, name, depth + 1)}</li>" for item in items)
    return f'<ol class="items" start="{start}">{entries}</ol>'


def _table(items: list[dict[str, Any]], columns: list[str], start: int) -> str:
    head = "".join(f'<th scope="col">{key(name)}</th>' for name in columns)
    rows = "".join(
        f'<tr><th scope="row">{number}</th>'
        + "".join(f"<td>{_single(item[name], name) if name in item else NOT_GIVEN}</td>" for name in columns)
        + "</tr>"
        for number, item in enumerate(items, start)
    )
    return scrolling(f"<table><thead><tr><td></td>{head}</tr></thead><tbody>{rows}</tbody></table>")


def scrolling(table: str) -> str:
    """Wrap a table so that it scrolls sideways by itself, from the keyboard too, and does not widen the page."""
    return f'<div class="rows" tabindex="0" role="group" aria-label="Table">{table}</div>'
