"""Where a complete handoff goes: denied, held behind a loop or a sign-off, reviewed, or allowed."""

from decisions.cards import loop_cards, signoff_cards
from decisions.cards.storage import hold
from decisions.lifecycle import assessment, transitions
from decisions.models import Review
from handoffs.actors import POLICY, SYSTEM, Actor
from handoffs.db.lookups import pending_handoffs
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff, Status
from handoffs.phases import position


def route(handoff: Handoff, *, log: UnitOfWork, in_loop: bool = False) -> None:
    task, ruling = handoff.task, assessment.assess(log.project, handoff).ruling
    if ruling.then == "deny":
        reason = ruling.rule.reason or f"The policy's {ruling.why}."
        transitions.reject(
            handoff, by=POLICY, reason=reason, log=log, rule=ruling.why, version=log.project.policy_version
        )
    elif in_loop:
        loop_cards.open_or_update_card(task, holding=handoff, log=log)
    elif is_early(handoff):
        hold(handoff, signoff_cards.open_or_update_card(task, by=SYSTEM, submitter=handoff.actor, log=log), log=log)
    elif ruling.then == "review":
        transitions.open_review(handoff, ruling, log=log)
    else:
        transitions.approve(handoff, by=POLICY, reason=f"Allowed because {ruling.why}.", log=log)


def is_early(handoff: Handoff) -> bool:
    """Whether it is for a later phase than its task's."""
    return (position(handoff.task.phase_list, handoff.phase) or 0) > handoff.task.phase_index


def release(card: Review, *, by: Actor, log: UnitOfWork, answer: str = "", unless_still_early: bool = False) -> None:
    """Send what a card held on its way, oldest first."""
    assert card.task_id is not None
    task = log.task(card.task_id)
    for pk in pending_handoffs(task).filter(held_by=card.pk).values_list("pk", flat=True):
        handoff = task.handoffs.get(pk=pk)  # afresh: one released before it may have superseded it
        if handoff.status != Status.PENDING:
            continue
        if task.phases and handoff.phase and position(task.phase_list, handoff.phase) is None:
            transitions.cancel(handoff, Status.SUPERSEDED, by=by, reason=f"The phase {handoff.phase} is gone.", log=log)
        elif not (unless_still_early and is_early(handoff)):
            handoff.held_by, handoff.loop_answer = None, answer or handoff.loop_answer
            handoff.save(update_fields=["held_by", "loop_answer"])
            log.append("handoff.released", by, {"number": handoff.number}, task=task, handoff_id=pk)
            route(handoff, log=log)
