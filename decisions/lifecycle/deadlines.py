"""Expire and escalate whatever has passed its deadline. Deadlines are stored, so any process can act on them."""

import math

from django.db.models import Q, QuerySet

from decisions.cards.storage import log_card_event
from decisions.lifecycle import operations, resuming, transitions
from decisions.models import Review, ReviewState
from handoffs import clock
from handoffs.actors import SYSTEM
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.models import Handoff, Status

BATCH = 100


def run_due() -> bool:
    """Act on every deadline that has passed. Return whether there was one."""
    due = (rows.filter(project__archived_at=None) for rows in (_handoffs(), _reviews()))
    projects = {project_id for rows in due for project_id in rows.values_list("project_id", flat=True)}
    for project_id in projects:
        catch_up(project_id)
    return bool(projects)


def catch_up(project_id: int, *, batches: float = math.inf) -> None:
    """Act on the project's deadlines. The lock is released after each batch, so that other writes get their turn."""
    more = True
    while more and (batches := batches - 1) >= 0:
        with project_transaction(project_id, even_if_archived=True) as log:
            if log.project.archived_at:
                return  # Its deadlines are acted on when it is brought back from the archive.
            reviews = list(_reviews().filter(project_id=project_id).order_by("seq")[:BATCH])
            for review in reviews:
                _on_review(review, log)
            handoffs = list(_handoffs().filter(project_id=project_id).order_by("due_at", "seq")[:BATCH])
            for handoff in handoffs:
                _on_handoff(log.handoff(handoff), log)
            more = BATCH in (len(reviews), len(handoffs))


def _reviews() -> QuerySet[Review]:
    now = clock.now()
    return Review.objects.filter(Q(expires_at__lte=now) | Q(escalates_at__lte=now), state=ReviewState.OPEN)


def _handoffs() -> QuerySet[Handoff]:
    return Handoff.objects.filter(due_at__lte=clock.now())


def _on_review(review: Review, log: UnitOfWork) -> None:
    if review.is_overdue:
        assert review.handoff is not None
        handoff = log.handoff(review.handoff)
        reason = "Its deadline passed without enough approvals. Silence never approves."
        transitions.expire(handoff, reason=reason, log=log)
    else:
        review.escalates_at, review.escalated_at = None, log.now
        review.save(update_fields=["escalates_at", "escalated_at"])
        log_card_event(
            review, "review.escalated", {"title": review.title, "to": review.escalate_to}, by=SYSTEM, log=log
        )


def _on_handoff(handoff: Handoff, log: UnitOfWork) -> None:
    if handoff.due_at is None or handoff.due_at > clock.now():
        return  # An earlier handoff of this batch has superseded it.
    if handoff.paused_by:
        resuming.resume(handoff, log=log)
    elif handoff.attempts and handoff.attempts[-1]["state"] == "started":
        operations.doubt(handoff, f"{log.project.unreported_minutes} minutes have passed", log=log)
    else:
        assert handoff.status == Status.APPROVED
        transitions.expire(
            handoff, reason="The approval was not used in time. Ask again if it is still needed.", log=log
        )
