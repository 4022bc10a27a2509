"""Streams the audit log as JSON Lines or CSV, one batch of events at a time."""

import csv
import io
import json
import re
from collections.abc import Iterator

from django.db.models import QuerySet

from handoffs import clock
from handoffs.events import describe
from handoffs.models import Event
from handoffs.text import shorten

BATCH = 500
_COLUMNS = ("seq", "at", "type", "actor", "actor_type", "task_ref", "sentence", "words", "handoff", "review", "hash")
_CELL = 32_000  # Excel spills longer text into other cells.
_FORMULA = re.compile(r"(?:^|;)(?=[\s\"\x00-\x1f\u200b-\u200f\ufeff]*[-=+@\uff1d\uff0b\uff0d\uff20])")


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
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    yield (",".join(_COLUMNS) + "\r\n").encode("utf-8-sig")
    for batch in _batches(events):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_row, batch))
        yield text.getvalue().encode()


def _row(event: Event) -> list[object]:
    texts = (event.actor["name"], event.actor["type"], event.task.ref if event.task else "", *describe(event))
    ids = (event.handoff_id or "", event.review_id or "", event.hash)
    return [event.seq, clock.stamp(event.at), event.type, *map(_escape_cell, texts), *ids]


def _escape_cell(text: str) -> str:
    """Put the text on one line, with an apostrophe wherever a spreadsheet could see the start of a formula.

    That includes after a semicolon. In locales where that separates lists, Excel splits there despite the quotes.
    """
    line = shorten(" ".join(text.split()), _CELL // 2)
    return _FORMULA.sub(r"\g<0>'", line)
