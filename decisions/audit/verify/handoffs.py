"""Compares each handoff with its events."""

from decisions import seals
from decisions.audit.verify.rows import Row, Scope, comparing, paired, read, unlogged
from handoffs.digests import digest
from handoffs.events import types_that_verify
from handoffs.models import Handoff

_COLUMNS = (
    "id task_id number seq kind sender receiver status observed actor created_at occurred_at document problems flags "
    "stored_terms headline operation_key held_by paused_by outcome settled_at attempts operation_state"
)
_SETTLING = types_that_verify("handoff_outcome")
_ATTEMPTS = types_that_verify("attempt")
_TYPES = [*types_that_verify("handoff"), *_SETTLING, *_ATTEMPTS]


def check(scope: Scope) -> None:
    rows = read(scope.of(Handoff).order_by("id"), _COLUMNS, ref="task__ref")
    events = scope.events("handoff_id", handoff_id__isnull=False, type__in=_TYPES)
    for row, own in paired(rows, events, "handoff_id", lambda event: f"Handoff {event.handoff_id}"):
        subject = f"Handoff {row.id} (number {row.number} of {row.ref})"
        if not own:
            raise unlogged(subject)
        _check_arrival(subject, row, own)
        _check_outcome(subject, row, own)
        _check_attempts(subject, row, own)


def _check_arrival(subject: str, row: Row, events: list[Row]) -> None:
    first, data = events[0], events[0].data
    with comparing(subject) as same:
        same(
            first,
            document=(seals.of_document(row), data["digest"]),
            place=((row.task_id, row.number, row.seq), (first.task_id, data["number"], first.seq)),
            kind=((row.kind, row.observed), (data["kind"], data["observed"])),
            route=((row.sender, row.receiver or None), (data["from"], data["to"])),
            actor=(row.actor, first.actor),
            time=((row.created_at, row.occurred_at), (first.at, first.occurred_at)),
        )
        for sealed in [event for event in events if "seal" in event.data][-1:]:
            same(sealed, **{"headline, terms or operation key": (seals.of_handoff(row), sealed.data["seal"])})


def _check_outcome(subject: str, row: Row, events: list[Row]) -> None:
    with comparing(subject) as same:
        if settled := [event for event in events if event.type in _SETTLING]:
            last = settled[-1]
            same(
                last,
                status=(row.status, last.type.removeprefix("handoff.")),
                outcome=(row.outcome, last.data["outcome"]),
                time_of_settling=(row.settled_at, last.at),
            )
        else:
            same(events[0], status=(row.status, events[0].data["status"]), outcome=(row.outcome, None))
        latest = [event for event in events if event.type.startswith("handoff.")][-1]
        same(latest, hold=(str(row.held_by or ""), latest.data.get("held_by", "")))
        same(latest, pause=(str(row.paused_by or ""), latest.data.get("paused_by", "")))


def _check_attempts(subject: str, row: Row, events: list[Row]) -> None:
    steps = [event for event in events if event.type in _ATTEMPTS]
    with comparing(subject) as same:
        logged = {event.data["attempt"]: event.data["digest"] for event in steps}
        states = [attempt["state"] for attempt in row.attempts]
        state = "succeeded" if "succeeded" in states else states[-1] if states else ""
        same(
            (steps or events)[-1],
            operation=([digest(attempt) for attempt in row.attempts], list(logged.values())),
            operation_state=(row.operation_state, state),
        )
