"""Reads a project's verdicts from its event log, a batch at a time, as the lines of the export."""

import heapq
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from decisions.models import Review
from handoffs import clock
from handoffs.models import Event, Handoff, Project
from handoffs.models.events import IS_OBJECTION

BATCH = 200
Line = dict[str, Any]
_VERDICT, _MARK, _REVOKED, _SENT_BACK = "verdict.given", "spot_check.marked", "handoff.withdrawn", "handoff.rejected"
TYPES = (_VERDICT, _MARK, _REVOKED)  # a handoff is sent back only together with a verdict
_EXTRAS = ("comments", "option", "answer", "owner", "link")


def export(project: Project, *, since: datetime | None = None) -> Iterator[bytes]:
    """Yield JSON Lines, oldest first. Each line is ASCII, so that no character in it can be taken for a line break."""
    for line, _ in _lines(_in_order(_sources(project, since))):
        yield (json.dumps(line, separators=(",", ":")) + "\n").encode()


def objections(project: Project, *, since: datetime | None = None, after: int = 0) -> Iterator[tuple[Line, Handoff]]:
    """Yield the lines that may go against a request, oldest first. `Record.objection` has the last word."""
    verdicts, marks, *others = (events.filter(seq__gt=after) for events in _sources(project, since))
    against = _on_handoffs(verdicts).filter(IS_OBJECTION)
    events = _in_order([against, marks.filter(_holds('"verdict":"wrong"')), *others])
    return ((line, handoff) for line, handoff in _lines(events) if handoff)


def latest_approvals(project: Project, *, since: datetime, most: int) -> Iterator[Line]:
    verdicts = _on_handoffs(_sources(project, None)[0]).filter(_holds('"verdict":"approve"'))
    return (line for line, _ in _lines(each for each in verdicts.order_by("-seq")[:most] if each.at >= since))


def _sources(project: Project, since: datetime | None) -> list[QuerySet[Event]]:
    """Each type is read apart, so that each query follows the index of events by type."""
    events = Event.objects.filter(project=project, seq__lte=project.last_seq)
    events = events.filter(at__gte=since) if since else events
    # Closing a task withdraws whatever is still open on it, which judges none of those requests.
    closing = Event.objects.filter(task=OuterRef("task"), occurred_at=OuterRef("occurred_at"), type="task.closed")
    return [
        events.filter(type=_VERDICT),
        events.filter(type=_MARK),
        events.filter(~Exists(closing), type=_REVOKED, actor__contains='"type":"person"'),
        events.filter(_holds('"sent_back":'), type=_SENT_BACK),
    ]


def _on_handoffs(verdicts: QuerySet[Event]) -> QuerySet[Event]:
    return verdicts.filter(_holds('"kind":"handoff"'))


def _holds(text: str) -> Q:
    """Search the stored JSON, so that the database passes over most events. Quotes inside a string never match."""
    return Q(data__contains=text)


def _in_order(sources: Iterable[QuerySet[Event]]) -> Iterator[Event]:
    return heapq.merge(*map(_each, sources), key=attrgetter("seq"))


def _each(events: QuerySet[Event]) -> Iterator[Event]:
    after = 0
    while batch := list(events.filter(seq__gt=after).order_by("seq")[:BATCH]):
        yield from batch
        if len(batch) < BATCH:
            break
        after = batch[-1].seq


def _lines(events: Iterable[Event]) -> Iterator[tuple[Line, Handoff | None]]:
    remaining = iter(events)
    while batch := list(islice(remaining, BATCH)):
        handoffs = Handoff.objects.select_related("task").in_bulk({each.handoff_id for each in batch} - {None})
        cards = Review.objects.select_related("task").in_bulk({each.review_id for each in batch if not each.handoff_id})
        for event in batch:
            handoff = handoffs.get(event.handoff_id)
            subject = handoff or cards[event.review_id]
            is_own = event.type == _REVOKED and handoff and handoff.actor.get("person_id") == event.actor["person_id"]
            if not (is_own or subject.is_erased):
                yield _line(event, subject), handoff


def _line(event: Event, subject: Handoff | Review) -> Line:
    data = event.data
    if event.type in (_REVOKED, _SENT_BACK):
        data = data["outcome"] | {"kind": "handoff", "verdict": "revoke" if event.type == _REVOKED else "send_back"}
    return {
        "seq": event.seq,
        "at": clock.stamp(event.at),
        "kind": data.get("kind", "spot_check"),
        "verdict": data["verdict"],
        "settles": data.get("settles", True),
        "by": event.actor,
        "reason": data["reason"],
        "edit": data.get("edit"),
        **{name: data[name] for name in _EXTRAS if name in data},
        "title": subject.headline if isinstance(subject, Handoff) else subject.title,
        "task_ref": subject.task.ref if subject.task else None,
        "review": str(event.review_id) if event.review_id else None,
        "handoff": str(event.handoff_id) if event.handoff_id else None,
        "request": _request(subject) if isinstance(subject, Handoff) else None,
    }


def _request(handoff: Handoff) -> dict[str, Any]:
    return {
        "kind": handoff.kind,
        "from": handoff.sender,
        "to": handoff.receiver or None,
        "tool": handoff.document.get("tool"),
        "arguments": handoff.document.get("arguments"),
        "phase": handoff.phase or None,
        "flags": handoff.flag_codes,
        "warnings": handoff.warning_codes,
        "at": clock.stamp(handoff.created_at),
        "document": handoff.document,
    }
