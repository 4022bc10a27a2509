"""Finds the destinations that are failing, and the reasons."""

from django.db.models import OuterRef, QuerySet, Subquery

from handoffs.models import Person, Project
from handrail.notifications import audience
from handrail.notifications.models import Delivery, Destination, Kind, State


def with_last_failure(places: QuerySet[Destination]) -> QuerySet[Destination]:
    """Annotate each with `last_failure`: the outcome of its latest failed attempt, or None once that is pruned."""
    failed = Delivery.objects.filter(destination=OuterRef("pk"), state__in=[State.FAILED, State.PENDING])
    latest = failed.filter(attempts__gt=0).exclude(outcome="").order_by("-tried_at", "-id")
    return places.annotate(last_failure=Subquery(latest.values("outcome")[:1]))


def unreached_in(project: Project) -> list[Destination]:
    """Return the mailboxes whose last message failed, for the people who still get mail about this project."""
    failing = with_last_failure(project.destinations.filter(kind=Kind.MAIL, failures__gt=0))
    mailboxes = list(failing.select_related("person").order_by("person__username"))
    readers = {reader.person.pk for reader in audience.readers_of(project)} if mailboxes else set()
    return [each for each in mailboxes if each.person_id in readers and vars(each)["last_failure"]]


def forget_mail_failures(person: Person) -> None:
    """Reset the count of failures when a person changes their address, since the failures were the old one's."""
    Destination.objects.filter(person=person, kind=Kind.MAIL).update(failures=0, rests_until=None)
