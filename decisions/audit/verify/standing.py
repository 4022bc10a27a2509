"""Compares each standing approval, and its uses, with their events."""

from collections import defaultdict

from decisions.audit.verify.rows import Break, Row, Scope, comparing, read, unlogged
from decisions.models import StandingApproval, StandingUse
from handoffs import clock
from handoffs.events import types_that_verify

_COLUMNS = "id seq number review_id person_id actor when uses used created_at expires_at ended_at revoked_by"


def check_terms(scope: Scope) -> None:
    """Check what each was given for. A task's scope has those that were given on its cards."""
    given = {event.seq: event for event in scope.events(type="standing.given")}
    for row in read(scope.of(StandingApproval, through="review__"), _COLUMNS, task_ref="only_task__ref"):
        if (event := given.pop(row.seq, None)) is None:
            raise unlogged(_name(row))
        with comparing(_name(row)) as same:
            same(
                event,
                name=([str(row.id), f"S-{row.number}"], [event.data["id"], event.data["ref"]]),
                card=(row.review_id, event.review_id),
                person=([row.person_id, row.actor], [event.actor["person_id"], event.actor]),
                list_of_conditions=(row.when, event.data["when"]),
                task=(row.task_ref, event.data["task_ref"]),
                limit_of_uses=(row.uses, event.data["uses"]),
                time=((row.created_at, clock.stamp(row.expires_at)), (event.at, event.data["expires_at"])),
            )
    for event in given.values():
        raise Break(f"Standing approval {event.data['ref']} was deleted: event {event.seq} records it.")


def check_uses(scope: Scope) -> None:
    events, approved = defaultdict(list), defaultdict(list)
    for event in scope.events(type__in=types_that_verify("standing")):
        events[event.data["id"]].append(event)
    for use in read(scope.of(StandingUse, through="standing__").order_by("number"), "standing_id handoff_id"):
        approved[use.standing_id].append(str(use.handoff_id))
    for row in read(scope.of(StandingApproval), _COLUMNS):
        own = events[str(row.id)]
        uses, last = [event for event in own if event.type == "standing.used"], own[-1]
        is_revoked = last.type == "standing.revoked"
        with comparing(_name(row)) as same:
            same(
                last,
                list_of_uses=([row.used, approved[row.id]], [len(uses), [str(use.handoff_id) for use in uses]]),
                end=(row.ended_at, last.at if is_revoked or len(uses) == row.uses else None),
                revoker=(row.revoked_by, last.actor if is_revoked else None),
            )
        was_revoked_before = any(event.type == "standing.revoked" for event in own[:-1])
        if was_revoked_before or any(use.at >= row.expires_at for use in uses):
            raise Break(f"{_name(row)} was used after it had ended.")


def _name(row: Row) -> str:
    return f"Standing approval S-{row.number}"
