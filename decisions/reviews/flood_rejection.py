"""Reject all the cards of a flood. Each gets an ordinary verdict, a few at a time, so that other writes get their turn.

The request starts the work, and a background job finishes it, also after a restart.
"""

import time

from django.db.models import Exists, OuterRef, QuerySet

from decisions.models import FloodRejection, Review, ReviewKind, ReviewState, Verdict
from decisions.reviews.many_verdicts import Item, give_verdicts
from decisions.reviews.verdicts import VerdictInput
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid, Refused
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person, role_in
from handoffs.text import fold

BATCH = 25
SECONDS_AT_A_TIME = 2.0
_BREATH = 0.01  # seconds between batches, since the lock does not go to whoever has waited longest


def reject_all(project: Project, agent: str, *, shown_seq: int, reason: str, by: Actor) -> bool:
    """Reject the agent's cards that were there, unchanged, at the event `shown_seq`. Return whether that is done."""
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.REVIEWER, "give a verdict")
        if not fold(agent):
            raise Invalid("agent_required", "Name the agent whose cards to reject.", field="agent")
        if not reason:
            message = "Give a reason for rejecting: it is what the agent will work from."
            raise Invalid("reason_required", message, field="reason")
        reason = masked(log.project, reason)
        rejection = log.project.flood_rejections.create(
            agent=fold(agent), actor=by.as_json(), reason=reason, shown_seq=min(shown_seq, log.project.last_seq)
        )
    return _carry_on(rejection)


def run_due() -> bool:
    """Carry on with every rejection that is not done. Return whether there was one."""
    rejections = list(FloodRejection.objects.order_by("id"))
    for rejection in rejections:
        _carry_on(rejection)
    return bool(rejections)


def _carry_on(rejection: FloodRejection) -> bool:
    ends = time.monotonic() + SECONDS_AT_A_TIME
    while _reject_some(rejection.project_id, rejection.pk):
        if time.monotonic() >= ends:
            return False
        time.sleep(_BREATH)
    return True


def _reject_some(project_id: int, rejection_id: int) -> bool:
    """Reject the next batch, and return whether there may be more."""
    with project_transaction(project_id, even_if_archived=True) as log:
        rejection = log.project.flood_rejections.filter(pk=rejection_id).first()
        if rejection is None:
            return False
        by = Actor("person", rejection.actor["name"], person_id=rejection.actor["person_id"])
        cards = list(_remaining(rejection, role_in(log.project, by.person_id) or Role.VIEWER)[:BATCH])
        items = [Item(card.pk, _verdict(card, rejection.reason)) for card in cards if _was_shown(card, rejection)]
        try:
            give_verdicts(log.project, items, by=by)
        except Refused:  # The person has lost their role, or the project is archived.
            cards = []
        if len(cards) < BATCH:
            rejection.delete()
            return False
        rejection.done_seq = cards[-1].seq
        rejection.save(update_fields=["done_seq"])
        return True


def _remaining(rejection: FloodRejection, role: Role) -> QuerySet[Review]:
    """Return the cards that the person's inbox counted: those that they can settle and have not approved."""
    verdicts = Verdict.objects.filter(review=OuterRef("pk"))
    approved = verdicts.filter(digest=OuterRef("digest"), person=rejection.actor["person_id"])
    return (
        Review.objects.annotate(has_verdict=Exists(verdicts))
        .filter(
            ~Exists(approved),
            project=rejection.project_id,
            state=ReviewState.OPEN,
            agent=rejection.agent,
            role__in=[needed for needed in Role if role.covers(needed)],
            seq__gt=rejection.done_seq,
            seq__lte=rejection.shown_seq,
        )
        .order_by("seq")
    )


def _was_shown(card: Review, rejection: FloodRejection) -> bool:
    # Only a reviewer's edit changes such a card, and it comes with a verdict.
    if not card.has_verdict:  # type: ignore[attr-defined]
        return True
    later = card.project.events.filter(task=card.task_id, seq__gt=rejection.shown_seq)
    return not later.filter(type="review.changed", review_id=card.pk).exists()


def _verdict(card: Review, reason: str) -> VerdictInput:
    if card.kind == ReviewKind.QUESTION:  # A question cannot be rejected, and its agent must still be let go.
        return VerdictInput("answer", card.digest, answer=reason)
    return VerdictInput("reject", card.digest, reason=reason)
