"""Parses a Markdown note into the keys of a handoff document. Anything uncertain is kept under `fields`."""

from typing import Any

from handoffs.parsing.notes.blocks import blocks_of, normalised, unfenced
from handoffs.parsing.notes.front_matter import hands_over, joined, split, status_in
from handoffs.parsing.notes.outline import outline
from handoffs.parsing.notes.sections import read_sections
from handoffs.parsing.values import within_limits


def read_note(text: str) -> dict[str, Any]:
    """Parse a note into a mapping for `document_from`. It has a `kind` only if the front matter gives one."""
    text = normalised(text)
    front, body = split(unfenced(text))
    found = read_sections(outline(blocks_of(body)), hands_over=hands_over(front), status=status_in(front))
    note: dict[str, Any] = within_limits(joined(front, found) | {"text": text})
    return note
