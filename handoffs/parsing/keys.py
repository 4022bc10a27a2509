"""Reads the keys that other tools use for a handoff's lists, such as `next_steps`, `blockers` and `filesModified`.

Such a key stays under `fields`, because contracts, policies and programs may look for it there. Its items are copied
to the list that it names.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from handoffs.document import Document
from handoffs.parsing.scalars import fold_key
from handoffs.parsing.shapes import is_grouped
from handoffs.parsing.values import MAX_ITEMS
from handoffs.parsing.vocabulary.names import Match, fields_named, forbids
from handoffs.parsing.vocabulary.prohibitions import starts_with_a_prohibition
from handoffs.parsing.vocabulary.statements import is_all_clear, is_settled, means_settled
from handoffs.parsing.vocabulary.terms import has_cjk

_TEXTS = ("planned", "completed", "attempted", "decisions", "constraints", "acceptance", "awaiting_approval")
_MAIN = {"open_questions": "question", "artifacts": "path"}
_PROSE = ("goal", "summary")
_STILL_OPEN = ("planned", "open_questions", "awaiting_approval")
# As headings these name a field, but as keys they more often hold a program's own data.
_DATA = frozenset(
    {"warnings", "warning", "queue", "then", "failed", "fixed", "shipped", "delivered", "docs", "changes", "status"}
    | {"paths", "preferences", "intent", "purpose", "focus", "question", "boundaries", "situation", "snapshot"}
    | {"currenttask"}  # this changes from one handoff to the next, and a goal does not
)
_WRAPPERS = frozenset({"handoff", "session", "sessionhandoff", "context", "progress", "currentstate", "status", "work"})
# The keys that hold an item's text when the item is an object, the likeliest first.
TEXT_KEYS = (
    *("question", "decision", "claim", "constraint", "rule", "task", "action", "issue", "blocker", "problem"),
    *("approach", "what", "title", "text", "description", "summary", "content", "item", "step", "name"),
)
PATH_KEYS = ("path", "file", "filepath", "filename", "name")
_MAX_KEY = 40


@lru_cache(maxsize=4096)
def _field_of(key: str) -> tuple[str, str]:
    """Return the field that a key names, if any, and the words to put before each item to keep its negation."""
    name = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", key).split())
    if fold_key(key) in _DATA:
        return "", ""
    if forbids(name):
        return "constraints", f"{name.capitalize()}: "
    named = fields_named(name)
    is_known = len(named) == 1 and named[0].match == Match.WHOLE and named[0].field in (*_TEXTS, *_MAIN, *_PROSE)
    return (named[0].field if is_known else ""), ""


def _is_a_statement(text: str) -> bool:
    """Return whether text says something, unlike an id, a date or a one-word status."""
    return has_cjk(text) or len(re.findall(r"(?<!\S)\W*+[^\W\d]{2}", text[:200])) > 1


def _text_of(item: Any, keys: tuple[str, ...]) -> str:
    if isinstance(item, dict):
        named = {fold_key(key): value for key, value in item.items()}
        item = next((named[key] for key in keys if isinstance(named.get(key), str)), "")
    return item.strip() if isinstance(item, str) else ""


def _is_done(item: Any) -> bool | None:
    """Return what an object says about being done or resolved, or None if it says nothing."""
    for key, value in item.items() if isinstance(item, dict) else ():
        if fold_key(key) in ("done", "completed", "resolved") and isinstance(value, bool):
            return value
        if fold_key(key) in ("status", "state") and isinstance(value, str):
            return means_settled(value)
    return None


def _items(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each item that a key holds, with its field."""
    if len(key) > _MAX_KEY or not isinstance(value, list | str):
        return
    name, lead = _field_of(key)
    if not name or (name in _PROSE if isinstance(value, list) else not _is_a_statement(value)):
        return
    for item in value if isinstance(value, list) else [value]:
        text, is_done = _text_of(item, PATH_KEYS if name == "artifacts" else TEXT_KEYS), _is_done(item)
        if name == "artifacts":
            if re.fullmatch(r"[^\s:]*[./][^\s:]*\w/?", text[:300]):
                yield name, text
        elif name in _STILL_OPEN and (is_done or is_settled(text) or is_all_clear(text.partition(" - ")[0])):
            continue
        elif (_is_a_statement(text) or (text and lead) or (text.istitle() and text.isalpha())) and not (
            name == "completed" and is_done is False
        ):
            yield name, text if lead and starts_with_a_prohibition(text) else lead + text


def _all_items(fields: dict[str, Any], depth: int = 0) -> Iterator[tuple[str, str]]:
    for key, value in fields.items():
        if isinstance(value, dict) and fold_key(key) in _WRAPPERS and depth < 2:
            yield from _all_items(value, depth + 1)
        elif is_grouped(value) and len(key) <= _MAX_KEY and _field_of(key)[0] == "artifacts":
            yield from _items(key, [path for paths in value.values() for path in paths or ()])
        else:
            yield from _items(key, value)


def copy_known_keys(data: dict[str, Any], loose: dict[str, Any]) -> None:
    """Add to a document's data the items of its `loose` keys, which are those that had no place of their own."""
    seen: dict[str, set[str]] = {}
    for name, text in _all_items(loose):
        if name in _PROSE:
            data.setdefault(name, text)
        # A checksum covers the artifacts as they were sent.
        elif not (name == "artifacts" and "checksum" in data):
            items = data.setdefault(name, [])
            if name not in seen:
                seen[name] = {item[_MAIN[name]] if name in _MAIN else item for item in items}
            if text not in seen[name] and len(items) < MAX_ITEMS:
                seen[name].add(text)
                items.append({_MAIN[name]: text} if name in _MAIN else text)


def other_fields(document: Document) -> dict[str, Any]:
    """Return the document's `fields`, without those that its own lists repeat word for word."""
    held: dict[str, set[str]] = {}

    def holds(name: str, text: str) -> bool:
        if name not in held:
            items = [getattr(document, name)] if name in _PROSE else getattr(document, name)
            held[name] = {getattr(item, _MAIN[name]) if name in _MAIN else item for item in items}
        return text in held[name]

    def is_repeated(key: str, value: Any) -> bool:
        sent = value if isinstance(value, list) else [value]
        items = list(_items(key, value)) if all(isinstance(item, str) for item in sent) else []
        return bool(items) and len(items) == len(sent) and all(holds(*item) for item in items)

    return {key: value for key, value in document.fields.items() if not is_repeated(key, value)}


def kept_as_text(document: Document) -> list[str]:
    """Return the names of a Markdown note's sections that were kept, whole or in part, only as text."""
    return list(other_fields(document)) if document.text else []
