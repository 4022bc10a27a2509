"""Streams the audit log as JSON Lines or CSV, one batch of events at a time."""

import json
from collections.abc import Iterator

from django.db.models import QuerySet

from handoffs import clock
from handoffs.events import describe
from handoffs.models import Event
from handrail.web import spreadsheets

BATCH = 500
_COLUMNS = ("seq", "at", "type", "actor", "actor_type", "task_ref", "sentence", "words", "handoff", "review", "hash")


def _batches(events: QuerySet[Event]) -> Iterator[list[Event]]:
    after = 0
    while batch := list(events.filter(seq__gt=after).order_by("seq")[:BATCH]):
        yield batch
        after = batch[-1].seq


def as_json_lines(events: QuerySet[Event]) -> Iterator[bytes]:
    """Each line holds everything that its hash covers, so the export can be verified alone."""
    for batch in _batches(events):
        hashes = {event.seq: event.hash for event in batch}
        left_out = {seq - 1 for seq in hashes} - hashes.keys()
        hashes |= Event.objects.filter(project_id=batch[0].project_id, seq__in=left_out).values_list("seq", "hash")
        yield "".join(_line(event, hashes.get(event.seq - 1, "")) for event in batch).encode()


def _line(event: Event, previous_hash: str) -> str:
    fields = {
        "seq": event.seq,
        "type": event.type,
        "actor": event.actor,
        "at": clock.stamp(event.at),
        "occurred_at": clock.stamp(event.occurred_at),
        "task_ref": event.task.ref if event.task else None,
        "handoff": str(event.handoff_id or ""),
        "review": str(event.review_id or ""),
        "data": event.data,
        "data_digest": event.data_digest,
        "previous_hash": previous_hash,
        "hash": event.hash,
    }
    return json.dumps(fields, separators=(",", ":")) + "\n"


def as_csv(events: QuerySet[Event]) -> Iterator[bytes]:
    yield spreadsheets.heading(_COLUMNS)
    for batch in _batches(events):
        yield spreadsheets.lines(map(_row, batch))


def _row(event: Event) -> list[object]:
    texts = (event.actor["name"], event.actor["type"], event.task.ref if event.task else "", *describe(event))
    ids = (event.handoff_id or "", event.review_id or "", event.hash)
    return [event.seq, clock.stamp(event.at), event.type, *map(spreadsheets.text_cell, texts), *ids]
