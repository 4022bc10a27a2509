"""Which part of an input is the handoff, and in which format."""

import re
from collections.abc import Mapping

from handoffs.errors import Unreadable
from handoffs.parsing.fences import Block, split_fences
from handoffs.parsing.formats import LANGUAGES, Format, Passage, json_or_yaml, starts_like_json, unfenced
from handoffs.parsing.outlines import key_of, means_yaml
from handoffs.parsing.scalars import squash
from handoffs.text import listed

_MAX_CHATTER_LINES = 4
_MAX_CHATTER_LENGTH = 600
# Logs, error replies and settings have these keys too, so they do not show that a block is a handoff.
_COMMON = {"summary", "reason", "state", "text", "run", "kind", "fields", "phase", "tool", "checksum", "sources"}
_QUOTED_KEY = re.compile(r"""["']([\w -]{1,60}+)["']\s*+:""")
_STRUCTURE = re.compile(r"\s*+(#{1,6}\s|[-*+]\s|\d+[.)]\s|\||---|===)")
_LOOSE_JSON = re.compile(r'\{\s*+"')


def find_handoff(text: str, declared: Format | None, names: Mapping[str, str]) -> Passage:
    """`names` gives the field for each squashed spelling of a key."""
    if not text.strip():
        raise Unreadable("empty", "The input is empty. Send a JSON object, YAML or a Markdown note.")
    # A note may open with a template's `{{`, and JSON never does.
    if starts_like_json(text) and not (declared is Format.MARKDOWN and text.lstrip().startswith(("{{", "{%"))):
        return json_or_yaml(text) if declared is Format.YAML else Passage(Format.JSON, text)
    blocks, outside = split_fences(text)
    if block := _wrapped(blocks, outside, declared, names):
        return unfenced(block)
    if declared:
        return Passage(declared, text)
    # One bare word is a slip, such as `curl -d handoff.json` without the @.
    if text.isascii() and len(text.split(maxsplit=1)) == 1:
        return Passage(Format.JSON, text)
    if "\x00" in text:
        raise Unreadable("bad_encoding", "This is not a text file. Send JSON, YAML or Markdown, saved as UTF-8.")
    if blocks:
        return Passage(Format.MARKDOWN, text)
    if means_yaml(text, names):
        return Passage(Format.YAML, text)
    _refuse_json_behind_words(text, names)
    return Passage(Format.MARKDOWN, text)


def _wrapped(
    blocks: list[Block], outside: list[str], declared: Format | None, names: Mapping[str, str]
) -> Block | None:
    """The block that is the whole message. In a note, a block is only an illustration."""
    may_be_note = declared in (None, Format.MARKDOWN)
    if not blocks or not _is_chatter(outside, names, may_be_note=may_be_note):
        return None
    candidates = [block for block in blocks if _holds_data(block, names)]
    if may_be_note and len(candidates) < len(blocks):
        return None
    if may_be_note and outside and not any(_names_fields(block.body, names) for block in candidates):
        return None
    if len(candidates) > 1:
        places = listed([f"line {block.line}" for block in candidates[:5]])
        message = f"The code blocks at {places} could each be the handoff. Send only one."
        raise Unreadable("ambiguous_format", message, line=candidates[1].line)
    return candidates[0] if candidates else None


def _is_chatter(lines: list[str], names: Mapping[str, str], *, may_be_note: bool = True) -> bool:
    """Words such as "Here is the handoff:", which can be dropped."""
    if may_be_note and (
        len(lines) > _MAX_CHATTER_LINES
        or sum(map(len, lines)) > _MAX_CHATTER_LENGTH
        or any(_STRUCTURE.match(line) for line in lines)
    ):
        return False
    return not any(key_of(line.replace("*", "").strip(), names) for line in lines)


def _holds_data(block: Block, names: Mapping[str, str]) -> bool:
    if block.language:
        return LANGUAGES.get(block.language) in (Format.JSON, Format.YAML)
    return starts_like_json(block.body) or (_names_fields(block.body, names) and means_yaml(block.body, names))


def _names_fields(body: str, names: Mapping[str, str]) -> bool:
    found = {names.get(squash(key)) for key in _QUOTED_KEY.findall(body)}
    found |= {key_of(line.strip("{ \t"), names) for line in body.split("\n")}
    return bool(found - _COMMON - {None})


def _refuse_json_behind_words(text: str, names: Mapping[str, str]) -> None:
    """No fence shows where it ends, and as a note its fields would go unread."""
    opening = _LOOSE_JSON.search(text, 0, _MAX_CHATTER_LENGTH)
    if opening is None:
        return
    before, rest = text[: opening.start()], text[opening.start() :]
    around = [line for line in f"{before}\n{rest.rpartition('}')[2]}".split("\n") if line.strip()]
    if _is_chatter(around, names) and _names_fields(rest, names):
        line = before.count("\n") + 1
        message = f"There are words before the JSON at line {line}. Take them out, or put the JSON in a code fence."
        raise Unreadable("invalid_json", message, line=line)
