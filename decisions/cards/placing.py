"""A card's place in the inbox: how early it comes, which cards are like it, and whose flood it would be part of.

The place is stored with the card, so that the inbox can order and fold thousands of cards without reading them.
"""

from datetime import timedelta
from typing import Any

from decisions.models import Review, ReviewKind
from handoffs.actions.arguments import flatten
from handoffs.actions.money import digits_of, sums_in
from handoffs.digests import digest
from handoffs.document import Kind
from handoffs.flags import warnings_among
from handoffs.models import Role
from handoffs.text import fold

# A card is ordered as if it had arrived earlier by each of these that applies. Together they come to one day.
BLOCKS_AN_AGENT = timedelta(hours=12)
IS_YOURS = timedelta(hours=6)  # It depends on who looks, so the inbox adds this one.
HAS_A_WARNING = timedelta(hours=2)
NEEDS_MORE_THAN_A_REVIEWER = timedelta(hours=1)
EACH_DIGIT_OF_MONEY, MOST_DIGITS = timedelta(minutes=30), 6


def place(review: Review) -> None:
    """Set the card's `agent`, `likeness` and `rank`. A migration calls this too, so it reads only plain columns."""
    review.agent, review.likeness = fold(asker_of(review)), ""
    head_start = BLOCKS_AN_AGENT * review.blocks_agent
    head_start += NEEDS_MORE_THAN_A_REVIEWER * (review.role != Role.REVIEWER or review.needs > 1)
    head_start += HAS_A_WARNING * (review.kind in (ReviewKind.LOOP, ReviewKind.OPERATION))
    if review.kind == ReviewKind.HANDOFF and (handoff := review.handoff):
        tool, is_action = handoff.document.get("tool", ""), handoff.kind == Kind.ACTION
        subject = [fold(tool)] if is_action else [fold(handoff.sender), fold(handoff.receiver)]
        review.likeness = digest([handoff.kind, *subject, review.role, review.needs])[:16]
        head_start += HAS_A_WARNING * bool(warnings_among(handoff.flags) or review.detail.get("totals"))
        if is_action:
            arguments = review.edit.get("arguments", handoff.document.get("arguments"))
            head_start += EACH_DIGIT_OF_MONEY * min(_digits_of_money(tool, arguments), MOST_DIGITS)
    review.rank = round(review.opened_at.timestamp() * 1000) - milliseconds(head_start)


def asker_of(review: Review) -> str:
    """Return who asked for the card. It is empty for the kinds that Handrail opens, which are never part of a flood."""
    if review.kind == ReviewKind.HANDOFF and review.handoff:
        return review.handoff.sender
    if review.kind == ReviewKind.QUESTION:
        return str(review.detail["asked_by"])
    return str(review.submitters[0]["name"]) if review.kind == ReviewKind.PROPOSAL and review.submitters else ""


def milliseconds(time: timedelta) -> int:
    return time // timedelta(milliseconds=1)


def _digits_of_money(tool: str, arguments: Any) -> int:
    return max(map(digits_of, sums_in(tool, flatten(arguments))), default=0)
