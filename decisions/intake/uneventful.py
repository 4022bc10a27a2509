"""Read the history of all of a batch's uneventful tasks at once, instead of with a statement for each.

A task is uneventful if it has no pending, incomplete or rejected handoff, no open delegation, and few enough
constraints to read them all. Most tasks are like that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from decisions.task_state.constraints import MOST_READ
from handoffs.db.compiled_queries import Batch, CompiledQuery, IsAmong, Param, read_together
from handoffs.models import Constraint, Handoff, Project, Status, Task
from handoffs.text import fold

COMPARED = ("number", "receiver", "document", "stored_terms")  # what is read of the transfer before a new one
_TRANSFERS = CompiledQuery(lambda: Handoff.objects.filter(IsAmong("id", "ids")).only("task", *COMPARED))


@dataclass(frozen=True)
class Uneventful:
    """What a new transfer on such a task is compared with."""

    previous: list[Handoff] = field(default_factory=list)  # its latest approved transfer, if it has one
    constraints: list[Sequence[Any]] = field(default_factory=list)  # as `constraints.read_latest` gives them


@CompiledQuery
def _uneventful() -> QuerySet[Task, Any]:
    own = Handoff.objects.filter(task=OuterRef("pk"))
    stopped = own.filter(status__in=(Status.PENDING, Status.INCOMPLETE, Status.REJECTED))
    surplus = Constraint.objects.filter(task=OuterRef("pk")).order_by("task_id")[MOST_READ:]
    tasks = Task.objects.filter(IsAmong("folded_ref", "refs"), project=Param("project"))
    return tasks.filter(~Exists(stopped), ~Exists(own.filter(awaits_return=True)), ~Exists(surplus)).values_list("id")


@CompiledQuery
def _constraints() -> QuerySet[Constraint, Any]:
    rows = Constraint.objects.filter(IsAmong("task_id", "ids"))
    return rows.order_by().values_list("task", "id", "text", "lifted_at")


def read_ids(batch: Batch, project: Project, refs: Sequence[str]) -> list[Sequence[Any]]:
    """Find the ids of the uneventful tasks among these."""
    return batch.values(_uneventful, project=project, refs=[fold(ref) for ref in refs])


def load(ids: Sequence[Sequence[Any]], transferred: Sequence[Task]) -> dict[int, Uneventful]:
    """Return an entry for each of the ids. It is filled only for the tasks that are about to be transferred."""
    found = {id: Uneventful() for (id,) in ids}
    if tasks := [task for task in transferred if task.pk in found]:
        with read_together() as batch:
            latest = batch.all(_TRANSFERS, ids=[task.last_transfer_id for task in tasks if task.last_transfer_id])
            rows = batch.values(_constraints, ids=[task.pk for task in tasks])
        for transfer in latest:
            found[transfer.task_id].previous.append(transfer)
        for task_id, *row in rows:
            found[task_id].constraints.append(row)
    return found
