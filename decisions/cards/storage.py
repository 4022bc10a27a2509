"""Read, open, update and close cards. Each change appends its event."""

from typing import Any
from uuid import UUID

from decisions import seals
from decisions.cards import floods, placing
from decisions.models import Review, ReviewKind, ReviewState, Verdict
from handoffs.actors import SYSTEM, Actor
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param, read_together
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import digest
from handoffs.models import Event, Handoff, Project

_REVIEW = CompiledQuery(lambda: Review.objects.filter(project=Param("project"), pk=Param("id")))
_VERDICTS = CompiledQuery(lambda: Verdict.objects.filter(review=Param("review")))
_CARD = CompiledQuery(lambda: Review.objects.filter(handoff=Param("handoff"), kind=ReviewKind.HANDOFF))
_VERDICTS_ON_HANDOFF = CompiledQuery(
    lambda: Verdict.objects.filter(review__handoff=Param("handoff_id"), review__kind=ReviewKind.HANDOFF)
)


def find_review(project: Project, review_id: UUID) -> Review | None:
    return _REVIEW.first(project=project, id=review_id)


def card_of(handoff: Handoff) -> Review | None:
    return _CARD.first(handoff=handoff, task=handoff.task, project=handoff.project)


def card_with_verdicts(handoff: Handoff) -> tuple[Review | None, list[Verdict]]:
    """Read a handoff's card and its verdicts, oldest first, in one statement."""
    with read_together() as batch:
        cards = batch.all(_CARD, handoff=handoff, task=handoff.task, project=handoff.project)
        verdicts = batch.all(_VERDICTS_ON_HANDOFF, handoff_id=handoff.pk)
    return next(iter(cards), None), sorted(verdicts, key=lambda verdict: verdict.pk)


def reread(review: Review, log: UnitOfWork) -> Review:
    """Read the card again, under the lock."""
    review = _REVIEW.get(project=log.project, id=review.pk)
    if review.task_id:
        review.task = log.task(review.task_id)
    return review


def verdicts_on(review: Review) -> list[Verdict]:
    """Read the card's verdicts from the database, oldest first."""
    return _VERDICTS.all(review=review)


def open_card(review: Review, *, shown: Any, by: Actor, log: UnitOfWork) -> Review:
    """Put a new card in the inbox. `shown` is all that it asks a person to judge, and goes into its digest."""
    review.project, review.opened_at = log.project, log.now
    review.digest = _digest(review, shown)
    data = {"title": review.title, "seal": seals.of_card(review)}
    data |= {"ref": review.decision.ref} if review.decision else {}
    review.seq = log_card_event(review, "review.opened", data, by=by, log=log).seq
    placing.place(review)
    compiled_queries.insert(review)
    floods.note_opened(review, log)
    return review


def update_card(review: Review, *, shown: Any, by: Actor, log: UnitOfWork) -> None:
    """Save a changed card under a new digest, so that a verdict on the old version is refused."""
    revise(review, shown=shown)
    save_revision(review, by=by, log=log)


def revise(review: Review, *, shown: Any) -> None:
    """Give a changed card its new digest, without saving it."""
    review.digest = _digest(review, shown)


def save_revision(review: Review, *, by: Actor, log: UnitOfWork) -> None:
    placing.place(review)
    review.save()
    log_card_event(review, "review.changed", {"title": review.title, "seal": seals.of_card(review)}, by=by, log=log)


def close_card(review: Review, state: ReviewState, *, closing: str, by: Actor, log: UnitOfWork) -> None:
    review.state, review.closed_at, review.closing = state, log.now, closing
    compiled_queries.update(review, "state", "closed_at", "closing", "settled_by")
    log_card_event(review, f"review.{state}", {"closing": closing, "settled_by": review.settled_by}, by=by, log=log)
    floods.note_closed(review, log)


def hold(handoff: Handoff, card: Review, *, log: UnitOfWork) -> None:
    """Make a handoff wait behind a loop's or a sign-off's card."""
    handoff.held_by = card.pk
    handoff.save(update_fields=["held_by"])
    data = {"number": handoff.number, "held_by": str(card.pk), "kind": card.kind}
    log.append("handoff.held", SYSTEM, data, task=handoff.task, handoff_id=handoff.pk)


def log_card_event(review: Review, type: str, data: dict[str, Any], *, by: Actor, log: UnitOfWork) -> Event:
    return log.append(
        type,
        by,
        {"kind": review.kind, "digest": review.digest, **data},
        task=log.task(review.task_id) if review.task_id else None,
        handoff_id=review.handoff_id,
        review_id=review.pk,
    )


def _digest(review: Review, shown: Any) -> str:
    # The id keeps two cards that read the same from sharing a digest. The previous digest makes sure that changing a
    # card back does not revive the approvals that the change discarded.
    return digest([str(review.pk), review.digest, shown])
