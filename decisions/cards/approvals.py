"""Decide whose approval counts toward a card, and whether the card has enough approvals."""

from decisions.cards.kinds import CARD_KINDS, verdict_type
from decisions.cards.storage import verdicts_on
from decisions.models import Review, ReviewKind
from handoffs.actors import Actor
from handoffs.errors import Conflict, Forbidden, Refused
from handoffs.models import Role
from handoffs.projects.roles import role_in
from handoffs.text import listed


def counted(review: Review) -> list[str]:
    """Return the people who approved the card as it is now, and who still have the right to."""
    current = [each for each in verdicts_on(review) if each.digest == review.digest]
    given = [each for each in current if verdict_type(review, each.verdict).is_approval]
    roles = {verdict.actor["name"]: role_in(review.project, verdict.person_id) for verdict in given}
    return [name for name, role in roles.items() if would_count(review, name, role)]


def would_count(review: Review, name: str, role: Role | None) -> bool:
    return role is not None and role.covers(review.role) and not is_barred(review, name)


def are_enough(review: Review, approvers: list[str]) -> bool:
    return len(approvers) >= review.needs and set(review.required) <= set(approvers)


def is_barred(review: Review, name: str) -> bool:
    """Return whether approving would be a forbidden self-approval: this person asked, or the agent works for them."""
    own = {sent.get("works_for") if sent["type"] == "agent" else sent["name"] for sent in review.submitters}
    return not review.allows_self_approval and name in own


def was_sent_by_personal_key(review: Review, person_id: int | None) -> bool:
    # This compares people rather than keys, so that a second personal key cannot get round it.
    return any(sent.get("personal_key") and sent["person_id"] == person_id for sent in review.submitters)


def obstacle(review: Review, by: Actor, role: Role, *, editing: bool = False) -> Refused | None:
    """Return the reason why this person cannot approve despite having the role, if any. They can still reject."""
    kind = CARD_KINDS[review.kind]
    if is_barred(review, by.name):
        message = f"This was asked on your behalf, so the policy needs someone else to {kind.to_approve}."
        return Forbidden("self_approval", message)
    approvers = counted(review) if review.needs > 1 else []
    if approvers and are_enough(review, approvers):
        # Someone who approved has got their role back. Only a verdict settles a review, so one must be possible.
        return resolver_obstacle(review, by, role)
    if by.name in approvers and not editing:
        message = f"You have {kind.have_approved} already. It needs someone else's approval too."
        return Conflict("already_approved", message)
    others = [name for name in approvers if name not in review.required]
    if by.name not in review.required and len(others) >= review.needs - len(review.required) and not editing:
        missing = [name for name in review.required if name not in approvers]
        return Forbidden("named_approvers", f"This needs the approval of {listed(missing)}.")
    return resolver_obstacle(review, by, role)


def pause_obstacle(review: Review) -> Refused | None:
    """Return the refusal that an approval gets while a pause covers the card's handoff. Rejecting still works."""
    if review.project.pauses and review.kind == ReviewKind.HANDOFF and review.handoff:
        pause = review.handoff.pause_in(review.project)
        return pause.refusal("This cannot be approved while it is paused.") if pause else None
    return None


def resolver_obstacle(review: Review, by: Actor, role: Role) -> Refused | None:
    resolver = review.decision.resolver if review.decision else None
    if resolver is None or resolver.pk == by.person_id or role == Role.ADMIN:
        return None
    theirs = role_in(review.project, resolver.pk)
    if theirs is None or not theirs.covers(Role.APPROVER):
        return None
    return Forbidden("named_resolver", f"{resolver.username} is named to decide this. Only they, or an admin, can.")
