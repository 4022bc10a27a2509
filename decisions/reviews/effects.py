"""What each verdict does once it has settled its card. The table in `decisions.cards.kinds` names these functions."""

from decisions.cards import questions, signoff_cards
from decisions.cards.storage import card_of
from decisions.lifecycle import assessment, operations, routing, transitions
from decisions.loops import counting
from decisions.models import Review
from decisions.proposals import proposals
from decisions.reviews import line_comments, loop_release
from decisions.reviews.verdicts import VerdictInput, give_verdict
from decisions.signoffs import signing
from decisions.task_state import findings
from decisions.tasks import management
from handoffs.actors import Actor
from handoffs.db.lookups import handoff_of
from handoffs.db.transaction import UnitOfWork
from handoffs.errors import Invalid
from handoffs.models import Handoff, Role, Task
from handoffs.projects.roles import role_in
from handoffs.text import fold, shorten


def approve_handoff(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    handoff = _handoff(review, log)
    # An edit can wait for further approvals, and a decision that it cites may have been replaced meanwhile.
    edited = assessment.assess(log.project, handoff, review.edit) if review.edit else None
    if edited and (breach := edited.breach):
        raise Invalid(breach.code, f"The edit cannot be approved. {breach.message}", **breach.details)
    terms = edited.obligations if edited else None
    transitions.approve(
        handoff,
        by=by,
        reason=given.reason,
        edit=review.edit,
        approvers=review.settled_by,
        terms=terms,
        comments=line_comments.for_outcome(review, given.verdict, given.comments),
        title=review.title,
        log=log,
    )


def reject_handoff(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    transitions.reject(_handoff(review, log), by=by, reason=_reason(given), comments=given.comments, log=log)


def _reason(rejection: VerdictInput) -> str:
    return rejection.reason or line_comments.IN_PLACE_OF_A_REASON


def answer_question(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    task, options = _task(review, log), review.detail["options"]
    option = next((own for own in options if fold(own) == fold(given.option)), "")
    if given.option and not option:
        choices = f"Choose one of: {'; '.join(options)}." if options else "It has no options."
        raise Invalid("unknown_option", f"{choices} To say something else, write an answer.", field="option")
    if not (option or given.answer):
        raise Invalid("answer_required", "Choose an option, or write an answer.", field="answer")
    findings.close_questions(task, questions.closed_by_answer(review, task))
    if given.decide:
        answer = " — ".join(filter(None, (option, given.answer)))
        proposals.decide_answer(task, review.detail["question"], answer, by=by, reason=given.reason, log=log)


def release_loop(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    """Start the loop counts again, and send each held handoff on to the policy."""
    task = _task(review, log)
    released = loop_release.foresee(review, by, role_in(log.project, by.person_id) or Role.VIEWER)
    counting.reset_counts(task)
    routing.release(review, by=by, answer=given.answer, log=log)
    if given.answer:
        findings.close_questions(task, questions.closed_by_answer(review, task))
    _approve_released(released, by)


def _approve_released(released: list[loop_release.Release], by: Actor) -> None:
    """Give each a verdict on its own card, so that the usual rules apply and the record names who approved it."""
    for release in released:
        if release.outcome == "approved" and (card := card_of(release.handoff)) and card.is_open:
            give_verdict(card, VerdictInput("approve", card.digest), by=by)


def reassign_task(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    management.reassign(_task(review, log), given.owner, by=by, reason=given.reason)


def stop_task(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    management.close(_task(review, log), by=by, reason=given.reason)


def require_reason_if_unmet(review: Review, given: VerdictInput) -> None:
    if not given.reason and (unmet := signoff_cards.unmet(review)):
        message = f"“{shorten(unmet[0])}” has failed or is unchecked. To sign off anyway, give a reason."
        raise Invalid("reason_required", message, field="reason")


def sign_off(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    signing.sign_off(review, _task(review, log), by=by, approvers=review.settled_by, log=log)


def send_back(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    signing.send_back(review, _task(review, log), by=by, reason=_reason(given), comments=given.comments, log=log)


def decide_proposal(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    assert review.decision is not None
    details = {"reason": given.reason, "option": given.option, "link": given.link}
    proposals.decide(review.decision, approved=given.verdict == "approve", by=by, log=log, **details)


def settle_operation(review: Review, given: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    happened = given.verdict == "happened"
    operations.settle(review, _handoff(review, log), happened=happened, by=by, reason=given.reason, log=log)


def _task(review: Review, log: UnitOfWork) -> Task:
    assert review.task_id is not None
    return log.task(review.task_id)


def _handoff(review: Review, log: UnitOfWork) -> Handoff:
    assert review.handoff_id is not None
    return handoff_of(_task(review, log), review.handoff_id)
