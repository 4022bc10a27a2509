"""Build the template context of a card. Its row in `decisions.cards.kinds` names the function that adds the rest."""

from typing import Any

from django.db.models import QuerySet

from decisions.cards import approvals
from decisions.cards.kinds import CARD_KINDS, function
from decisions.models import Decision, DecisionStatus, Review
from decisions.proposals import proposals
from handoffs.models import Handoff
from handoffs.projects.roles import members
from handrail.web.auth import CurrentUser


def review_card(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    if review.is_erased:
        return {"template": "cards/erased.html", "review": review, "task": review.task, "handoff": review.handoff}
    kind = CARD_KINDS[review.kind]
    own = function(kind.context)(review, current_user) if kind.context else {}
    return {"template": kind.template, "task": review.task, **common_context(review, current_user), **own}


def common_context(review: Review | None, current_user: CurrentUser) -> dict[str, Any]:
    if review is None:
        return {"review": None}
    card: dict[str, Any] = {"review": review, "can_settle": review.is_open and current_user.is_at_least(review.role)}
    if review.task:
        card["comments"] = review.task.events.filter(type="comment.added", review_id=review.pk).order_by("seq")
    if review.is_open:
        card |= approvals_so_far(review, current_user)
        card["assignees"] = members(review.project, review.role) if current_user.reviews else []
    if card["can_settle"]:
        role = current_user.roles[review.project]
        card["obstacle"] = approvals.pause_obstacle(review) or approvals.obstacle(review, current_user.actor, role)
    return card


def approvals_so_far(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    """Return who has approved an open card so far, and whether this person's approval would settle it."""
    approvers, name = approvals.counted(review), current_user.person.username
    would_count = current_user.is_at_least(review.role) and not approvals.is_barred(review, name)
    is_last = review.needs > 1 and would_count and approvals.are_enough(review, [*{*approvers, name}])
    return {"approvers": approvers, "is_last_approval": is_last}


def decisions_in_force(subject: Review | Handoff) -> QuerySet[Decision]:
    in_force = proposals.in_scope(subject.project, subject.task).filter(status=DecisionStatus.APPROVED)
    # A card shows only the refs of these two, and naming all their columns would take longer than the query.
    return in_force.only(*(field.name for field in Decision._meta.fields), "replaces__number", "task__ref")
