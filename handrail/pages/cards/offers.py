"""The standing approvals that a card offers."""

import json

from decisions.models import Review
from decisions.policy import applying
from decisions.policy.evaluation import evaluate
from decisions.standing import covering
from decisions.standing.offers import Offer, offers_for
from handoffs.models import Handoff


def offers_on(review: Review | None, handoff: Handoff) -> list[tuple[Offer, str]]:
    """Return each offer with its form value. There are none if a request like this one would reach a person anyway."""
    if review is None or not review.is_open or review.needs > 1:
        return []
    policy = applying.policy_in_force(handoff.project)
    request = applying.request_now(handoff.project, handoff, review.edit)
    ruling = evaluate(policy, request)
    return [
        (offer, json.dumps(offer.standing))
        for offer in offers_for(request)
        if ruling.rule.approvals == 1 and covering.covers(offer.when, request, policy, ruling)
    ]
