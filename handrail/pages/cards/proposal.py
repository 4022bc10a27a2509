"""What a proposal's card shows."""

from typing import Any

from decisions.models import Review
from handrail.pages.cards.context import decisions_in_force
from handrail.web.auth import CurrentUser


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    return {"proposal": review.decision, "in_force": decisions_in_force(review).exclude(pk=review.decision_id or 0)}
