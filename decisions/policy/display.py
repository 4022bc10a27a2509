"""How a request is shown: its title, and the arguments that come first or are links.

A rule's `title`, `show` and `links` are copied to its card's `detail`, so a later policy does not change the card.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from decisions.policy.rules import Rule
from handoffs.actions import placeholders, titles
from handoffs.actions.arguments import Path, locate
from handoffs.document import Document, Kind
from handoffs.models import Handoff
from handoffs.text import opening, shorten

Display = dict[str, Any]


@dataclass(frozen=True)
class Leading:
    """An argument that a card shows before the others."""

    path: Path
    value: Any
    address: str


def display_of(rule: Rule) -> Display:
    return rule.model_dump(include={"title", "show", "links"}, exclude_defaults=True)


def headline_of(document: Document) -> str:
    """Return a handoff's line in lists and timelines, when no rule gives it a title."""
    return titles.default_title(document) if document.kind == Kind.ACTION else document.headline()


def title_of(handoff: Handoff, display: Display, edit: dict[str, Any] | None = None) -> str:
    """Return the title of the request as it was sent, or with a reviewer's edit."""
    edit, asked = edit or {}, handoff.doc
    document = asked.model_copy(update=edit)
    is_reworded = document.allowed_next_action != asked.allowed_next_action
    title = placeholders.fill_text(display.get("title", ""), partial(_value, handoff, document))
    if handoff.kind != Kind.ACTION:
        return opening(document.allowed_next_action, 240) if is_reworded else shorten(title, 240) or handoff.headline
    changed = titles.changed_paths(asked.arguments, document.arguments) if "arguments" in edit else []
    title = title or titles.default_title(document, changed=changed)
    # A reviewer's own wording can narrow what is allowed, so it comes first.
    wording = opening(document.allowed_next_action, 120) if is_reworded else ""
    return shorten(f"{wording} · {title}" if wording and title != document.headline() else title, titles.LONGEST)


def leading_arguments(handoff: Handoff, display: Display, edit: dict[str, Any]) -> list[Leading]:
    """Return the arguments that `show` names and then those that `links` names, without any that are missing."""
    document, links, leading = handoff.doc.model_copy(update=edit), display.get("links", {}), []
    for name in dict.fromkeys([*display.get("show", []), *links]):
        if found := locate(document.arguments, name):
            address = placeholders.fill_address(links.get(name, ""), partial(_value, handoff, document))
            leading.append(Leading(*found, address))
    return leading


def _value(handoff: Handoff, document: Document, name: str) -> Any:
    own = {"tool": document.tool, "from": handoff.sender, "to": handoff.receiver, "task": handoff.task.ref}
    # An action has no receiver, so `{to}` is then the argument of that name, such as a mail's recipient.
    if own.get(name):
        return own[name]
    given = document.arguments if handoff.kind == Kind.ACTION else document.fields
    found = locate(given, name.removeprefix("arguments."))
    return found[1] if found else None
