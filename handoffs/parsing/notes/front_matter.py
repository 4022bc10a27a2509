"""Parses a note's YAML front matter, and merges it with the values from the note's sections."""

import re
from collections import Counter
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.detection.outlines import ROUTING
from handoffs.parsing.documents import DOCUMENT
from handoffs.parsing.notes.found import PROSE, Found
from handoffs.parsing.scalars import MAX_NAME, fold_key, mapping, prose
from handoffs.parsing.values import MAX_ITEMS
from handoffs.parsing.yaml.reader import read_yaml
from handoffs.text import shorten

_KEY = re.compile(r"""["']?(\w[\w .-]{0,60})["']?:(?:\s|$)""")


def _field(key: str) -> str:
    return DOCUMENT.names.get(fold_key(key), "")


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter and the rest of the note. A leading `---` may also be just a horizontal rule."""
    lines = text.split("\n")
    start = next((number for number, line in enumerate(lines) if line), 0)
    if lines[start] != "---":
        return {}, text
    end = next((number for number in range(start + 1, len(lines)) if lines[number] in ("---", "...")), None)
    inside = lines[start + 1 : end]
    said = [line for line in inside if line and not line.startswith("#")]
    if not said or not _KEY.match(said[0]):
        return {}, text
    opening = "\n".join(inside).strip().partition("\n\n")[0].split("\n")
    # Routing keys must not be read as prose, which would send the note to the wrong task or agent.
    routes = any((key := _KEY.match(line)) and _field(key[1]) in ROUTING for line in opening)
    if end is None:
        if routes and _KEY.match(inside[0]):
            message = f"The front matter that starts at line {start + 1} never ends. Close it with a line of `---`."
            raise Unreadable("invalid_front_matter", message)
        return {}, text
    has_headings = any(line.startswith("#") for line in inside) and "" in inside
    if not routes and (not inside[0] or (has_headings and not _KEY.match(inside[0]))):
        return {}, text
    try:
        front = read_yaml("\n".join(inside), first_line=start + 2)
    except Unreadable:
        if routes or all(_KEY.match(line) or line.startswith((" ", "\t", "- ")) for line in said):
            raise
        return {}, text
    return (front, "\n".join(lines[end + 1 :])) if isinstance(front, dict) else ({}, text)


def hands_over(front: dict[str, Any]) -> bool:
    kinds = (value for key, value in front.items() if _field(key) == "kind" and isinstance(value, str))
    return any(fold_key(kind) in ("transfer", "delegation") for kind in kinds)


def status_in(front: dict[str, Any]) -> str:
    return next(
        (str(value) for key, value in front.items() if fold_key(key) == "status" and isinstance(value, str)), ""
    )


def joined(front: dict[str, Any], found: Found) -> dict[str, Any]:
    note: dict[str, Any] = {}
    kept: list[tuple[str, Any]] = []
    is_handed_over = hands_over(front)
    for key, value in front.items():
        if _field(key) == "fields" and isinstance(value, dict):
            kept += mapping(value, key).items()
        elif _means_something_else(key, value, is_handed_over=is_handed_over):
            kept.append((key, value))
        else:
            note[key] = value
    for name, values in found.values.items():
        keys = [key for key in note if _field(key) == name and note[key] not in (None, "", [])] or [name]
        for key in keys:
            note[key], left = _merge_field(name, note.get(key), values)
        if left:
            kept.append((name.replace("_", " ").capitalize(), left))
    if fields := _keyed([*kept, *found.kept], taken={fold_key(key) for key in note if not _field(key)}):
        note["fields"] = fields
    return note


def _means_something_else(key: str, value: Any, *, is_handed_over: bool) -> bool:
    """Return whether a key was meant for another tool, as `task: 3` and `state: paused` are."""
    if _field(key) in ("state", "quality", "fields"):
        return not isinstance(value, dict)
    return fold_key(key) == "text" or (fold_key(key) == "task" and not is_handed_over)


def _merge_field(name: str, above: Any, values: list[Any]) -> tuple[Any, str]:
    """Merge one field's values from the front matter and the sections. Return the result, and any text left over."""
    if name not in PROSE:
        items = above if isinstance(above, list) else [] if above in (None, "") else [above]
        known = {value for value in items if isinstance(value, str)}
        return [*items, *(value for value in values if not (isinstance(value, str) and value in known))], ""
    first, below = prose(above, name), "\n\n".join(values)
    if name == "phase" and (len(below) > MAX_NAME or not below.isprintable()):
        return first, below
    if first in ("", below):
        return below, ""
    # Joining two allowed actions would allow more than either does.
    return (first, below) if name in ("phase", "allowed_next_action") else (f"{first}\n\n{below}", "")


def _keyed(sections: list[tuple[str, Any]], *, taken: set[str]) -> dict[str, Any]:
    """Turn headings into keys that are unique even when letter case and spacing are ignored."""
    if len(sections) > MAX_ITEMS:
        message = f"The note has {len(sections):,} sections; the limit is {MAX_ITEMS:,}. Send a summary or a link."
        raise Unreadable("too_many_items", message)
    fields: dict[str, Any] = {}
    repeats: Counter[str] = Counter()
    for heading, value in sections:
        key = base = shorten(heading, MAX_NAME) if fold_key(heading) else "Untitled"
        if len(heading) > MAX_NAME and isinstance(value, str):
            value = f"{heading}\n\n{value}"
        while fold_key(key) in taken:
            repeats[fold_key(base)] += 1
            key = f"{base} ({repeats[fold_key(base)] + 1})"
        taken.add(fold_key(key))
        fields[key] = value
    return fields
