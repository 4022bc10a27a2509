"""The input formats (JSON, YAML and Markdown): which one the sender declared, and how each is parsed."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.detection.fences import Block, split_fences
from handoffs.parsing.json_text import read_json
from handoffs.parsing.text import read_text
from handoffs.parsing.yaml.events import invalid
from handoffs.parsing.yaml.reader import read_yaml


class Format(Enum):
    JSON = auto()
    YAML = auto()
    MARKDOWN = auto()


LANGUAGES = {
    **dict.fromkeys(("json", "jsonc", "json5"), Format.JSON),
    **dict.fromkeys(("yaml", "yml"), Format.YAML),
    **dict.fromkeys(("markdown", "md"), Format.MARKDOWN),
}
# This also matches broken JSON: after a comment, in shell quotes, or encoded twice. It does not match `[a link](…)` or
# `[2027-01-15]`.
_LIKE_JSON = re.compile(
    r"""\s*+ (?: //[^\n]*+\s*+ | /\*(?:[^*]|\*(?!/))*+\*/\s*+ )*+
    (?: ["']?\{
      | \[ [\s\[]*+ (?: [{"'] | \Z | (?:-?\d[\d.eE+]*+|true|false|null)? \s*+ (?:,|[\]\s]*+\Z) ) )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    """The part of the input to parse, with its original line numbers."""

    format: Format
    text: str

    def parse(self) -> Any:
        return read_json(self.text) if self.format is Format.JSON else read_yaml(self.text)


def read_value(raw: bytes) -> Any:
    """Parse a JSON or YAML configuration file. Its scalars may be `Typed`, which `values.plain` resolves."""
    text = read_text(raw)
    if starts_like_json(text):
        return read_json(text)
    blocks, outside = split_fences(text)
    value = unfenced(blocks[0]).parse() if len(blocks) == 1 and not outside else read_yaml(text)
    if value is None:
        raise Unreadable("empty", "The input is empty, or holds only comments. Send JSON or YAML.")
    return value


@lru_cache(16)
def declared_format(content_type: str, filename: str) -> Format | None:
    """Return the format that the content type or file name declares, or None, as for curl's default type."""
    subtype = re.split(r"[/+-]", content_type.partition(";")[0].strip().lower())[-1]
    extension = filename.strip().lower().rpartition(".")[2] if "." in filename else ""
    return LANGUAGES.get(subtype) or LANGUAGES.get(extension)


def starts_like_json(text: str) -> bool:
    return _LIKE_JSON.match(text) is not None


def unfenced(block: Block) -> Passage:
    language = LANGUAGES.get(block.language)
    if language is Format.JSON:
        return Passage(Format.JSON, block.in_place())
    if starts_like_json(block.body):
        return json_or_yaml(block.in_place()) if language is Format.YAML else Passage(Format.JSON, block.in_place())
    # Unlike JSON, truncated YAML is still valid, so only the missing fence shows that it was cut short.
    if not block.closed:
        raise invalid("a code fence that is never closed opens", block.line, "It may be cut short: send all of it.")
    return Passage(Format.YAML, block.in_place())


def json_or_yaml(text: str) -> Passage:
    """Choose the format of text that is declared as YAML but starts like JSON, such as `{to: drafter}`."""
    try:
        read_json(text)
    except Unreadable as error:
        if error.code == "invalid_json":
            return Passage(Format.YAML, text)
        raise
    return Passage(Format.JSON, text)
