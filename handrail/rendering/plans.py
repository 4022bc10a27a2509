"""Renders a Markdown artifact, such as a plan, so that each of its blocks can take a comment on its source line."""

from typing import TYPE_CHECKING

from django.utils.safestring import SafeString, mark_safe

from handrail.rendering import numbered
from handrail.rendering.highlighting import language_of
from handrail.rendering.markdown import ParseBudget, block_html, parse
from handrail.rendering.text import untrusted

if TYPE_CHECKING:
    from markdown_it.token import Token

_OPENS = ("paragraph_open", "heading_open", "table_open", "hr")
_CLOSES = ("paragraph_close", "heading_close", "table_close", "hr")


def plan(text: str, comments: numbered.Comments, parsing: ParseBudget, budget: numbered.Budget) -> SafeString | None:
    """Return None if the text must be shown as it was written."""
    # The parser counts a lone carriage return as a line break, and comments do not.
    tokens = None if "\r" in text.replace("\r\n", "") else parse(text, parsing)
    if tokens is None:
        return None
    html, lines = [], range(0)
    for token in tokens:
        if token.type in _OPENS and token.map:
            lines = range(token.map[0] + 1, token.map[1] + 1)
            html.append(
                f'<div class="row" data-at="{lines.start}"><span class="gutter" data-new="{lines.start}"></span>'
            )
        html.append(_code(token, comments, budget) if token.type in ("fence", "code_block") else block_html(token))
        if token.type in _CLOSES:
            html += ["</div>", *(comments.pop(line, "") for line in lines)]
    return mark_safe(f'<div class="markdown rendered">{"".join(html)}</div>')


def _code(token: "Token", comments: numbered.Comments, budget: numbered.Budget) -> str:
    assert token.map is not None
    label = f"<small>{untrusted(token.info)}</small>" if token.info.strip() else ""
    lines = token.content.removesuffix("\n").split("\n") if token.content else []
    start = token.map[0] + (2 if token.type == "fence" else 1)
    return label + numbered.text(lines, language_of(token.info), comments, budget, start=start)
