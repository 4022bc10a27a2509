"""Indexes each action by what its arguments name, and finds the actions that name the same."""

from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from handoffs.actions.keys import keys_of
from handoffs.db import compiled_queries, instances
from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param, read_together
from handoffs.models import ActionKey, Handoff

MOST_PER_KEY = 50
_LATEST = CompiledQuery(
    lambda: (
        ActionKey.objects.filter(project=Param("project"), key=Param("key"), seq__lt=Param("before"))
        .order_by("-seq")
        .values_list("handoff", "seq", "handoff__status", "handoff__operation_state")[:MOST_PER_KEY]
    )
)
_SHARING = CompiledQuery(
    lambda: ActionKey.objects.filter(
        Exists(ActionKey.objects.filter(project=OuterRef("project"), key=OuterRef("key")).exclude(seq=OuterRef("seq"))),
        IsAmong("handoff", "ids"),
    ).values_list("handoff")
)
_NO_LIMIT = 2**62


class Match(NamedTuple):
    handoff_id: UUID
    seq: int
    status: str
    operation_state: str


def save_keys(handoff: Handoff, arguments: Any, *, known: bool = False) -> None:
    """Index an action. If it is `known`, these are its edited arguments, and only their new keys are added."""
    keys = keys_of(handoff.doc.tool, arguments, handoff.task_id)
    had = keys_of(handoff.doc.tool, handoff.doc.arguments, handoff.task_id) if known else []
    place = {"project_id": handoff.project_id, "handoff_id": handoff.pk, "seq": handoff.seq}
    compiled_queries.insert(*(instances.new(ActionKey, key=key, **place) for key in keys if key not in had))


def matches(handoff: Handoff, arguments: Any, *, later_too: bool) -> list[list[Match]]:
    """Return the latest actions under each key of these arguments. The handoff itself may be among them."""
    before = _NO_LIMIT if later_too else handoff.seq
    with read_together() as batch:
        found = [
            batch.values(_LATEST, project=handoff.project_id, key=key, before=before)
            for key in keys_of(handoff.doc.tool, arguments, handoff.task_id)
        ]
    return [[Match(*row) for row in rows] for rows in found]


def with_matches(handoff_ids: list[UUID]) -> set[UUID]:
    """Return those of these actions that share a key with any other, in one query."""
    return {handoff_id for (handoff_id,) in _SHARING.values(ids=handoff_ids)}
