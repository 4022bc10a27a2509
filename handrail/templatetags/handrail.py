"""Filters and tags that every template has."""

import math
import re
from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from lucide.templatetags.lucide import lucide

from decisions.cards.approvals import resolver_obstacle
from decisions.cards.kinds import CARD_KINDS, CardKind
from decisions.models import Review
from decisions.policy.bounds import bound_in_words, percent
from handoffs import clock
from handoffs.contracts.values import in_words
from handoffs.flags import label_of
from handoffs.models import Handoff
from handoffs.text import listed, shorten
from handrail.rendering.text import counted, is_address, untrusted
from handrail.rendering.values import value
from handrail.web import labels, links
from handrail.web.auth import CurrentUser
from handrail.web.titles import allowed_title

register = template.Library()
register.filter("allowed_title", allowed_title)
register.filter("bound", bound_in_words)
register.filter("percent", percent)
register.filter("untrusted", untrusted)
register.filter("value", value)
register.filter("is_link", is_address)


@register.filter
def card_kind(review: Review) -> CardKind:
    return CARD_KINDS[review.kind]


@register.filter
def advice(message: str) -> SafeString:
    """Render one of Handrail's own messages, with the field names in its backticks as code."""
    return mark_safe(re.sub(r"`([^`<>]+)`", r"<code>\1</code>", untrusted(message)))


@register.filter
def can_be_decided_by(review: Review, current_user: CurrentUser) -> bool:
    """Whether this person may approve or reject a proposal, which may name someone else to resolve it."""
    project = current_user.project
    if project is None or not current_user.approves:
        return False
    review.project = project
    return resolver_obstacle(review, current_user.actor, current_user.roles[project]) is None


@register.filter
def in_short(data: Any) -> SafeString:
    return untrusted(shorten(in_words(data), 140))


@register.filter
def ago(moment: datetime | str, suffix: str = " ago") -> SafeString:
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    minutes = int((clock.now() - moment).total_seconds() // 60)
    if minutes < -1 or minutes >= 14 * 24 * 60:
        text = f"{moment.day} {moment:%b %Y}"
    elif minutes < 1:
        text = "just now"
    elif minutes < 60:
        text = f"{minutes} min{suffix}"
    else:
        text = f"{minutes // 60} h{suffix}" if minutes < 24 * 60 else f"{minutes // (24 * 60)} d{suffix}"
    return _time(moment, text, "ago" if suffix else "brief")


@register.filter
def at(moment: datetime) -> SafeString:
    """The time of day, which the browser turns into its own zone."""
    return _time(moment, f"{moment.day} {moment:%b, %H:%M} UTC", "clock")


def _time(moment: datetime, text: str, css: str) -> SafeString:
    stamp = clock.stamp(moment)
    return SafeString(f'<time class="{css}" datetime="{stamp}" title="{stamp[:10]} {stamp[11:19]} UTC">{text}</time>')


@register.filter
def who(actor: dict[str, Any]) -> SafeString:
    note = " (by personal key)" if actor.get("personal_key") else " (agent)" if actor["type"] == "agent" else ""
    note += " (through Slack)" if actor.get("through") == "slack" else ""
    return format_html("{}{}", untrusted(actor["name"]), note)


@register.filter
def status(handoff: Handoff) -> SafeString:
    return tag(labels.status_label(handoff))


@register.filter
def tag(label: labels.Label) -> SafeString:
    return format_html('<span class="tag {}">{}</span>', label.tone, label.text)


@register.filter
def operation_tag(state: str) -> SafeString:
    return tag(labels.OPERATIONS[state])


@register.filter
def until(moment: datetime) -> SafeString:
    minutes = math.ceil((moment - clock.now()).total_seconds() / 60)
    text = f"{minutes} min" if minutes < 120 else f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // 1440} d"
    return _time(moment, f"in {text}" if minutes > 0 else "now", "until")


@register.filter
def exactly(moment: datetime | str) -> str:
    """Give the full date and time, for printed pages where "an hour ago" means nothing."""
    return f"{datetime.fromisoformat(moment) if isinstance(moment, str) else moment:%Y-%m-%d %H:%M} UTC"


@register.filter
def review_path(review: Review) -> str:
    return links.path_of(review, review.project)


register.simple_tag(links.path_with_id)  # For long lists, since the `url` tag is several times slower.

# Django's `truncatechars` takes as long as the rest of an inbox row.
register.filter("shorten", shorten)
register.filter("counted", counted)
register.filter("listed", listed)


@register.filter
def flag_title(flag: dict[str, Any]) -> str:
    return label_of(flag)


@register.simple_tag
def icon(name: str) -> SafeString:
    return _icon(name)


@cache
def _icon(name: str) -> SafeString:
    return mark_safe(lucide(name, size=16, aria_hidden="true", **{"class": "icon"}))


@register.simple_tag
@cache
def stylesheets() -> SafeString:
    """Link every stylesheet, since htmx swaps pages without their heads. Shared ones come first, to be overridden."""
    shared = ["base.css", "controls.css", "marks.css", "shell.css"]
    others = sorted({path.name for path in settings.STATICFILES_DIRS[0].glob("css/*.css")} - set(shared))
    return format_html_join("", '<link rel="stylesheet" href="{}">', ((static(f"css/{n}"),) for n in shared + others))
