"""What a loop's card shows."""

from typing import Any

from decisions.models import Review
from decisions.reviews import loop_release
from handoffs.compare.loops import Loop
from handrail.web.auth import CurrentUser


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    assert review.task is not None
    loop = Loop.from_json(review.detail["loop"])
    history = review.task.handoffs.filter(number__range=(loop.first, loop.last)).order_by("-number")
    can_settle = review.is_open and current_user.is_at_least(review.role)
    releases = (
        loop_release.foresee(review, current_user.actor, current_user.roles[review.project]) if can_settle else []
    )
    sentences = {release.handoff.pk: release.sentence for release in releases}
    held = review.task.handoffs.filter(pk__in=review.detail["held"]).order_by("number")
    return {
        "loop": loop,
        "held": [(handoff, sentences.get(handoff.pk, "")) for handoff in held],
        "approves_held": any(release.outcome == "approved" for release in releases),
        "all_go_on": all(release.outcome in ("approved", "allowed") for release in releases),
        "recent": list(history[:8])[::-1],
    }
