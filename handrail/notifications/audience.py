"""Chooses who is told of a review. This runs when the event is read, and again just before sending."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from decisions.cards import approvals
from decisions.models import Review, ReviewState
from handoffs.events import NOTICES, Audience
from handoffs.models import Person, Project, Role
from handoffs.projects.roles import members
from handoffs.text import fold
from handrail.notifications.models import Kind, Preference, Scope
from handrail.notifications.people.ways import WAYS, Way, in_order


@dataclass(frozen=True)
class Reader:
    person: Person
    role: Role
    preference: Preference
    ways: tuple[Way, ...] = (WAYS[Kind.MAIL],)  # those that reach them and that they have not turned off, in order

    @property
    def wants_everything(self) -> bool:
        return any(way.scope_in(self.preference) == Scope.ALL for way in self.ways)


def readers_of(project: Project) -> list[Reader]:
    """Return the reviewers and higher roles who have an email address and want mail about this project."""
    return reachable_in(project, [WAYS[Kind.MAIL]])


def reachable_in(project: Project, ways: list[Way]) -> list[Reader]:
    """Return the reviewers and higher roles who can be told about this project in one of these ways, and want to be."""
    people = members(project, Role.REVIEWER)
    reached = {way: way.transport.reachable(people) for way in ways if way.is_on_in(project)}
    roles = dict(project.members.values_list("person_id", "role"))
    chosen = {each.person_id: each for each in Preference.objects.filter(person__in=people)}
    readers = []
    for person in people:
        preference = chosen.get(person.pk) or Preference()
        role = Role.ADMIN if person.is_superuser else roles.get(person.pk)
        wanted = [way for way in in_order(preference) if way.scope_in(preference) != Scope.NONE]
        theirs = tuple(way for way in wanted if person.pk in reached.get(way, ()))
        if role and theirs and project.pk not in preference.muted:
            readers.append(Reader(person, Role(role), preference, theirs))
    return readers


def open_reviews(project: Project) -> QuerySet[Review]:
    reviews = project.reviews.filter(state=ReviewState.OPEN).order_by("seq").defer("detail")
    return reviews.select_related("task", "decision__resolver").prefetch_related("verdicts")


def to_tell(review: Review, cause: str, readers: list[Reader]) -> list[Reader]:
    """Choose the readers to tell of `review`. `cause` is a type of event that has a notice."""
    return AUDIENCES[NOTICES[cause].audience](review, readers)


def _deciders(review: Review, readers: list[Reader]) -> list[Reader]:
    """Choose the people named on the review if one approval is enough, or else all who can decide and want to know."""
    able = [each for each in readers if can_approve(each, review)]
    named = [each for each in able if is_named(review, each)]
    if named and review.needs == 1:
        return named
    return [each for each in able if each in named or each.wants_everything]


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
    return [each for each in readers if each.role.covers(review.role) and each.wants_everything]


# One function for each audience that a notice in the table of event types can name.
AUDIENCES: dict[Audience, Callable[[Review, list[Reader]], list[Reader]]] = {
    "deciders": _deciders,
    "deciders_if_approvals_lost": _deciders_if_approvals_lost,
    "assignee": _assignee,
    "escalation": _escalation,
    "reviewers": _reviewers,
}


def is_named(review: Review, reader: Reader) -> bool:
    chosen = (review.assignee_id, review.decision.resolver_id if review.decision else None)
    return reader.person.pk in chosen or reader.person.username in review.required


def is_among(escalate_to: list[str], person: Person, role: Role) -> bool:
    """Whether `escalate_to` names this person, their role or a lower role."""
    return any(
        role.covers(name) if name in Role.values else fold(name) == fold(person.username) for name in escalate_to
    )


def can_approve(reader: Reader, review: Review) -> bool:
    return reader.role.covers(review.role) and not approvals.obstacle(review, reader.person.as_actor(), reader.role)
