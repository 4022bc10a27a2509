"""Chooses who gets mail about a review. This runs when the event is read, and again just before sending."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from decisions.cards import approvals
from decisions.models import Review, ReviewState
from handoffs.events import NOTICES, Audience
from handoffs.models import Person, Project, Role
from handoffs.projects.roles import members
from handoffs.text import fold
from handrail.notifications.models import Preference, Scope


@dataclass(frozen=True)
class Reader:
    person: Person
    role: Role
    preference: Preference


def readers_of(project: Project) -> list[Reader]:
    """Return the reviewers and higher roles who have an email address and want mail about this project."""
    people = [person for person in members(project, Role.REVIEWER) if person.email]
    roles = dict(project.members.values_list("person_id", "role"))
    chosen = {each.person_id: each for each in Preference.objects.filter(person__in=people)}
    readers = (
        Reader(person, Role.ADMIN if person.is_superuser else Role(role), chosen.get(person.pk) or Preference())
        for person in people
        if (role := roles.get(person.pk, "")) or person.is_superuser
    )
    return [each for each in readers if each.preference.scope != Scope.NONE and project.pk not in each.preference.muted]


def open_reviews(project: Project) -> QuerySet[Review]:
    reviews = project.reviews.filter(state=ReviewState.OPEN).order_by("seq").defer("detail")
    return reviews.select_related("task", "decision__resolver").prefetch_related("verdicts")


def to_tell(review: Review, cause: str, readers: list[Reader]) -> list[Reader]:
    """Choose the readers to mail about `review`. `cause` is a type of event that has a notice."""
    return AUDIENCES[NOTICES[cause].audience](review, readers)


def _deciders(review: Review, readers: list[Reader]) -> list[Reader]:
    """Choose the people named on the review if one approval is enough, or else all who can decide and want to know."""
    able = [each for each in readers if _can_approve(each, review)]
    chosen = (review.assignee_id, review.decision.resolver_id if review.decision else None)
    named = [each for each in able if each.person.pk in chosen or each.person.username in review.required]
    if named and review.needs == 1:
        return named
    return [each for each in able if each in named or each.preference.scope == Scope.ALL]


def _deciders_if_approvals_lost(review: Review, readers: list[Reader]) -> list[Reader]:
    # If no approval was discarded, those who were told before are still the ones to act.
    return _deciders(review, readers) if review.verdicts.all() else []


def _assignee(review: Review, readers: list[Reader]) -> list[Reader]:
    if not review.assignee_id:
        return _deciders(review, readers)
    return [each for each in readers if each.person.pk == review.assignee_id and each.role.covers(review.role)]


def _escalation(review: Review, readers: list[Reader]) -> list[Reader]:
    return [each for each in readers if is_among(review.escalate_to, each.person, each.role)]


def _reviewers(review: Review, readers: list[Reader]) -> list[Reader]:
    return [each for each in readers if each.role.covers(review.role) and each.preference.scope == Scope.ALL]


# One function for each audience that a notice in the table of event types can name.
AUDIENCES: dict[Audience, Callable[[Review, list[Reader]], list[Reader]]] = {
    "deciders": _deciders,
    "deciders_if_approvals_lost": _deciders_if_approvals_lost,
    "assignee": _assignee,
    "escalation": _escalation,
    "reviewers": _reviewers,
}


def is_among(escalate_to: list[str], person: Person, role: Role) -> bool:
    """Whether `escalate_to` names this person, their role or a lower role."""
    return any(
        role.covers(name) if name in Role.values else fold(name) == fold(person.username) for name in escalate_to
    )


def _can_approve(reader: Reader, review: Review) -> bool:
    return reader.role.covers(review.role) and not approvals.obstacle(review, reader.person.as_actor(), reader.role)
