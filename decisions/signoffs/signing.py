"""Requesting the sign-off of a phase, and applying the verdict."""

from collections.abc import Sequence
from typing import Any

from decisions.cards import signoff_cards
from decisions.lifecycle import routing, transitions
from decisions.loops import counting
from decisions.models import Review, ReviewKind, ReviewState
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.lookups import pending_handoffs
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict
from handoffs.models import Task
from handoffs.phases import position
from handoffs.projects.roles import require_contributor


def request_signoff(task: Task, *, by: Actor, phase: str = "", summary: str = "") -> tuple[Review, bool]:
    """Open or update the sign-off card of the current phase. Return the review, and whether it is new.

    If `phase` is given, a repeated request cannot ask about the next phase by mistake.
    """
    summary = masked(task.project, summary)
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_contributor(log.project, by, "ask for a sign-off")
        tasks.refuse_if_closed(task)
        index = position(task.phase_list, phase) if phase else task.phase_index
        settled = task.reviews.filter(kind=ReviewKind.SIGNOFF, state=ReviewState.SETTLED).order_by("-seq")
        if phase and index is not None and index < task.phase_index:
            return next(row for row in settled if row.detail["phase"]["name"] == task.phase_list[index].name), False
        if not task.phase or index != task.phase_index:
            state = f"is in {task.phase}" if task.phase else "has no phase left" if task.phases else "has no phases"
            raise Conflict("not_in_phase", f"{task.ref} {state}, so that cannot be signed off now.")
        tasks.mark_owner_active(task, by)
        was_open, last = signoff_cards.current_card(task), settled.first()
        just_sent_back = last and last.closed_at and last.closed_at > log.now - transitions.REJECTION_STANDS
        if (
            last
            and just_sent_back
            and not was_open
            and signoff_cards.shows(last, signoff_cards.snapshot(task, summary))
        ):
            return last, False
        return signoff_cards.open_or_update_card(
            task, by=by, submitter=by.as_json(), summary=summary, log=log
        ), was_open is None


def sign_off(card: Review, task: Task, *, by: Actor, approvers: list[str], log: UnitOfWork) -> None:
    data = {"phase": task.phase, "next": card.detail["next"], "approvers": approvers}
    log.append("phase.signed_off", by, data, task=task, review_id=card.pk)
    task.phase_index, task.signoff_id = task.phase_index + 1, None
    counting.reset_counts(task)
    routing.release(card, by=by, log=log)


def send_back(
    card: Review, task: Task, *, by: Actor, reason: str, log: UnitOfWork, comments: Sequence[Any] = ()
) -> None:
    log.append("phase.sent_back", by, {"phase": task.phase, "reason": reason}, task=task, review_id=card.pk)
    task.signoff_id = None
    for handoff in pending_handoffs(task).filter(held_by=card.pk):
        transitions.reject(handoff, by=by, reason=reason, comments=comments, log=log, sent_back=task.phase)
