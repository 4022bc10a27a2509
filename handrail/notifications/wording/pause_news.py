"""Tells channels and reviewers at once that a pause was set or lifted, since a forgotten pause blocks work."""

from django.urls import reverse

from handoffs import clock
from handoffs.events import types_that_verify
from handoffs.models import Project
from handoffs.pauses import scope_in_words
from handrail.notifications import audience
from handrail.notifications.models import Delivery, Destination, Kind, Scope
from handrail.notifications.wording.escaping import escape_for_message
from handrail.web.links import site_url

TYPES = types_that_verify("pause")
_QUOTES = str.maketrans("“”", '""')


def queue(
    project: Project, seq: int, type: str, *, person_id: int | None, others: list[Destination], sends_mail: bool
) -> None:
    """Queue the event for everyone who asked to hear of every review, except for the person who caused it."""
    places = [each for each in others if each.kind == Kind.CHANNEL and each.wants("review.opened")]
    places = [each for each in places if seq > each.after_seq]
    for reader in audience.readers_of(project) if sends_mail else []:
        if reader.preference.scope == Scope.ALL and reader.person.pk != person_id:
            places.append(project.destinations.get_or_create(person=reader.person, kind=Kind.MAIL)[0])
    now = clock.now()
    Delivery.objects.bulk_create(
        Delivery(destination=place, event_type=type, event_seq=seq, created_at=now, due_at=now) for place in places
    )


def wording(delivery: Delivery) -> tuple[str, str]:
    """Return the message's heading and its text."""
    project = delivery.destination.project
    event = project.events.get(seq=delivery.event_seq or 0)
    data, is_set = event.data, event.type == "pause.set"
    names = (_quoted(data[field], 60) for field in ("agent", "tool", "task_ref"))
    did = "paused" if is_set else "lifted the pause on"
    text = f"{escape_for_message(event.actor['name'], 60)} {did} {scope_in_words(*names)}"
    reason = _quoted(data.get("reason", ""), 300)
    heading = f"{'A pause was set' if is_set else 'A pause was lifted'} in {escape_for_message(project.name, 60)}"
    return heading, f"{text}: {reason}" if reason else f"{text}."


def link(project: Project) -> str:
    return site_url() + reverse("pauses", args=[project.slug])


def _quoted(text: str, length: int) -> str:
    return f"“{escape_for_message(text, length).translate(_QUOTES)}”" if text else ""
