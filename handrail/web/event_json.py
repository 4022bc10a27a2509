"""An event as JSON, the same in the API and in webhooks."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from handoffs import clock, models


class Actor(TypedDict):
    type: str
    name: str
    works_for: NotRequired[str]
    personal_key: NotRequired[bool]
    through: NotRequired[str]


class Event(TypedDict):
    seq: int
    type: str
    actor: Actor
    at: str | None
    task_ref: str | None
    data: dict[str, Any]
    hash: str


def event_json(row: models.Event) -> Event:
    subjects = {"handoff": row.handoff_id, "review": row.review_id}
    return {
        "seq": row.seq,
        "type": row.type,
        "actor": row.actor,
        "at": clock.stamp(row.at),
        "task_ref": row.task.ref if row.task else None,
        "data": {**{name: str(pk) for name, pk in subjects.items() if pk}, **row.data},
        "hash": row.hash,
    }
