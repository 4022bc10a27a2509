"""Expire and escalate whatever has passed its deadline. Deadlines are stored, so any process can act on them."""

import math
from contextlib import suppress
from datetime import datetime

from django.db import InterfaceError, OperationalError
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
    """Act on every deadline that has passed. Return whether there was one.

    A deadline that raises an error holds up no other. The first such error is raised at the end.
    """
    due = (rows.filter(project__archived_at=None) for rows in (_handoffs(), _reviews()))
    projects = {project_id for rows in due for project_id in rows.values_list("project_id", flat=True)}
    errors: list[Exception] = []
    for project_id in sorted(projects):
        try:
            catch_up(project_id)
        except (OperationalError, InterfaceError) as error:
            errors.append(error)  # The database is at fault, or the project's lock, and not one deadline.
        except Exception as error:
            errors.append(error)
            _catch_up_one_by_one(project_id)
    if errors:
        raise errors[0]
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


def oldest_overdue() -> datetime | None:
    """Return the earliest deadline that has passed without being acted on."""
    now, open_reviews = clock.now(), Review.objects.filter(state=ReviewState.OPEN)
    columns = [(open_reviews, "expires_at"), (open_reviews, "escalates_at"), (Handoff.objects.all(), "due_at")]
    firsts: list[datetime | None] = [
        rows.filter(project__archived_at=None, **{f"{name}__lte": now})
        .order_by(name)
        .values_list(name, flat=True)
        .first()
        for rows, name in columns
    ]
    return min(filter(None, firsts), default=None)


def _catch_up_one_by_one(project_id: int) -> None:
    """Give each deadline a transaction of its own, so that one that fails does not undo the others."""
    for pk in list(_reviews().filter(project_id=project_id).order_by("seq").values_list("pk", flat=True)):
        with suppress(Exception), project_transaction(project_id) as log:
            _on_review(_reviews().get(pk=pk), log)
    for handoff in list(_handoffs().filter(project_id=project_id).order_by("due_at", "seq").only("task")):
        with suppress(Exception), project_transaction(project_id) as log:
            _on_handoff(log.handoff(handoff), log)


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
