"""Renders Markdown without hiding any of its text or loading anything from elsewhere.

Raw HTML, comments, entities, backslashes and link definitions are not parsed, so they stay as written. If the parser
would still lose something, such as a table's extra cell, the whole text is shown as written.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering.code import code
from handrail.rendering.folding import ROWS, fold, folded, is_long, rows_in, size_of, split
from handrail.rendering.inlines import inline
from handrail.rendering.text import UNSEEN, is_address, untrusted
from handrail.rendering.values import scrolling

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SYNTAX = "#*_`~>|:-+=[]()<!\"'.\\"
_WORK = re.compile(r"[\n!-/:-@\[-`{-~]")
_ELEMENTS = {"blockquote", "ol", "li", "thead", "tbody", "tr", "th", "td"}


class ParseBudget:
    """A page's budget for parsing Markdown. The parser is slow on hostile text, and a page can hold 2 MB of it."""

    def __init__(self, work: int = 20_000) -> None:
        self.left = work

    def take(self, text: str) -> bool:
        work = 5 + len(text) // 20
        if work <= self.left:
            work += len(_WORK.findall(text)) + 4 * text.count("[") + sum(map(_cells, text.split("\n\n")))
        if work > self.left:
            return False
        self.left -= work
        return True


def _cells(block: str) -> int:
    """Estimate a block's table cells. The parser pads short rows, so a little text can produce very many cells."""
    lines = block.split("\n")
    return len(lines) * max(line.count("|") for line in lines)


def markdown(text: str, allowance: ParseBudget, *, whole: bool = False) -> SafeString:
    tokens = parse(text, allowance)
    if tokens is None:
        return mark_safe(f'<div class="markdown">{folded(text)}</div>')
    html = _blocks(tokens) if whole or not is_long(text) else _folded(tokens, text)
    return mark_safe(f'<div class="markdown">{html}</div>')


def one_line(text: str, allowance: ParseBudget) -> SafeString:
    """Render text for a heading. Only a single paragraph is parsed, and anything else is shown as written."""
    tokens = parse(text, allowance)
    if tokens and len(tokens) == 3 and tokens[0].type == "paragraph_open":
        return mark_safe(inline(tokens[1].children or []))
    return untrusted(text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return is_address(url)

        def normalizeLink(self, url: str) -> str:
            return url

        def normalizeLinkText(self, link: str) -> str:
            return link

    parser = Parser("commonmark", {"html": False, "maxNesting": 12}).enable(["table", "strikethrough"])
    # Disabling `newline` keeps a paragraph's line breaks and indents, which matters when agents paste JSON or logs.
    parser.disable(["html_block", "html_inline", "reference", "entity", "escape", "newline"])
    parser.parse("*a*")  # It compiles its rules on first use, which must not happen in two threads at once.
    return parser


def parse(text: str, allowance: ParseBudget) -> "list[Token] | None":
    """Return None if the budget is spent, or if parsing would lose some of the text."""
    if not allowance.take(text):
        return None
    tokens = _parser().parse(text)
    lost = Counter(text) - Counter("".join(_kept(tokens)))
    is_whole = all(mark in _SYNTAX or mark == "\r" or (mark.isspace() and not UNSEEN.match(mark)) for mark in lost)
    return tokens if is_whole else None


def _kept(tokens: "Sequence[Token]") -> Iterator[str]:
    for token in tokens:
        if token.type == "inline":
            yield from _kept(token.children or [])
        elif token.markup != "autolink":
            yield token.content
            yield token.info if token.type in ("fence", "list_item_open") else ""
            yield from (str(token.attrs.get(name, "")) for name in ("href", "src", "title"))


def _folded(tokens: "list[Token]", text: str) -> str:
    """Render the blocks, and fold the later ones. A long first block is folded whole, below its opening words."""
    lines = re.split(r"\r\n?|\n", text)
    starts = [(index, token.map) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    rows = 0
    for index, (start, end) in starts:
        shown, rows = rows, rows + rows_in("\n".join(lines[start:end]))
        if rows > 2 * ROWS or shown >= ROWS:
            rest = "\n".join(lines[start:])
            opening = f'<p class="opening" aria-hidden="true">{untrusted(split(rest)[0].rstrip())} …</p>'
            more = fold(_blocks(tokens[index:]), holds=size_of(rest), source=rest)
            return _blocks(tokens[:index]) + (opening if shown < ROWS // 2 else "") + more
    return _blocks(tokens)


def _blocks(tokens: "Sequence[Token]") -> str:
    return "".join(map(block_html, tokens))


def block_html(token: "Token") -> str:
    before_table, _, after_table = scrolling("\0").partition("\0")
    match token.type:
        case "inline":
            return inline(token.children or [])
        case "fence" | "code_block":
            label = f"<small>{untrusted(token.info)}</small>" if token.info.strip() else ""
            return label + code(token.content, diff=token.info.strip() in ("diff", "patch"))
        case "heading_open":
            # Never emit a heading element, so that agents' text cannot change the page's outline.
            return f'<p class="heading{" first" if token.tag == "h1" else ""}">'
        case "paragraph_open":
            return "<p>"
        case "heading_close" | "paragraph_close":
            return "</p>"
        case "bullet_list_open":
            # Keep the bullet character, because a list of `-` and `+` items may be a diff.
            return {"+": '<ul class="plus">', "-": '<ul class="minus">'}.get(token.markup, "<ul>")
        case "bullet_list_close":
            return "</ul>"
        case "list_item_open" if token.info:
            return f'<li value="{escape(token.info)}">'
        case "th_open" | "td_open" if token.attrs.get("style") == "text-align:right":
            return f'<{token.tag} class="number">'
        case "table_open":
            return f"{before_table}<table>"
        case "table_close":
            return f"</table>{after_table}"
        case "hr":
            return "<hr>"
    assert token.tag in _ELEMENTS, token.type
    return f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
