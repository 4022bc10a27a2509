"""What the card of an operation in doubt shows."""

from typing import Any

from decisions.lifecycle import retries
from decisions.models import Review
from handrail.web.auth import CurrentUser


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    assert review.handoff is not None
    no_retry = retries.why_none_follows(review.project, review.handoff) if review.is_open else ""
    return {"handoff": review.handoff, "no_retry": no_retry}
