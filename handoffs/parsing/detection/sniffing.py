"""Find the part of an input that is the handoff, and tell whether it is JSON, YAML or Markdown."""

import re
from collections.abc import Mapping

from handoffs.errors import Unreadable
from handoffs.parsing.detection.fences import Block, split_fences
from handoffs.parsing.detection.outlines import key_of, means_yaml
from handoffs.parsing.formats import LANGUAGES, Format, Passage, json_or_yaml, starts_like_json, unfenced
from handoffs.parsing.scalars import fold_key
from handoffs.text import listed

_MAX_FILLER_LINES = 4
_MAX_FILLER_LENGTH = 600
# Logs, error replies and settings have these keys too, so they do not show that a block is a handoff.
_GENERIC_KEYS = {"summary", "reason", "state", "text", "run", "kind", "fields", "phase", "tool", "checksum", "sources"}
_QUOTED_KEY = re.compile(r"""["']([\w -]{1,60}+)["']\s*+:""")
_MARKDOWN_STRUCTURE = re.compile(r"\s*+(#{1,6}\s|[-*+]\s|\d+[.)]\s|\||---|===)")
_LOOSE_JSON = re.compile(r'\{\s*+"')


def find_handoff(text: str, declared: Format | None, names: Mapping[str, str]) -> Passage:
    """`names` maps each accepted spelling of a key, as `scalars.fold_key` normalises it, to its field."""
    if not text.strip():
        raise Unreadable("empty", "The input is empty. Send a JSON object, YAML or a Markdown note.")
    # A note may open with a template's `{{`, and JSON never does.
    if starts_like_json(text) and not (declared is Format.MARKDOWN and text.lstrip().startswith(("{{", "{%"))):
        return json_or_yaml(text) if declared is Format.YAML else Passage(Format.JSON, text)
    blocks, outside = split_fences(text)
    if block := _block_with_handoff(blocks, outside, declared, names):
        return unfenced(block)
    if declared:
        return Passage(declared, text)
    # A single word is a mistake, such as `curl -d handoff.json` without the @. The JSON parser will refuse it.
    if text.isascii() and len(text.split(maxsplit=1)) == 1:
        return Passage(Format.JSON, text)
    if "\x00" in text:
        raise Unreadable("bad_encoding", "This is not a text file. Send JSON, YAML or Markdown, saved as UTF-8.")
    if blocks:
        return Passage(Format.MARKDOWN, text)
    if means_yaml(text, names):
        return Passage(Format.YAML, text)
    _refuse_json_after_prose(text, names)
    return Passage(Format.MARKDOWN, text)


def _block_with_handoff(
    blocks: list[Block], outside: list[str], declared: Format | None, names: Mapping[str, str]
) -> Block | None:
    """Return the code block that holds the whole handoff, if one does. A block inside a note is only an example."""
    may_be_note = declared in (None, Format.MARKDOWN)
    if not blocks or not _is_filler(outside, names, may_be_note=may_be_note):
        return None
    candidates = [block for block in blocks if _holds_data(block, names)]
    if may_be_note and len(candidates) < len(blocks):
        return None
    if may_be_note and outside and not any(_has_handoff_keys(block.body, names) for block in candidates):
        return None
    if len(candidates) > 1:
        places = listed([f"line {block.line}" for block in candidates[:5]])
        message = f"The code blocks at {places} could each be the handoff. Send only one."
        raise Unreadable("ambiguous_format", message, line=candidates[1].line)
    return candidates[0] if candidates else None


def _is_filler(lines: list[str], names: Mapping[str, str], *, may_be_note: bool = True) -> bool:
    """Tell whether these lines are only filler that can be dropped, such as "Here is the handoff:"."""
    if may_be_note and (
        len(lines) > _MAX_FILLER_LINES
        or sum(map(len, lines)) > _MAX_FILLER_LENGTH
        or any(_MARKDOWN_STRUCTURE.match(line) for line in lines)
    ):
        return False
    return not any(key_of(line.replace("*", "").strip(), names) for line in lines)


def _holds_data(block: Block, names: Mapping[str, str]) -> bool:
    if block.language:
        return LANGUAGES.get(block.language) in (Format.JSON, Format.YAML)
    return starts_like_json(block.body) or (_has_handoff_keys(block.body, names) and means_yaml(block.body, names))


def _has_handoff_keys(body: str, names: Mapping[str, str]) -> bool:
    found = {names.get(fold_key(key)) for key in _QUOTED_KEY.findall(body)}
    found |= {key_of(line.strip("{ \t"), names) for line in body.split("\n")}
    return bool(found - _GENERIC_KEYS - {None})


def _refuse_json_after_prose(text: str, names: Mapping[str, str]) -> None:
    """Refuse unfenced JSON that follows some prose. Its end is unclear, and as a note its fields would be ignored."""
    opening = _LOOSE_JSON.search(text, 0, _MAX_FILLER_LENGTH)
    if opening is None:
        return
    before, rest = text[: opening.start()], text[opening.start() :]
    around = [line for line in f"{before}\n{rest.rpartition('}')[2]}".split("\n") if line.strip()]
    if _is_filler(around, names) and _has_handoff_keys(rest, names):
        line = before.count("\n") + 1
        message = f"There are words before the JSON at line {line}. Take them out, or put the JSON in a code fence."
        raise Unreadable("invalid_json", message, line=line)
