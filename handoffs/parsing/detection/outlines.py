"""Guesses whether undeclared input is a YAML handoff or a Markdown note, from its least indented lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from handoffs.errors import Unreadable
from handoffs.parsing.scalars import fold_key

ROUTING = ("kind", "task_ref", "from", "to")

_KEY = re.compile(r"""["']?(\w[\w .-]{0,60}+)["']?[ \t]*+:(?:\s++|$)(.*)""")
_JOINED = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")
_HEADING = re.compile(r"(#{1,6})[ \t]++[^#\s]")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(.*?)^(?:---|\.\.\.)[ \t]*+$(.*)", re.DOTALL | re.MULTILINE)


@dataclass
class _Outline:
    known: set[str] = field(default_factory=set)
    for_programs: bool = False  # has a routing key, or a key spelt like `next_step`
    pairs: int = 0
    prose: int = 0  # lines that are not valid YAML
    headings: int = 0  # or YAML comments, which look the same
    subheading: int = 0  # the line of the first `##`
    has_section: bool = False  # a heading with prose right under it


def key_of(line: str, names: Mapping[str, str]) -> str | None:
    """Return the field that a `key: value` line sets, or None."""
    pair = _KEY.match(line)
    return names.get(fold_key(pair[1])) if pair else None


def means_yaml(text: str, names: Mapping[str, str]) -> bool:
    """Return whether the text is meant as a YAML handoff, even a broken one.

    When in doubt this returns False, because parsing text as a note loses nothing.
    """
    if (parts := _FRONT_MATTER.match(text)) and parts[2].strip():
        head, body = _outline(parts[1], names), _outline(parts[2], names)
        # If the same field is set on both sides of `---`, these are two YAML documents and not front matter.
        return bool(head.known & body.known) and not body.prose and not body.headings
    found = _outline(text, names)
    if not found.known or found.has_section:
        return False
    if found.prose:
        return not found.subheading and (found.for_programs or not found.headings) and _mostly_pairs(found)
    if found.subheading and found.for_programs:
        raise Unreadable(
            "ambiguous_format",
            f"Line {found.subheading} may be a Markdown heading or a YAML comment. Send this as text/markdown "
            "or application/yaml, name the file .md or .yaml, or start a comment with a single #.",
            line=found.subheading,
        )
    return found.for_programs or not found.headings


def _mostly_pairs(found: _Outline) -> bool:
    return len(found.known) >= 2 and found.pairs > found.prose


def _outline(text: str, names: Mapping[str, str]) -> _Outline:
    found = _Outline()
    margin: int | None = None
    takes_items = under_heading = False
    for number, whole in enumerate(text.split("\n"), start=1):
        line = whole.strip()
        indent = len(whole) - len(whole.lstrip())
        if not line or line in ("---", "...") or line.startswith("%YAML") or (margin is not None and indent > margin):
            continue
        if line.startswith("#"):
            if heading := _HEADING.match(line):
                found.headings += 1
                found.subheading = found.subheading or (number if len(heading[1]) > 1 else 0)
                under_heading = True
            continue
        margin = indent
        if pair := _KEY.match(line):
            found.pairs += 1
            takes_items = not pair[2] or pair[2].startswith(("#", "&"))
            if name := names.get(fold_key(pair[1])):
                found.known.add(name)
                found.for_programs |= name in ROUTING or bool(_JOINED.search(pair[1]))
        elif not (takes_items and line.split()[0] == "-") and line not in ("]", "}"):
            found.prose += 1
            found.has_section |= under_heading
        under_heading = False
    return found
