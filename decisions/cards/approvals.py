"""Whose approval counts toward a review, and whether there are enough."""

from decisions.cards.storage import verdicts_on
from decisions.models import Review, ReviewKind
from handoffs.actors import Actor
from handoffs.errors import Conflict, Forbidden, Refused
from handoffs.models import Role
from handoffs.projects.roles import role_in
from handoffs.text import listed

# The verdicts that let something run, and so must meet a card's quorum. "It did not happen" allows another attempt.
APPROVING = ("approve", "did_not_happen")


def counted(review: Review) -> list[str]:
    """The people who approved the card as it is now, and who still may."""
    given = [v for v in verdicts_on(review) if v.verdict in APPROVING and v.digest == review.digest]
    roles = {verdict.actor["name"]: role_in(review.project, verdict.person_id) for verdict in given}
    return [name for name, role in roles.items() if role and role.covers(review.role) and not is_barred(review, name)]


def are_enough(review: Review, approvers: list[str]) -> bool:
    return len(approvers) >= review.needs and set(review.required) <= set(approvers)


def is_barred(review: Review, name: str) -> bool:
    """Whether the rule bars this person, as the one who asked or for whom the agent works."""
    own = {sent.get("works_for") if sent["type"] == "agent" else sent["name"] for sent in review.submitters}
    return not review.allows_self_approval and name in own


def obstacle(review: Review, by: Actor, role: Role, *, editing: bool = False) -> Refused | None:
    """Why this person, who has the role, cannot approve. They can still reject, or say that an action happened."""
    is_retry = review.kind == ReviewKind.OPERATION
    if is_barred(review, by.name):
        to = "allow another attempt" if is_retry else "approve"
        return Forbidden("self_approval", f"This was asked on your behalf, so the policy needs someone else to {to}.")
    approvers = counted(review) if review.needs > 1 else []
    if approvers and are_enough(review, approvers):
        # Someone who approved has got their role back. Only a verdict settles a review, so one must be possible.
        return resolver_obstacle(review, by, role)
    if by.name in approvers and not editing:
        done = "said that it did not happen" if is_retry else "approved this"
        return Conflict("already_approved", f"You have {done} already. It needs someone else's approval too.")
    others = [name for name in approvers if name not in review.required]
    if by.name not in review.required and len(others) >= review.needs - len(review.required) and not editing:
        missing = [name for name in review.required if name not in approvers]
        return Forbidden("named_approvers", f"This needs the approval of {listed(missing)}.")
    return resolver_obstacle(review, by, role)


def resolver_obstacle(review: Review, by: Actor, role: Role) -> Refused | None:
    resolver = review.decision.resolver if review.decision else None
    if resolver is None or resolver.pk == by.person_id or role == Role.ADMIN:
        return None
    theirs = role_in(review.project, resolver.pk)
    if theirs is None or not theirs.covers(Role.APPROVER):
        return None
    return Forbidden("named_resolver", f"{resolver.username} is named to decide this. Only they, or an admin, can.")
