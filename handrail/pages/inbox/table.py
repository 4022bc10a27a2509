"""Lays like requests out as a table: what they all share stands once, and each row has what differs."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from handoffs.text import shorten
from handrail.rendering import values
from handrail.rendering.folding import is_long
from handrail.rendering.text import HIDDEN_MARK, untrusted

MOST_COLUMNS = 4  # Other values that differ go on a line under their row.
MOST_FIELDS = 24
LONGEST_CELL, LONGEST_ROW = 400, 1000  # in characters
# These identify a request or its run, and do not say what it asks for.
_LEFT_OUT = ("kind", "task_ref", "run", "occurred_at", "operation_key")
_LABELS = {"from": "Agent", "allowed_next_action": "Next action", "why": "Why you are asked", "fields": "Other fields"}
_SHELL_OPERATOR = re.compile(r"[;&|<>`\n]|\$\(")

Name = tuple[str, ...]  # a field of the document, or `arguments` and the path of one of them


@dataclass(frozen=True)
class Cell:
    label: SafeString
    html: SafeString


@dataclass
class Line:
    """One request's row."""

    cells: list[Cell] = field(default_factory=list)  # one for each column
    others: list[Cell] = field(default_factory=list)
    is_whole: bool = True  # whether the row and the shared values together show all of the request
    has_hidden_characters: bool = False
    program: str | None = None  # what it runs, if it is a command. It is empty if that takes more than a glance.


@dataclass(frozen=True)
class Table:
    shared: list[Cell]
    columns: list[SafeString]
    lines: list[Line]


def table_of(documents: Sequence[dict[str, Any]], *, first: Sequence[str] = ()) -> Table:
    """Lay out stored documents. `first` names the arguments that a policy wants before the others."""
    requests = [dict(_fields(document)) for document in documents]
    spelt = [
        {name: json.dumps(value, sort_keys=True, ensure_ascii=False) for name, value in each.items()}
        for each in requests
    ]
    uses = Counter(name for request in requests for name in request)
    shared = {name: None for name, text in spelt[0].items() if all(other.get(name) == text for other in spelt)}

    def place(name: Name) -> tuple[bool, int, bool]:
        return ".".join(name[1:]) not in first, -uses[name], name[0] != "arguments"

    # A value that few rows have would make a column of gaps.
    differing = sorted((name for name in uses if name not in shared), key=place)
    columns = [name for name in differing if 2 * uses[name] >= len(requests)][:MOST_COLUMNS]
    lines = [_line(request, texts, columns, shared) for request, texts in zip(requests, spelt, strict=True)]
    cells = [Cell(_label(name), values.value(requests[0][name], name[-1])) for name in shared]
    for line in lines:
        line.has_hidden_characters |= _have_hidden_characters(cells)
    return Table(cells, [_label(name) for name in columns], lines)


def _fields(document: dict[str, Any]) -> Iterator[tuple[Name, Any]]:
    if "arguments" in document:
        arguments = list(_arguments(("arguments",), document["arguments"]))
        yield from arguments if len(arguments) <= MOST_FIELDS else [(("arguments",), document["arguments"])]
    yield from (((name,), value) for name, value in document.items() if name not in (*_LEFT_OUT, "arguments"))


def _arguments(name: Name, value: Any) -> Iterator[tuple[Name, Any]]:
    if isinstance(value, dict) and 0 < len(value) <= MOST_FIELDS and len(name) <= 3:
        for key, part in value.items():
            yield from _arguments((*name, key), part)
    else:
        yield name, value


def _line(request: dict[Name, Any], spelt: dict[Name, str], columns: list[Name], shared: dict[Name, None]) -> Line:
    line, room = Line(), LONGEST_ROW
    for name in dict.fromkeys([*columns, *(name for name in request if name not in shared)]):
        if name not in request:
            html = mark_safe(values.NOT_GIVEN)
        elif (size := len(spelt[name]) + len("".join(name))) <= min(LONGEST_CELL, room) and _fits(request[name]):
            html, room = values.value(request[name], name[-1]), room - size
        else:
            html, line.is_whole = _beginning(request[name], spelt[name]), False
        (line.cells if name in columns else line.others).append(Cell(_label(name), html))
    # Only its card shows an uploaded file, or an artifact's content as what it is.
    line.is_whole &= not any(each.get("file") or each.get("content") for each in request.get(("artifacts",), ()))
    line.has_hidden_characters = _have_hidden_characters([*line.cells, *line.others])
    line.program = _program(request, shared)
    return line


def _beginning(value: Any, spelt: str) -> SafeString:
    text = shorten((value if isinstance(value, str) else spelt)[:LONGEST_CELL], 80)
    return format_html('{} <i class="absent">too long for this table</i>', untrusted(text))


def _fits(value: Any) -> bool:
    """Return whether a short value is drawn without a fold, and in few lines."""
    if isinstance(value, str):
        return not is_long(value, rows=4)
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return len(parts) <= values.ITEMS and all(map(_fits, parts))


def _have_hidden_characters(cells: list[Cell]) -> bool:
    return any(HIDDEN_MARK in cell.html or HIDDEN_MARK in cell.label for cell in cells)


def _label(name: Name) -> SafeString:
    if name[1:]:
        # An argument's name is set as code, so that it cannot pass for one of Handrail's own labels.
        return format_html("<code>{}</code>", mark_safe(" › ".join(map(values.key, name[1:]))))
    return untrusted(_LABELS.get(name[0]) or name[0].replace("_", " ").capitalize())


def _program(request: dict[Name, Any], shared: dict[Name, None]) -> str | None:
    """Return the opening words of a command or a statement that differs between the rows, such as `git push`."""
    for name, value in request.items():
        words = value if isinstance(value, list) else [value]
        if not name[1:] or name in shared or not all(isinstance(word, str) for word in words):
            continue
        text = " ".join(words).strip().removesuffix(";")
        if values.is_code(text[:LONGEST_CELL], name[-1]):
            found = re.match(r"[\w./-]+(?: (?:-m )?[a-z][a-z-]*(?= |$))?(?= |$)", text)
            return found[0][:40] if found and not _SHELL_OPERATOR.search(text) else ""
    return None
