"""Writes YAML, and moves the text of a policy or a contract into and out of the document, with its comments.

The text is moved line by line and then parsed to check that it still says the same. If it does not, as when it uses an
anchor from elsewhere in the document, the values are written out afresh.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import islice, takewhile
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.detection.fences import split_fences
from handoffs.parsing.formats import read_value, starts_like_json, unfenced
from handoffs.parsing.lines import line_finder
from handoffs.parsing.text import read_text
from handoffs.parsing.values import Typed, plain
from handoffs.parsing.yaml.reader import read_yaml
from handoffs.parsing.yaml.scalars import unquoted

_DOCUMENT_START = re.compile(r"^---[ \t]*\n", re.MULTILINE)


def dump(value: dict[str, Any], *, compact: bool = False) -> str:
    """Write YAML that `read_value` reads as the same value. If `compact`, innermost lists and objects take one line."""
    import yaml

    dumper = _dumper()(None, default_flow_style=None if compact else False, sort_keys=False)
    node = dumper.represent_data(value)
    node.flow_style = False  # A text that starts with a brace would be read as JSON.
    return str(yaml.serialize(node, Dumper=_dumper(), allow_unicode=True, width=2**30))


@cache
def _dumper() -> Any:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

        def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
            super().increase_indent(flow, False)

    def unquoted_scalar(dumper: Any, spelling: str) -> Any:
        # PyYAML leaves out the quotes only if the tag is the one that it would guess, by the rules of YAML 1.1.
        return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, spelling, (True, False)), spelling)

    def text(dumper: Any, value: str) -> Any:
        if isinstance(value, Typed) and not isinstance(value.value, str):
            return unquoted_scalar(dumper, str(value))
        is_read_as_text = isinstance(getattr(unquoted(value), "value", None), str)
        style = None if is_read_as_text and value.isprintable() else '"'
        return dumper.represent_scalar("tag:yaml.org,2002:str", str(value), style)

    Dumper.add_representer(str, text)
    Dumper.add_multi_representer(str, text)
    Dumper.add_representer(float, lambda dumper, value: unquoted_scalar(dumper, repr(value)))
    return Dumper


def nested(key: str, text: str) -> str:
    """Put YAML text under a key."""
    lines = (f"  {line}" if line else "" for line in text.removesuffix("\n").split("\n"))
    return dump({key: None}).removesuffix(" null\n") + "\n" + "\n".join(lines) + "\n"


def without_fence(text: str) -> str:
    """Return what a text that is one Markdown code block holds, on the same lines."""
    blocks, outside = split_fences(text)
    return unfenced(blocks[0]).text if len(blocks) == 1 and not outside else text


class Parts:
    """Cuts parts out of one document."""

    def __init__(self, document: str) -> None:
        yaml = "" if starts_like_json(document) else document
        self._lines, self._line_of = yaml.split("\n"), line_finder(yaml)

    def text_under(self, path: Sequence[str | int], value: dict[str, Any]) -> str | None:
        """Return the lines that hold `value` under the key at `path`, or None if they cannot be read on their own."""
        if (number := self._line_of(path)) is None or number > len(self._lines):
            return None
        depth, below = _indent(self._lines[number - 1]), islice(self._lines, number, None)
        lines = list(takewhile(lambda line: _indent(line) > depth or not _has_content(line), below))
        # A comment at the end that is not indented under the key introduces the next key.
        while lines and (not lines[-1].strip() or _indent(lines[-1]) <= depth):
            lines.pop()
        margin = min((_indent(line) for line in lines if _has_content(line)), default=0)
        text = "".join(line[min(margin, _indent(line)) :] + "\n" for line in lines).lstrip("\n")
        try:
            return text if not starts_like_json(text) and _is_same(read_value(text.encode()), value) else None
        except Unreadable:
            return None


def as_exported(source: str) -> str:
    """Return a policy's or a contract's text as an export has it. An export of that text has the same text again."""
    value = read_value(source.encode())
    document = nested("part", _DOCUMENT_START.sub("", read_text(source.encode())))
    try:
        is_unchanged = _is_same(read_yaml(document)["part"], value)
    except Unreadable:
        is_unchanged = False
    return (is_unchanged and Parts(document).text_under(["part"], value)) or dump(value, compact=True)


def _is_same(found: Any, value: dict[str, Any]) -> bool:
    """Compare the spellings too, since `1.10` and `"1.10"` can mean different things."""
    return isinstance(found, dict) and json.dumps([found, plain(found)]) == json.dumps([value, plain(value)])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _has_content(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")
