"""A reviewer changes what a pending handoff would allow."""

from typing import Any

from decisions.cards.storage import update_card
from decisions.lifecycle import assessment, transitions
from decisions.models import Review
from handoffs.actors import Actor
from handoffs.credentials import remove_credentials
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import same_json
from handoffs.document import Kind
from handoffs.errors import Invalid
from handoffs.models import Handoff
from handoffs.projects.roles import role_in


def as_it_stands(review: Review, handoff: Handoff) -> dict[str, Any]:
    """What approving would allow: the request, with any edit so far."""
    asked = {"allowed_next_action": handoff.doc.allowed_next_action, "arguments": handoff.doc.arguments}
    return {**asked, **review.edit}


def changes_in(edit: dict[str, Any], review: Review, handoff: Handoff) -> dict[str, Any]:
    """The parts of an edit that differ from the card as it is."""
    current = as_it_stands(review, handoff)
    return {name: value for name, value in edit.items() if not _is_same(value, current[name])}


def _is_same(first: Any, second: Any) -> bool:
    # A tool gets the same from `null` arguments as from `{}`.
    return same_json({} if first is None else first, {} if second is None else second)


def apply_edit(review: Review, handoff: Handoff, changes: dict[str, Any], *, by: Actor, log: UnitOfWork) -> None:
    """Judge the edited request as a first request would be. The card's new digest discards earlier approvals."""
    if "arguments" in changes and handoff.kind != Kind.ACTION:
        raise Invalid("bad_edit", "Only an action has arguments to edit.", field="arguments")
    if found := remove_credentials(changes)[1]:
        raise Invalid("credential_in_arguments", f"`{found[0].place}` holds {found[0].kind}. Name it instead.")
    if changes.get("allowed_next_action") == "":
        raise Invalid("bad_edit", "The next action cannot be empty. Reject the handoff instead.", field="edit")
    edit = review.edit | changes
    review.edit = {name: value for name, value in edit.items() if not _is_same(value, getattr(handoff.doc, name))}
    assessed = assessment.assess(log.project, handoff, review.edit)
    if refusal := assessed.refusal:
        raise Invalid(refusal.code, f"This edit was not saved. {refusal.message}", **refusal.details)
    transitions.set_terms(review, assessed.ruling, now=log.now)
    if review.assignee_id and not ((role := role_in(log.project, review.assignee_id)) and role.covers(review.role)):
        review.assignee = None
    update_card(review, shown=review.edit, by=by, log=log)
