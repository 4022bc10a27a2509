"""Reads and updates the running totals, so that a rule costs the same however many requests it sums.

A request's parts are written under the project's lock, in the transaction that changes its status. A part that has
grown too old stays in its total until `upkeep` removes it, so readers subtract such parts themselves.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Q

from decisions.models import RunningTotal, TotalPart
from decisions.policy.requests import request_of
from decisions.policy.rules import Measure, Request
from decisions.policy.totals import parts
from decisions.policy.totals.sums import Sum
from handoffs.db import compiled_queries, instances
from handoffs.db.compiled_queries import CompiledQuery, Param, read_together
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff, Project, Status

Others = dict[str, Sum]  # for each measure's id, the sum of the other requests under the same key
MOST_SHOWN = 20

_AMOUNT = ("certain", "possible", "unknown")
_KEYED = Q(project=Param("project"), key=Param("key"))
_TOTAL = CompiledQuery(lambda: RunningTotal.objects.filter(_KEYED).values_list(*_AMOUNT, "parts"))
_TOO_OLD = CompiledQuery(lambda: TotalPart.objects.filter(_KEYED, leaves_at__lte=Param("now")).values_list(*_AMOUNT))
_PARTS_OF = CompiledQuery(lambda: TotalPart.objects.filter(handoff=Param("handoff_id")))
_LATEST = CompiledQuery(
    lambda: (
        TotalPart.objects.filter(_KEYED)
        .order_by("-seq")
        .values_list("seq", "handoff", "leaves_at")[: 5 * MOST_SHOWN]  # Some may be too old, and not yet removed.
    )
)
_REPLACE = 'ON CONFLICT ("project_id", "key") DO UPDATE SET ' + ", ".join(
    f'"{name}" = excluded."{name}"' for name in (*_AMOUNT, "parts")
)


def measures_of(project: Project) -> Sequence[Measure]:
    return _parsed(json.dumps(project.measures)) if project.measures else ()


@lru_cache(maxsize=64)
def _parsed(measures: str) -> Sequence[Measure]:
    return [Measure.model_validate(each) for each in json.loads(measures)]


def load(project: Project, request: Request, *, now: datetime, without: Sequence[UUID] = ()) -> Others:
    """Read, in one statement, the totals that the request may add to. The handoffs in `without` are left out."""
    relevant = (measure for measure in measures_of(project) if measure.may_concern(request))
    keys = {measure.id: key for measure in relevant if (key := parts.key_of(measure, request))}
    if not keys:
        return {}
    with read_together() as batch:
        totals = {key: batch.values(_TOTAL, project=project.pk, key=key) for key in keys.values()}
        too_old = {key: batch.values(_TOO_OLD, project=project.pk, key=key, now=now) for key in keys.values()}
        left_out = [batch.all(_PARTS_OF, handoff_id=handoff_id) for handoff_id in without]
    sums = {key: _added(totals[key]) - _added(too_old[key]) for key in keys.values()}
    for row in (row for rows in left_out for row in rows):
        if row.key in sums and (row.leaves_at is None or row.leaves_at > now):
            sums[row.key] -= amount_in(row)
    return {measure_id: sums[key] for measure_id, key in keys.items()}


def with_totals(request: Request, measures: Iterable[Measure], others: Others) -> Request:
    """Give a request its totals, which include the request itself. This makes no query."""
    totals = {
        measure.id: others.get(measure.id, Sum()) + parts.own_amount(measure, request)
        for measure in measures
        if measure.may_concern(request)
    }
    return replace(request, totals=totals) if totals else request


def latest_parts(handoff: Handoff, keys: Sequence[str], *, now: datetime) -> dict[str, list[UUID]]:
    """Return the latest other handoffs under each key, oldest first."""
    with read_together() as batch:
        found = {key: batch.values(_LATEST, project=handoff.project_id, key=key) for key in keys}
    latest = {}
    for key, rows in found.items():
        counting = sorted((seq, pk) for seq, pk, leaves_at in rows if leaves_at is None or leaves_at > now)
        latest[key] = [pk for _, pk in counting if pk != handoff.pk][-MOST_SHOWN:]
    return latest


def count(handoff: Handoff, *, log: UnitOfWork, edit: dict[str, Any] | None = None) -> None:
    """Make the totals match a handoff that is new, has a new status, or waits with this edit."""
    if measures := measures_of(log.project):
        request = request_of(handoff)
        if measures := [measure for measure in measures if measure.may_concern(request)]:
            exchange(log.project, _PARTS_OF.all(handoff_id=handoff.pk), rows_for(handoff, measures, edit))


def rows_for(handoff: Handoff, measures: Iterable[Measure], edit: dict[str, Any] | None = None) -> list[TotalPart]:
    """Return the unsaved parts of a handoff as it is now."""
    if handoff.status not in (Status.PENDING, Status.APPROVED) or handoff.is_erased:
        return []
    request = request_of(handoff, handoff.outcome if handoff.status == Status.APPROVED else edit)
    return [
        instances.new(
            TotalPart,
            project_id=handoff.project_id,
            key=part.key,
            handoff_id=handoff.pk,
            seq=handoff.seq,
            leaves_at=handoff.settled_at and handoff.settled_at + timedelta(seconds=measure.within),
            **part.amount.columns,
        )
        for measure in measures
        if (part := parts.part_of(measure, request))
    ]


def exchange(project: Project, old: Sequence[TotalPart], new: Sequence[TotalPart]) -> None:
    """Delete some parts, insert others, and change their totals by the difference."""
    changes: defaultdict[str, Sum] = defaultdict(Sum)
    for row in old:
        changes[row.key] -= amount_in(row)
    for row in new:
        changes[row.key] += amount_in(row)
    if old:
        TotalPart.objects.filter(pk__in=[row.pk for row in old]).delete()
    compiled_queries.insert(*new)
    sums = {
        key: _added(_TOTAL.values(project=project.pk, key=key)) + change
        for key, change in changes.items()
        if change != Sum()
    }
    if empty := [key for key, total in sums.items() if not total.parts]:
        RunningTotal.objects.filter(project=project, key__in=empty).delete()
    rows = (
        instances.new(RunningTotal, project_id=project.pk, key=key, parts=total.parts, **total.columns)
        for key, total in sums.items()
        if total.parts
    )
    compiled_queries.insert(*rows, on_conflict=_REPLACE)


def amount_in(row: TotalPart) -> Sum:
    return Sum.stored(row.certain, row.possible, row.unknown)


def _added(rows: Iterable[Sequence[Any]]) -> Sum:
    return sum((Sum.stored(*row) for row in rows), Sum())
