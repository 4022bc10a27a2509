"""The verdicts that each kind of review takes, and what each does once it has settled the review."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from decisions.lifecycle import assessment, operations, routing, transitions
from decisions.loops import counting
from decisions.models import Review, ReviewKind
from decisions.proposals import proposals
from decisions.signoffs import signing
from decisions.task_state import findings
from decisions.tasks import management
from handoffs.actors import Actor
from handoffs.db.lookups import handoff_of
from handoffs.db.transaction import UnitOfWork
from handoffs.errors import Invalid
from handoffs.models import Handoff, Task
from handoffs.text import fold


@dataclass(frozen=True)
class VerdictInput:
    """What a person says about the card whose digest they name."""

    verdict: str
    digest: str
    reason: str = ""
    edit: dict[str, Any] = field(default_factory=dict)
    option: str = ""
    link: str = ""
    answer: str = ""
    owner: str = ""
    decide: bool = False  # make an answer a decision too

    @property
    def extras(self) -> dict[str, Any]:
        names = ("edit", "option", "link", "answer", "owner", "decide")
        return {name: getattr(self, name) for name in names if getattr(self, name)}


@dataclass(frozen=True)
class Effect:
    closing: str  # completes "<people> …"
    carry_out: Callable[[Review, VerdictInput, Actor, UnitOfWork], None]
    takes: tuple[str, ...] = ()
    requires: str = ""


def _task(review: Review, log: UnitOfWork) -> Task:
    assert review.task_id is not None
    return log.task(review.task_id)


def _handoff(review: Review, log: UnitOfWork) -> Handoff:
    assert review.handoff_id is not None
    return handoff_of(_task(review, log), review.handoff_id)


def _settle_handoff(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    handoff, reason = _handoff(review, log), judgement.reason
    if judgement.verdict != "approve":
        transitions.reject(handoff, by=by, reason=reason, log=log)
        return
    # An edit can wait for further approvals, and a decision that it cites may have been replaced meanwhile.
    edited = assessment.assess(log.project, handoff, review.edit) if review.edit else None
    if edited and (breach := edited.breach):
        raise Invalid(breach.code, f"The edit cannot be approved. {breach.message}", **breach.details)
    terms = edited.obligations if edited else None
    transitions.approve(
        handoff, by=by, reason=reason, edit=review.edit, approvers=review.settled_by, terms=terms, log=log
    )


def _settle_proposal(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    assert review.decision is not None
    said = {"reason": judgement.reason, "option": judgement.option, "link": judgement.link}
    proposals.decide(review.decision, approved=judgement.verdict == "approve", by=by, log=log, **said)


def _settle_signoff(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    if judgement.verdict == "approve":
        signing.sign_off(review, _task(review, log), by=by, approvers=review.settled_by, log=log)
    else:
        signing.send_back(review, _task(review, log), by=by, reason=judgement.reason, log=log)


def _settle_operation(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    happened = judgement.verdict == "happened"
    operations.settle(review, _handoff(review, log), happened=happened, by=by, reason=judgement.reason, log=log)


def _end_loop(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    task = _task(review, log)
    if judgement.verdict == "stop":
        management.close(task, by=by, reason=judgement.reason)
    elif judgement.verdict == "reassign":
        management.reassign(task, judgement.owner, by=by, reason=judgement.reason)
    else:
        counting.reset_counts(task)
        routing.release(review, by=by, answer=judgement.answer, log=log)
        if judgement.answer:
            findings.close_questions(task, findings.questions_on(review, task))


def _answer(review: Review, judgement: VerdictInput, by: Actor, log: UnitOfWork) -> None:
    task, options = _task(review, log), review.detail["options"]
    option = next((own for own in options if fold(own) == fold(judgement.option)), "")
    if judgement.option and not option:
        choices = f"Choose one of: {'; '.join(options)}." if options else "It has no options."
        raise Invalid("unknown_option", f"{choices} To say something else, write an answer.", field="option")
    if not (option or judgement.answer):
        raise Invalid("answer_required", "Choose an option, or write an answer.", field="answer")
    findings.close_questions(task, findings.questions_on(review, task))
    if judgement.decide:
        answer = " — ".join(filter(None, (option, judgement.answer)))
        proposals.decide_answer(task, review.detail["question"], answer, by=by, reason=judgement.reason, log=log)


EFFECTS: dict[str, dict[str, Effect]] = {
    ReviewKind.HANDOFF: {
        "approve": Effect("approved it", _settle_handoff, takes=("edit",)),
        "reject": Effect("rejected it", _settle_handoff, requires="reason"),
    },
    ReviewKind.PROPOSAL: {
        "approve": Effect("approved it", _settle_proposal, takes=("option", "link")),
        "reject": Effect("rejected it", _settle_proposal, requires="reason"),
    },
    ReviewKind.SIGNOFF: {
        "approve": Effect("signed it off", _settle_signoff),
        "reject": Effect("sent it back", _settle_signoff, requires="reason"),
    },
    ReviewKind.QUESTION: {"answer": Effect("answered it", _answer, takes=("answer", "option", "decide"))},
    ReviewKind.LOOP: {
        "answer": Effect("answered the agents", _end_loop, requires="answer"),
        "continue": Effect("let the agents continue", _end_loop),
        "reassign": Effect("reassigned the task", _end_loop, requires="owner"),
        "stop": Effect("stopped the task", _end_loop),
    },
    ReviewKind.OPERATION: {
        "happened": Effect("found that it happened", _settle_operation),
        "did_not_happen": Effect("found that it did not happen", _settle_operation),
    },
}
