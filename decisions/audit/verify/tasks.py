"""Compares each task with its events."""

from typing import Any

from decisions.audit.verify.rows import Row, Scope, comparing, paired, read, unlogged
from handoffs.events import EVENT_TYPES, types_that_verify
from handoffs.models import Task, TaskState

_TYPES = types_that_verify("task")
_IN_WORDS = {"erased_at": "erasure", "pruned_seq": "pruning", "pruned_at": "time of pruning"}


def check(scope: Scope) -> None:
    tasks = Task.objects.filter(pk__in=scope.task_ids) if scope.task_ids else scope.of(Task)
    rows = read(tasks.order_by("id"), "id ref goal plan acceptance state erased_at hold pruned_seq pruned_at")
    for row, own in paired(rows, scope.events("task_id", type__in=_TYPES), "task_id", lambda event: "A task"):
        _check_task(row, own)


def _check_task(row: Row, events: list[Row]) -> None:
    if not events:
        raise unlogged(f"Task {row.ref}")
    blank: dict[str, Any] = {"goal": "", "plan": [], "acceptance": [], "state": TaskState.OPEN, "erased_at": None}
    blank |= {"hold": None, "pruned_seq": 0, "pruned_at": None}
    logged = {name: (value, events[0]) for name, value in blank.items()}
    with comparing(f"Task {row.ref}") as same:
        for event in events:
            logged |= {name: (value, event) for name, value in _set_by(event).items()}
        for name, (value, event) in logged.items():
            same(event, **{_IN_WORDS.get(name, name): (getattr(row, name), value)})


def _set_by(event: Row) -> dict[str, Any]:
    sets = EVENT_TYPES[event.type].sets
    return (sets(event) if sets else None) or {}
