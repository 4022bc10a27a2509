"""Parses Markdown into a flat list of blocks, each holding its own source text.

Only the outermost blocks are parsed. Quotes, nested lists, link definitions and table cells stay text, because the
parser's rules for them can take quadratic time, or skip whatever lies past their nesting limit.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from handoffs.errors import Unreadable
from handoffs.parsing.notes import labels
from handoffs.parsing.notes.titles import meaning
from handoffs.parsing.text import storable, unix_lines
from handoffs.parsing.vocabulary.terms import MAX_TITLE

MAX_LINES = 50_000
LABEL_LEVEL = 7  # a bold line ranks below every real heading

Kind = Literal["heading", "open", "close", "label", "paragraph", "item", "table", "code", "unclosed", "rule"]

_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]*")
_WRAPPER = re.compile(r"(`{3,}|~{3,})[ \t]*(?:markdown|md)[ \t]*", re.I)


@dataclass(frozen=True)
class Block:
    kind: Kind
    source: str
    text: str = ""  # without its list marker or label
    title: str = ""
    level: int = 0
    tight: bool = False  # no blank line above it


def normalised(text: str) -> str:
    text = storable(unix_lines(text)).removeprefix("\ufeff")
    if text.removesuffix("\n").count("\n") >= MAX_LINES:
        raise Unreadable("too_large", f"The note goes on past line {MAX_LINES:,}. Send a shorter one, or a link.")
    return text


def unfenced(text: str) -> str:
    """Remove colour codes, a common indent and a code fence around the whole note. Line numbers are preserved."""
    text = re.sub(r"\x1b\[[\d;]{0,20}m", "", text)
    lines = textwrap.dedent("\n".join(line.rstrip() for line in text.rstrip().split("\n"))).split("\n")
    first = next((number for number, line in enumerate(lines) if line), 0)
    if (fence := _WRAPPER.fullmatch(lines[first])) and lines[-1] == fence[1]:
        lines[first] = lines[-1] = ""
    return "\n".join(lines)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _emit(state: StateBlock, kind: str, start: int, end: int) -> bool:
    state.push(kind, "", 0).map = [start, end]
    state.line = end
    return True


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return (silent or state.level == 0) and rules_block.list_block(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    last = start + 2
    while last < end and "|" in _line(state, last) and state.sCount[last] >= state.blkIndent:
        if _line(state, last).startswith(("# ", "##")):
            break
        last += 1
    return _emit(state, "table", start, last)


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A parser rule for HTML comments, which are a template's instructions and not content."""
    if state.sCount[start] or not _line(state, start).startswith("<!--"):
        return False
    if state.bMarks[start] > state.env["last_comment_end"]:
        return False
    if silent:
        return True
    last = next((number for number in range(start, end) if "-->" in _line(state, number)), end - 1)
    followed = _line(state, last).partition("-->")[2].strip()
    return _emit(state, "paragraph_open" if followed else "comment", start, last + 1)


def _structure(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A parser rule that makes a label or a tag end the paragraph or list above it, even with no blank line between."""
    if state.sCount[start] >= (state.blkIndent or 4):
        return False
    line = _line(state, start)
    if labels.tag(line, state.env["tags"]) or labels.heading(line):
        return silent or _emit(state, "paragraph_open", start, start + 1)
    return silent and labels.label(line) is not None


_PARSER = MarkdownIt("commonmark").disable(["blockquote", "reference", "html_block", "inline", "text_join"])
_PARSER.block.ruler.at("list", _list, {"alt": ["paragraph"]})
_PARSER.block.ruler.before("code", "flat_table", _table, {"alt": ["paragraph"]})
_PARSER.block.ruler.before("lheading", "comment", _comment, {"alt": ["paragraph"]})
_PARSER.block.ruler.after("lheading", "structure", _structure, {"alt": ["paragraph"]})


def blocks_of(body: str) -> Iterator[Block]:
    body = re.sub(r"(?m)^(?:[•◦▪][ \t\xa0]|[-*]\xa0)", "- ", body)
    lines, tags = body.split("\n"), labels.closed_tags(body)
    for token in _PARSER.parse(body, {"tags": tags, "last_comment_end": body.rfind("-->")}):
        if token.map and (token.level == 0 or token.type == "list_item_open"):
            start, end = token.map
            yield from _blocks(token, lines[start:end], tags, tight=start > 0 and bool(lines[start - 1]))


def _blocks(token: Token, lines: list[str], tags: frozenset[str], *, tight: bool) -> Iterator[Block]:
    source = "\n".join(lines).rstrip()
    if token.type == "list_item_open":
        first, _, rest = source.partition("\n")
        text = f"{_MARKER.sub('', first, count=1)}\n{textwrap.dedent(rest)}".strip()
        yield Block("item", source, text, tight=tight)
    elif token.type == "heading_open" and token.markup.startswith("#"):
        title = source.strip().lstrip("#")
        title = title.rstrip("#") if title.rstrip("#").endswith(" ") else title
        yield Block("heading", source, title=labels.unstyled(title), level=len(token.markup))
    elif token.type == "heading_open":
        yield from _underlined(lines, tags, level=int(token.tag[1]), tight=tight)
    elif token.type == "paragraph_open":
        yield from _paragraph(lines, tags, tight=tight)
    elif token.type == "fence":
        closed = len(lines) > 1 and lines[-1].strip().startswith(token.markup)
        yield Block("code" if closed else "unclosed", source, source, tight=tight)
    elif kind := _KINDS.get(token.type):
        yield Block(kind, source, source, tight=tight)


_KINDS: dict[str, Kind] = {"table": "table", "code_block": "code", "hr": "rule"}


def _underlined(lines: list[str], tags: frozenset[str], *, level: int, tight: bool) -> Iterator[Block]:
    """Decide whether text above `---` is a heading or, just as often, a paragraph above a horizontal rule."""
    *above, last, underline = lines
    title = labels.unstyled(last)
    is_prose = title.endswith((".", "。", "!")) or title.startswith((">", "<")) or len(title) > MAX_TITLE // 2
    is_value = labels.label(last.strip()) is not None or (len(underline.strip()) <= 3 and (above or tight))
    known = meaning(title)
    if level == 1 or (known.field and not known.value and not is_prose) or not (is_prose or is_value):
        yield from _paragraph(above, tags, tight=tight)
        yield Block("heading", f"{last}\n{underline}", title=title, level=level)
    else:
        yield from _paragraph([*above, last], tags, tight=tight)
        yield Block("rule", underline)


def _paragraph(lines: list[str], tags: frozenset[str], *, tight: bool) -> Iterator[Block]:
    if not lines:
        return
    first, rest = lines[0].strip(), lines[1:]
    if tag := labels.tag(first, tags):
        closes, name, after = tag
        yield Block("close" if closes else "open", first.removesuffix(after), title=name, tight=tight)
        rest, tight = [after, *rest], True
    elif heading := labels.heading(first):
        yield Block("heading", first, title=heading[0], level=heading[1] or LABEL_LEVEL, tight=tight)
        tight = True
    elif label := labels.label(first):
        yield Block("label", "\n".join(lines), "\n".join([label[1], *rest]), title=label[0], tight=tight)
        return
    else:
        rest = lines
    if text := "\n".join(rest).strip():
        yield Block("paragraph", text, text, tight=tight)
