"""One-line titles for what a verdict allows. After an edit, that differs from what the agent asked for."""

from typing import Any

from decisions.models import Review
from handoffs.contracts.values import in_words
from handoffs.digests import same_json
from handoffs.text import opening, shorten


def allowed_title(review: Review, edit: dict[str, Any] | None = None) -> str:
    """Return the card's title with its current edit applied, or with `edit` if an earlier one is given."""
    edit = review.edit if edit is None else edit
    if not edit or review.handoff is None:
        return review.title
    asked = review.handoff.doc
    action = edit.get("allowed_next_action", asked.allowed_next_action)
    is_reworded = action != asked.allowed_next_action
    title = opening(action, 240) if is_reworded else review.title
    if same_json(edit.get("arguments", asked.arguments), asked.arguments):
        return title
    # The agent's own sentence describes the old arguments, so the tool's name takes its place.
    return f"{title if is_reworded else asked.tool or title} with {_changed(asked.arguments, edit['arguments'])}"


def _changed(asked: Any, allowed: Any) -> str:
    if not (isinstance(asked, dict) and isinstance(allowed, dict)):
        return shorten(in_words(allowed), 160)
    differing = [name for name in allowed if name not in asked or not same_json(asked[name], allowed[name])]
    changes = [f"{name}: {shorten(in_words(allowed[name]), 60)}" for name in differing]
    return shorten(", ".join([*changes, *(f"no {name}" for name in asked if name not in allowed)]), 160)
