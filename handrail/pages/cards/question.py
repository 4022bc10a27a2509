"""What a question's card shows."""

from typing import Any

from decisions.models import Review
from handrail.pages.cards.context import decisions_in_force
from handrail.web.auth import CurrentUser


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    readbacks = review.handoff.readbacks.all() if review.handoff else []
    return {"readbacks": readbacks, "in_force": decisions_in_force(review)}
