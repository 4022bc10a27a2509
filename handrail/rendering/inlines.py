"""Renders inline Markdown: the emphasis, code and links inside a paragraph."""

import re
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from handrail.rendering.text import escaped, is_address

if TYPE_CHECKING:
    from markdown_it.token import Token

_BARE_ADDRESS = re.compile(r"((?:https?://|mailto:)[^\s<>\"]+)")


def inline(tokens: "Sequence[Token]") -> str:
    html: list[str] = []
    endings: list[str] = []
    for index, token in enumerate(tokens):
        if token.nesting < 0:
            html.append(endings.pop())
        elif token.type == "link_open":
            # Only the URL itself is clickable, so a label cannot disguise where a link leads.
            is_own_label = token.markup == "autolink" or tokens[index + 1].content == token.attrs["href"]
            endings.append(_title(token) if is_own_label else _destination(token, "href"))
        elif token.nesting > 0:
            is_meant = _is_emphasis(tokens, index)
            html.append(f"<{token.tag}>" if is_meant else token.markup)
            endings.append(f"</{token.tag}>" if is_meant else token.markup)
        elif token.type == "image":
            html.append(f'<i class="absent">image, not loaded</i> {escaped(token.content)}{_destination(token, "src")}')
        elif token.type == "code_inline":
            html.append(f"<code>{escaped(token.content)}</code>")
        else:
            parts = _BARE_ADDRESS.split(token.content)
            html += (_bare(part) if place % 2 else escaped(part) for place, part in enumerate(parts))
    return f"<bdi>{''.join(html)}</bdi>"


def _is_emphasis(tokens: "Sequence[Token]", index: int) -> bool:
    """Return whether the markup is meant as emphasis. In `__init__`, `2*3*4` and `src/*/a/*.py` it is not."""
    before = tokens[index - 1].content[-1:] if index and tokens[index - 1].type == "text" else ""
    after = tokens[index + 1].content[:1] if tokens[index + 1].type == "text" else ""
    starts_a_word = not before.strip() or before in "([\"'“‘—"
    return "_" not in tokens[index].markup and starts_a_word and after not in (".", "/")


def _bare(text: str) -> str:
    address = text.rstrip(".,;:!?'*]" if "(" in text else ".,;:!?'*])")
    return _link(address) + escaped(text[len(address) :])


def _link(address: str) -> str:
    if not is_address(address):
        return escaped(address)
    return f'<a href="{escape(address)}" dir="ltr" rel="noopener noreferrer" target="_blank">{escaped(address)}</a>'


def _destination(token: "Token", attribute: str) -> str:
    return f' <span class="destination">({_link(str(token.attrs[attribute]))}{_title(token)})</span>'


def _title(token: "Token") -> str:
    return f" “{escaped(str(token.attrs['title']))}”" if "title" in token.attrs else ""
