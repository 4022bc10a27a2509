"""Assign a card to one person."""

from decisions.cards.storage import log_card_event
from decisions.models import Review, ReviewState
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person, Role
from handoffs.projects.roles import find_member, require_person, role_in


def assign(review: Review, name: str, *, by: Actor) -> Review:
    """Assign the card to this person, or to nobody if the name is empty. Anyone with the role can still settle it."""
    with project_transaction(review.project_id) as log:
        review = log.project.reviews.get(pk=review.pk)
        require_person(log.project, by, Role.REVIEWER, "assign a review")
        if not review.is_open:
            raise Conflict("already_settled", f"This no longer waits for anyone. {review.closing}")
        person = find_member(log.project, name, review.role) if name else None
        if name and person is None:
            raise Invalid("bad_assignee", f"{name} does not have the {review.role} role here.", field="person")
        if review.assignee != person:
            review.assignee = person
            review.save(update_fields=["assignee"])
            log_card_event(review, "review.assigned", {"to": person.username if person else None}, by=by, log=log)
    return review


def release_assignments(person: Person, *, by: Actor, log: UnitOfWork) -> None:
    """Unassign this person from the open cards that they can no longer settle, so that those do not look taken."""
    role = role_in(log.project, person.pk)
    for review in log.project.reviews.filter(state=ReviewState.OPEN, assignee=person).order_by("seq"):
        if role is None or not role.covers(review.role):
            review.assignee = None
            review.save(update_fields=["assignee"])
            log_card_event(review, "review.assigned", {"to": None}, by=by, log=log)
