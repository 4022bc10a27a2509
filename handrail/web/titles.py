"""One-line titles for what a verdict allows. After an edit, that differs from what the agent asked for."""

from typing import Any

from decisions.audit.erase.blanks import ERASED
from decisions.models import Review
from decisions.policy.display import title_of


def allowed_title(review: Review, edit: dict[str, Any] | None = None) -> str:
    """Return the card's title with its current edit applied, or with `edit` if an earlier one is given."""
    edit = review.edit if edit is None else edit
    if not (edit or review.edit) or review.handoff is None or review.title == ERASED:
        return review.title
    return title_of(review.handoff, review.detail, edit)
