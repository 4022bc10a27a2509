"""Predict what happens to each handoff behind a loop's card when a person answers or lets the agents continue."""

from dataclasses import dataclass
from typing import Literal

from decisions.cards import approvals
from decisions.lifecycle import assessment, routing, transitions
from decisions.models import Review
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.lookups import pending_handoffs
from handoffs.document import Kind
from handoffs.models import Handoff, Role

Outcome = Literal["allowed", "approved", "waits", "denied"]


@dataclass(frozen=True)
class Release:
    handoff: Handoff
    outcome: Outcome  # `allowed` is by the policy; `approved` is by the person's verdict on the loop
    sentence: str  # the outcome in words, for the card


def foresee(card: Review, by: Actor, role: Role) -> list[Release]:
    """Return what this person's verdict would do to each held handoff, oldest first."""
    assert card.task is not None
    held = list(pending_handoffs(card.task).filter(held_by=card.pk))
    has_rivals = sum(handoff.kind == Kind.TRANSFER for handoff in held) > 1
    return [Release(handoff, *_outcome(card, handoff, by, role, has_rivals=has_rivals)) for handoff in held]


def _outcome(card: Review, handoff: Handoff, by: Actor, role: Role, *, has_rivals: bool) -> tuple[Outcome, str]:
    ruling = assessment.assess(card.project, handoff).ruling
    if ruling.then == "deny":
        return "denied", f"It will be refused, because {ruling.why}."
    if routing.is_early(handoff):
        return "waits", f"It will then wait for the sign-off of {handoff.task.phase}."
    if pause := handoff.pause_in(card.project):
        return "waits", f"It will then wait until the pause on {pause.scope} is lifted."
    if ruling.then == "allow":
        return "allowed", "It will go ahead, since the policy allows it."
    review = transitions.review_for(handoff, ruling, now=clock.now())
    if review.needs > 1 or not role.covers(review.role):
        why = ruling.why
    elif approvals.is_barred(review, by.name):
        why = "it was asked on your behalf, and the policy needs someone else to approve"
    elif handoff.kind == Kind.ACTION:
        why = "this card does not show all of its arguments"
    elif has_rivals and handoff.kind == Kind.TRANSFER:
        why = "several transfers are held, and only one of them can be approved"
    elif set(handoff.warning_codes) - {"loop"}:
        # An approval covers only what the person saw.
        why = "it has warnings that this card does not show"
    else:
        return "approved", "Your verdict also approves it."
    return "waits", f"It will then wait for approval on a card of its own, because {why}."
