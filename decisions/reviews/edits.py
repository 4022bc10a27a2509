"""A reviewer changes what a pending handoff would allow."""

from typing import Any

from decisions.cards.storage import revise
from decisions.lifecycle import assessment, transitions
from decisions.models import Review
from decisions.policy import display
from decisions.policy.totals import evidence
from handoffs.credentials import Found
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import same_json
from handoffs.document import Kind
from handoffs.errors import Invalid
from handoffs.models import Handoff
from handoffs.projects.roles import role_in


def as_it_stands(review: Review, handoff: Handoff) -> dict[str, Any]:
    """Return what approving would allow, which is the request with any edit so far."""
    asked = {"allowed_next_action": handoff.doc.allowed_next_action, "arguments": handoff.doc.arguments}
    return {**asked, **review.edit}


def changes_in(edit: dict[str, Any], review: Review, handoff: Handoff) -> dict[str, Any]:
    """Return the parts of an edit that differ from the card as it is."""
    current = as_it_stands(review, handoff)
    return {name: value for name, value in edit.items() if not _is_same(value, current[name])}


def _is_same(first: Any, second: Any) -> bool:
    # To a tool, `null` arguments and `{}` are the same.
    return same_json({} if first is None else first, {} if second is None else second)


def apply_edit(
    review: Review, handoff: Handoff, changes: dict[str, Any], secrets: list[Found], *, log: UnitOfWork
) -> None:
    """Judge the edited request as if it were new, and change the card to match. The card is not saved.

    Its new digest discards earlier approvals. `secrets` is what the secret scan found in the edit.
    """
    if "arguments" in changes and handoff.kind != Kind.ACTION:
        raise Invalid("bad_edit", "Only an action has arguments to edit.", field="arguments")
    if secrets:
        raise Invalid("credential_in_arguments", f"`{secrets[0].place}` holds {secrets[0].kind}. Name it instead.")
    if changes.get("allowed_next_action") == "":
        raise Invalid("bad_edit", "The next action cannot be empty. Reject the handoff instead.", field="edit")
    edit = review.edit | changes
    review.edit = {name: value for name, value in edit.items() if not _is_same(value, getattr(handoff.doc, name))}
    assessed = assessment.assess(log.project, handoff, review.edit)
    if refusal := assessed.refusal:
        raise Invalid(refusal.code, f"This edit was not saved. {refusal.message}", **refusal.details)
    transitions.set_terms(review, assessed.ruling, now=log.now)
    review.detail.pop("totals", None)
    review.detail |= evidence.recorded(handoff, assessed.ruling, now=log.now)
    if handoff.kind == Kind.ACTION:
        review.title = display.title_of(handoff, review.detail, review.edit)
    if review.assignee_id and not ((role := role_in(log.project, review.assignee_id)) and role.covers(review.role)):
        review.assignee = None
    revise(review, shown=review.edit)
