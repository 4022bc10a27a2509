"""The table of card kinds. A row holds all that belongs to its kind, or names the function that does.

Functions are named by dotted path, as in Django's settings, because they live in the layers above this one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.module_loading import import_string

from decisions.models import Review, ReviewKind
from handoffs.db import instances
from handoffs.models import Role


@dataclass(frozen=True)
class VerdictType:
    label: str  # what the history page calls it
    tone: str  # the label's colour: good, bad or info
    closing: str  # completes "<people> …" on the settled card
    # `(review, verdict_input, by, log)`. It carries out the verdict, once that has settled the card, if there is more
    # to do than that.
    effect: str = ""
    takes: tuple[str, ...] = ()  # the optional fields of `VerdictInput` that may come with it
    requires: str = ""  # the field that must come with it
    # A verdict that lets something run must meet the card's quorum. Any other settles the card at once.
    is_approval: bool = False
    is_rejection: bool = False  # whether briefings list its reason among the rejections
    # `(review, log)`. It brings the card's terms up to date first, and returns whether that changed them.
    refresh: str = ""
    # `(review, verdict_input)`. It raises if the verdict cannot be given in this form.
    check: str = ""
    # `(verdict, task)`. It says whether briefings should still quote the verdict's reason. By default they do.
    still_stands: str = ""
    briefing_note: str = ""  # leads its reason in a briefing's list of rejections


@dataclass(frozen=True)
class CardKind:
    label: str
    role: Role  # the least that any of its verdicts needs. A policy rule may set another for one card.
    verdicts: dict[str, VerdictType]
    template: str
    # `(review, current_user)`. It returns what the template needs beyond the context of every card.
    context: str = ""
    row_template: str = "inbox/rows/row.html"  # its row in the inbox
    short_label: str = ""  # for the inbox's filter, if `label` is too long
    on_timeline: bool = True  # whether opening it is an entry on its task's timeline. Some kinds have another event.
    outlives_its_work: bool = False  # whether it stays open when its handoff ends or its task is closed
    # `(review, task)`. It returns the open questions that an answer on this card closes.
    questions: str = ""
    artifacts: str = ""  # `(review)`. It returns the artifacts whose lines can be commented on.
    # How refusals word an approval of this kind: "someone else to …" and "You have … already".
    to_approve: str = "approve"
    have_approved: str = "approved this"
    approvals_are_for: str = ""  # completes "1 of 2 approvals for …", where that is not obvious


def function(path: str) -> Callable[..., Any]:
    """Import a function that the table names."""
    found: Callable[..., Any] = import_string(path)
    return found


_EFFECTS = "decisions.reviews.effects"
_STANDS = "decisions.briefings.people"
_PAGES = "handrail.pages.cards"

# The keys are stored, and appear in the API, so they never change. A key has at most ten characters.
CARD_KINDS: dict[str, CardKind] = {
    ReviewKind.HANDOFF: CardKind(
        "Handoff",
        Role.REVIEWER,
        {
            "approve": VerdictType(
                "Approved",
                "good",
                "approved it",
                effect=f"{_EFFECTS}.approve_handoff",
                takes=("edit", "comments", "standing"),
                is_approval=True,
                still_stands=f"{_STANDS}.while_handoff_is_approved",
            ),
            "reject": VerdictType(
                "Rejected",
                "bad",
                "rejected it",
                f"{_EFFECTS}.reject_handoff",
                takes=("comments",),
                is_rejection=True,
                requires="reason",
            ),
        },
        template="cards/handoff.html",
        context=f"{_PAGES}.handoff.context",
        on_timeline=False,
        artifacts="decisions.reviews.line_comments.artifacts_of_handoff",
    ),
    ReviewKind.QUESTION: CardKind(
        "Question",
        Role.REVIEWER,
        {
            "answer": VerdictType(
                "Answered",
                "info",
                "answered it",
                effect=f"{_EFFECTS}.answer_question",
                takes=("answer", "option", "decide"),
                still_stands=f"{_STANDS}.unless_made_a_decision",
            )
        },
        template="cards/question.html",
        context=f"{_PAGES}.question.context",
        row_template="inbox/rows/question.html",
        questions="decisions.cards.questions.questions_on",
    ),
    ReviewKind.LOOP: CardKind(
        "Loop",
        Role.REVIEWER,
        {
            "answer": VerdictType(
                "Answered", "info", "answered the agents", f"{_EFFECTS}.release_loop", requires="answer"
            ),
            "continue": VerdictType("Let them continue", "info", "let the agents continue", f"{_EFFECTS}.release_loop"),
            "reassign": VerdictType(
                "Reassigned", "info", "reassigned the task", f"{_EFFECTS}.reassign_task", requires="owner"
            ),
            "stop": VerdictType(
                "Stopped the task",
                "bad",
                "stopped the task",
                effect=f"{_EFFECTS}.stop_task",
                still_stands=f"{_STANDS}.while_task_is_closed",
            ),
        },
        template="cards/loop.html",
        context=f"{_PAGES}.loop.context",
        row_template="inbox/rows/loop.html",
        on_timeline=False,
        questions="decisions.cards.loop_cards.questions_on",
    ),
    ReviewKind.SIGNOFF: CardKind(
        "Sign-off",
        Role.APPROVER,
        {
            "approve": VerdictType(
                "Signed off",
                "good",
                "signed it off",
                effect=f"{_EFFECTS}.sign_off",
                takes=("comments",),
                is_approval=True,
                check=f"{_EFFECTS}.require_reason_if_unmet",
            ),
            "reject": VerdictType(
                "Sent back",
                "bad",
                "sent it back",
                effect=f"{_EFFECTS}.send_back",
                takes=("comments",),
                is_rejection=True,
                requires="reason",
                still_stands=f"{_STANDS}.while_phase_is_unsigned",
                briefing_note="sent back, because",
            ),
        },
        template="cards/signoff.html",
        context=f"{_PAGES}.signoff.context",
        row_template="inbox/rows/signoff.html",
        artifacts="decisions.reviews.line_comments.artifacts_of_signoff",
    ),
    ReviewKind.PROPOSAL: CardKind(
        "Proposal",
        Role.APPROVER,
        {
            "approve": VerdictType(
                "Approved",
                "good",
                "approved it",
                effect=f"{_EFFECTS}.decide_proposal",
                takes=("option", "link"),
                is_approval=True,
                still_stands=f"{_STANDS}.never",
            ),
            "reject": VerdictType(
                "Rejected", "bad", "rejected it", f"{_EFFECTS}.decide_proposal", is_rejection=True, requires="reason"
            ),
        },
        template="cards/proposal.html",
        context=f"{_PAGES}.proposal.context",
        row_template="inbox/rows/proposal.html",
        on_timeline=False,
    ),
    ReviewKind.OPERATION: CardKind(
        "Operation in doubt",
        Role.REVIEWER,
        {
            "happened": VerdictType(
                "Said it happened", "info", "found that it happened", f"{_EFFECTS}.settle_operation"
            ),
            "did_not_happen": VerdictType(
                "Said it did not happen",
                "info",
                "found that it did not happen",
                effect=f"{_EFFECTS}.settle_operation",
                is_approval=True,  # it allows another attempt
                refresh="decisions.lifecycle.retries.refresh_terms",
                still_stands=f"{_STANDS}.until_operation_succeeds",
            ),
        },
        template="cards/operation.html",
        context=f"{_PAGES}.operation.context",
        row_template="inbox/rows/operation.html",
        on_timeline=False,
        short_label="In doubt",
        outlives_its_work=True,  # closing a task does not tell anyone whether its refund went out
        to_approve="allow another attempt",
        have_approved="said that it did not happen",
        approvals_are_for="another attempt",
    ),
}


def kinds_that_outlive_their_work() -> list[str]:
    return [name for name, kind in CARD_KINDS.items() if kind.outlives_its_work]


def new_card(kind: str, **fields: Any) -> Review:
    """Return an unsaved card of this kind. `storage.open_card` puts it in the inbox."""
    return instances.new(Review, kind=kind, role=CARD_KINDS[kind].role, **fields)


def verdict_type(review: Review, verdict: str) -> VerdictType:
    return CARD_KINDS[review.kind].verdicts[verdict]
