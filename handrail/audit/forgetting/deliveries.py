"""Finds out where word of an item was sent. A delivery holds no text of its own: it refers to an event or to cards."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.apps import apps
from django.db.models import Model

from decisions.models import Review
from handoffs.digests import digest
from handoffs.models import Event, Project
from handrail.notifications.models import Delivery, State

Sent = Iterator[tuple[str, str]]  # the key of an item in a search, and a destination in words


def _of_deliveries(project: Project, ids: list[Any]) -> Sent:
    rows = Delivery.objects.filter(pk__in=ids, destination__project=project).exclude(state=State.SKIPPED)
    names = ("destination__kind", "destination__name", "destination__place", "destination__person__username")
    found = list(rows.values_list("event_seq", "reviews", *names))
    events = project.events.filter(seq__in={seq for seq, *_ in found if seq})
    by_seq = {seq: (task, review) for seq, task, review in events.values_list("seq", "task_id", "review_id")}
    without_task = {
        event.seq: _item_of(event) for event in events.filter(seq__in=[s for s in by_seq if not by_seq[s][0]])
    }
    cards = _items_of_cards(
        [review for task, review in by_seq.values() if review and not task]
        + [review for _, reviews, *_ in found for review in reviews or ()]
    )
    for seq, reviews, kind, name, place, person in found:
        task, review = by_seq.get(seq, (None, None))
        keys = {cards.get(str(each)) for each in (*(reviews or ()), review)}
        keys.add(f"task {task}" if task else without_task.get(seq))
        destination = f"{kind} to {person}" if person else f"{kind} {name} ({place})"
        yield from ((key, destination) for key in keys if key)


def _of_slack_messages(project: Project, ids: list[Any]) -> Sent:
    rows = _SLACK_MESSAGE._default_manager.filter(pk__in=ids, review__project=project, is_flood=False)
    found = list(rows.values_list("review_id", "target", "person__username"))
    cards = _items_of_cards(review for review, _, _ in found)
    yield from ((cards[str(review)], f"Slack to {person or target}") for review, target, person in found)


def _item_of(event: Event) -> str | None:
    if event.type == "memory.written":
        return f"memory {digest([event.data['namespace'], event.data['key']])}"
    if event.type.startswith("decision."):
        return f"decision {event.data['ref']}"
    return f"pause {event.seq}" if event.type == "pause.set" else None


def _items_of_cards(ids: Iterable[Any]) -> dict[str, str]:
    rows = Review.objects.filter(pk__in=set(map(str, ids))).values_list("pk", "task_id", "decision__number")
    return {str(pk): f"task {task}" if task else f"decision D-{number}" for pk, task, number in rows}


_SLACK_MESSAGE = apps.get_model("slack", "Message")  # by name, because the Slack app is in a higher layer
TABLES: dict[type[Model], Callable[[Project, list[Any]], Sent]] = {
    Delivery: _of_deliveries,
    _SLACK_MESSAGE: _of_slack_messages,
}
