"""A strict YAML reader: one document, no tags, no duplicate keys, and scalars that keep their spelling."""

import re
from dataclasses import dataclass
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.text import storable
from handoffs.parsing.values import MAX_BYTES, MAX_DEPTH, MAX_ITEMS, too_deep, within_limits
from handoffs.parsing.yaml.events import QUOTE_IT, events_of, invalid, prepared
from handoffs.parsing.yaml.scalars import unquoted
from handoffs.text import shorten

# The size counted for each value on top of its text, so that aliases cannot multiply empty lists for free.
_WEIGHT = 16
_ODD_INDENT = re.compile(r"-?[^\S \t\n]")
_COLON = re.compile(r"\s*:")


def read_yaml(text: str, *, first_line: int = 1) -> Any:
    """Parse YAML. Unquoted scalars become `Typed`. Null, or a text that has only comments, becomes None."""
    return within_limits(_Builder(prepared(text), first_line).stream())


@dataclass(frozen=True)
class _Anchored:
    value: Any
    weight: int


class _Builder:
    def __init__(self, text: str, first_line: int) -> None:
        self.text = text
        self.first_line = first_line
        self.events = events_of(text, first_line=first_line)
        self.anchors: dict[str, _Anchored | None] = {}  # None while its value is being read
        self.weight = 0  # the size so far, with aliases expanded
        self.repeated = 0  # the part of that which aliases added

    def stream(self) -> Any:
        result = None
        for event in self.events:
            if _is(event, "DocumentStartEvent"):
                value = self.node(next(self.events), depth=1)
                # A stray `---` at either end makes an empty document, which is ignored.
                if value is not None and result is not None:
                    raise invalid("a second document starts", self.line(event), "Send one at a time.")
                result = result if value is None else value
        return result

    def line(self, event: Any) -> int:
        return self.first_line + int(event.start_mark.line)

    def node(self, event: Any, depth: int) -> Any:
        if _is(event, "AliasEvent"):
            return self.alias(event)
        if event.tag:
            raise invalid("`!` starts a tag", self.line(event), f"Tags are not read: take it out. {QUOTE_IT}")
        if event.anchor:
            self.anchors[event.anchor] = None
        before = self.weight
        self.weight += _WEIGHT
        value: Any
        if _is(event, "ScalarEvent"):
            value = self.scalar(event)
        elif depth > MAX_DEPTH:
            raise too_deep()
        else:
            value = self.sequence(event, depth) if _is(event, "SequenceStartEvent") else self.mapping(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, self.weight - before)
        return value

    def alias(self, event: Any) -> Any:
        name, line = shorten(event.anchor, 40), self.line(event)
        if event.anchor not in self.anchors:
            raise invalid(f"`*{name}` names no earlier anchor", line, QUOTE_IT)
        anchored = self.anchors[event.anchor]
        if anchored is None:
            raise invalid(f"`*{name}` is used inside itself", line, "Write the value out.")
        self.weight += anchored.weight
        self.repeated += anchored.weight
        if self.repeated > MAX_BYTES:
            raise invalid("aliases repeat more than 2 MB of content", line, "Use fewer of them.")
        return anchored.value

    def scalar(self, event: Any) -> Any:
        self.weight += len(event.value)
        if event.style:
            return storable(event.value)
        # Text copied from a web page is often indented with such spaces, and YAML would read nested keys as outer ones.
        if _ODD_INDENT.match(event.value):
            raise invalid("a no-break or wide space is used to indent", self.line(event), "Use ordinary spaces.")
        return unquoted(event.value)

    def sequence(self, start: Any, depth: int) -> list[Any]:
        items = []
        while not _is(event := next(self.events), "SequenceEndEvent"):
            items.append(self.node(event, depth + 1))
            self.count(len(items), start)
        return items

    def mapping(self, start: Any, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        lines: dict[str, int] = {}
        while not _is(event := next(self.events), "MappingEndEvent"):
            key, line = self.key(event, depth), self.line(event)
            if key in lines:
                message = f"The key `{key[:80]}` appears twice, at line {lines[key]} and line {line}. Keep one."
                raise Unreadable("duplicate_key", message, line=line)
            lines[key] = line
            self.count(len(lines), start)
            # YAML reads `{amount: 1,000}` as an amount of 1 and a key with no value.
            if start.flow_style and not _COLON.match(self.text, event.end_mark.index):
                fix = "Put text that contains a comma in quotes, and a space after each colon."
                raise invalid(f"“{shorten(key, 40)}” is a key with no value", line, fix)
            value = self.node(next(self.events), depth + 1)
            if key == "<<" and _is(event, "ScalarEvent") and not event.style:
                merged = _merge(value, line)
            else:
                own[key] = value
        return merged | own

    def key(self, event: Any, depth: int) -> str:
        if _is(event, "MappingStartEvent") or isinstance(value := self.node(event, depth + 1), dict | list):
            raise invalid("a list or an object is used as a key", self.line(event), QUOTE_IT)
        return storable(event.value) if _is(event, "ScalarEvent") else str(value or "")

    def count(self, items: int, start: Any) -> None:
        if items > MAX_ITEMS:
            line = self.line(start)
            message = f"There are more than {MAX_ITEMS:,} items from line {line} on. Send a summary or a link."
            raise Unreadable("too_many_items", message, line=line)


def _is(event: Any, kind: str) -> bool:
    # Compare by class name, so that PyYAML is not imported until there is YAML to read.
    return type(event).__name__ == kind


def _merge(value: Any, line: int) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for source in value if isinstance(value, list) else [value]:
        if not isinstance(source, dict):
            raise invalid("`<<` is given something other than an object", line, "Write `<<: *anchor`.")
        for key, item in source.items():
            merged.setdefault(key, item)
    return merged
