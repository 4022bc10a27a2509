"""Collects the values that have been read from a note's sections."""

import re
from dataclasses import dataclass, field
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.notes import evidence
from handoffs.parsing.notes.items import Item, admits_unfinished, row_is_unfinished, without_open_boxes
from handoffs.parsing.notes.placeholders import denies
from handoffs.parsing.values import MAX_ITEMS
from handoffs.text import shorten

PROSE = ("goal", "summary", "reason", "return_when", "allowed_next_action", "phase")
# `Completed: 2026-03-01` and `Verified: no` only answer their label, so they are not list items.
_ONLY_AN_ANSWER = re.compile(r"[\W\d]*|(?:yes|no|true|false)\W*", re.I)


@dataclass
class Found:
    values: dict[str, list[Any]] = field(default_factory=dict)
    kept: list[tuple[str, str]] = field(default_factory=list)  # under `fields`, by heading

    def add(self, name: str, value: Any) -> None:
        values = self.values.setdefault(name, [])
        values.append(value)
        if len(values) > MAX_ITEMS and name not in PROSE:
            raise Unreadable(
                "too_many_items",
                f"The note has more than {MAX_ITEMS:,} items for `{name}`. Send a summary or a link.",
            )

    def keep(self, heading: str, markdown: str) -> None:
        if markdown:
            self.kept.append((heading, markdown))

    def place(self, items: list[Item], name: str, *, heading: str, context: str) -> None:
        """Add each item to the field `name`, or to the one that its checkbox implies. Keep the rest under `heading`."""
        left: list[str] = []
        header = ""
        for item in items:
            if not self._place(item, name, context):
                left += [item.header, item.source] if item.header not in ("", header) else [item.source]
                header = item.header
        self.keep(f"{heading}: {context}" if context and context != heading else heading, "\n".join(left))

    def _place(self, item: Item, name: str, context: str) -> bool:
        if denies(item.text) or _ONLY_AN_ANSWER.fullmatch(item.text):
            return False
        if name == "artifacts":
            artifacts = evidence.artifacts_in(item, context) if item.state != "doubtful" else []
            for artifact in artifacts:
                self.add(name, artifact)
            return bool(artifacts)
        lead = f"{context}: " if context else ""
        if name in ("checks", "passed", "not_performed"):
            if result := evidence.result_of(item, name):
                self.add("checks", {"claim": lead + item.text, "result": result})
            return bool(result)
        if name in ("completed", "planned", "summary"):
            name = {"done": "completed", "open": "planned"}.get(item.state, name)
        settled = item.state == "done" and name in ("open_questions", "awaiting_approval")
        if item.state == "doubtful" or settled or (item.state == "open" and name == "decisions"):
            return False
        if name == "completed":
            return self._complete(item, lead)
        self.add(name, lead + item.text)
        return True

    def _complete(self, item: Item, lead: str) -> bool:
        text, unticked = without_open_boxes(item.text)
        lines = text.split("\n")
        if row_is_unfinished(item) or any(map(admits_unfinished, lines)):
            return False
        for step in filter(None, unticked):
            self.add("planned", f"{lead}{shorten(lines[0]).removesuffix(':')}: {step}")
        if item.state == "done" or len(lines) > 1 or not unticked:
            self.add("completed", lead + text)
        return True
