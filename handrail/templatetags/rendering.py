"""Filters and tags, in every template, for agents' content."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from handrail.rendering import code, edits, exact, folding, markdown, restatements, turns
from handrail.rendering.text import HIDDEN_MARK

SHOWN = 8
HEADLINE = 200
T = TypeVar("T")

register = template.Library()
register.filter("folded", folding.folded)
register.filter("restated", restatements.restated)
register.filter("turn_text", turns.turn_text)
register.filter("exact_json", exact.exact_json)
register.simple_tag(edits.before_and_after)


@register.simple_tag(takes_context=True, name="markdown")
def as_markdown(context: template.Context, text: str, whole: bool = False) -> SafeString:
    return markdown.markdown(text, _allowance(context), whole=whole)


@register.simple_tag(takes_context=True)
def markdown_line(context: template.Context, text: str) -> SafeString:
    return markdown.one_line(text, _allowance(context))


def _allowance(context: template.Context) -> markdown.ParseBudget:
    return for_the_page(context, markdown.ParseBudget, markdown.ParseBudget)


def for_the_page(context: template.Context, key: Hashable, make: Callable[[], T]) -> T:
    """Return a value that the whole page shares. Only the first layer of the render context outlives an include."""
    page: dict[Any, T] = context.render_context.dicts[0]  # type: ignore[assignment]
    if key not in page:
        page[key] = make()
    return page[key]


@register.filter(name="code")
def as_code(text: str, form: str = "") -> SafeString:
    return code.code(text, diff=form == "diff")


@register.simple_tag
def whole_code(text: str) -> SafeString:
    """Render without folding, for content that is inside a fold already or is printed."""
    return code.code(text, whole=True)


@register.filter
def size(text: str) -> SafeString:
    return mark_safe(folding.size_of(text) + folding.warning_about(text))


@register.simple_block_tag
def rest(content: SafeString, count: int, nouns: str) -> SafeString:
    """Fold rows that a template has drawn."""
    warning = ' <span class="flagged bad">with hidden characters</span>' if HIDDEN_MARK in content else ""
    return mark_safe(folding.fold(content, holds=f"{count:,} {escape(nouns)}{warning}", source=""))


@register.filter
def is_text(data: Any) -> bool:
    return isinstance(data, str) and bool(data.strip())


@register.filter
def is_headline(text: str) -> bool:
    return len(text) <= HEADLINE and "\n" not in text


@register.filter
def in_two(items: Sequence[Any]) -> dict[str, Sequence[Any]]:
    """Split a long list into the items to show and those to fold."""
    items = list(items)
    shown = SHOWN if len(items) > 2 * SHOWN else len(items)
    return {"first": items[:shown], "rest": items[shown:]}
