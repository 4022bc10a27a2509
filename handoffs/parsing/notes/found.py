"""Collects the values that have been read from a note's sections."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.notes import evidence
from handoffs.parsing.notes.items import Item, admits_unfinished, row_is_unfinished, without_open_boxes
from handoffs.parsing.notes.placeholders import denies
from handoffs.parsing.values import MAX_ITEMS
from handoffs.parsing.vocabulary.prohibitions import prohibitions_in, starts_with_a_prohibition
from handoffs.parsing.vocabulary.statements import is_settled
from handoffs.text import shorten

PROSE = ("goal", "summary", "reason", "return_when", "allowed_next_action", "phase")
# Other sections are searched for prohibitions until a note has this many constraints. Later ones stay in their text.
MAX_FOUND = 500
_STILL_OPEN = ("planned", "open_questions", "awaiting_approval")
# `Completed: 2026-03-01` and `Verified: no` only answer their label, so they are not list items.
_ONLY_AN_ANSWER = re.compile(r"[\W\d]*|(?:yes|no|true|false)\W*", re.I)


@dataclass
class Found:
    values: dict[str, list[Any]] = field(default_factory=dict)
    kept: list[tuple[str, str]] = field(default_factory=list)  # under `fields`, by heading
    _constraints: set[str] = field(default_factory=set)

    def add(self, name: str, value: Any) -> None:
        if name == "constraints":
            if value in self._constraints:
                return
            self._constraints.add(value)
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

    def keep_part(self, heading: str, markdown: str) -> None:
        """Keep what is left of a section that was read, together with any part of it that was kept just before."""
        if markdown and self.kept and self.kept[-1][0] == heading:
            markdown = f"{self.kept.pop()[1]}\n\n{markdown}"
        self.keep(heading, markdown)

    def find_prohibitions(self, markdown: str, *, only_orders: bool = False, subject: str = "") -> list[str]:
        """Add the prohibitions in some text to the constraints, while there is room for them, and return them."""
        room = max(0, MAX_FOUND - len(self._constraints))
        sentences = list(islice(prohibitions_in(markdown, only_orders=only_orders), room))
        for sentence in sentences:
            self.add("constraints", f"{subject}: {sentence}" if subject else sentence)
        return sentences

    def place(self, items: list[Item], name: str, *, heading: str, context: str, forbids: bool = False) -> None:
        """Add each item to the field `name`, or to the one that its checkbox implies. Keep the rest under `heading`.

        With `forbids`, the context is a heading such as "Never", which an item needs unless it has its own negation.
        """
        left: list[str] = []
        header = ""
        for item in items:
            says_it_all = forbids and starts_with_a_prohibition(item.text)
            if not self._place(item, name, "" if says_it_all else context):
                left += [item.header, item.source] if item.header not in ("", header) else [item.source]
                header = item.header
        self.keep_part(f"{heading}: {context}" if context and context not in heading else heading, "\n".join(left))

    def _place(self, item: Item, name: str, context: str) -> bool:
        if (denies(item.text) and not _may_sound_clear(item, name)) or _ONLY_AN_ANSWER.fullmatch(item.text):
            return False
        is_over = item.state in ("done", "doubtful") or (name in _STILL_OPEN and is_settled(item.text))
        if name in _STILL_OPEN and not is_over and starts_with_a_prohibition(item.text):
            name = "constraints"
        elif name != "constraints" and not item.cells and item.state != "doubtful":
            self.find_prohibitions(item.text, only_orders=name not in (*_STILL_OPEN, "decisions"))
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
        if (
            item.state == "doubtful"
            or (is_over and name in _STILL_OPEN)
            or (item.state == "open" and name == "decisions")
        ):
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


def _may_sound_clear(item: Item, name: str) -> bool:
    """Return whether words like an "all clear" are a real item here: "No code changes" as a rule, "All tests pass"."""
    if name == "constraints":
        return bool(re.match(r"\W*no [\w ]{0,30}(?:changes|work)\b", item.text, re.I))
    return name not in _STILL_OPEN and bool(re.match(r"\W*(?:all|everything)\b", item.text, re.I))
