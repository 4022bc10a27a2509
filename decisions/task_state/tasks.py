"""Starting a task, and what an agent may do to one. `task_care` has what only people may."""

from collections.abc import Sequence
from datetime import datetime

from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork
from handoffs.errors import Conflict
from handoffs.models import Task, TaskState
from handoffs.text import fold


def start(ref: str, *, owner: str, by: Actor, at: datetime, log: UnitOfWork) -> Task:
    ref = ref or _new_ref(log)
    task = log.project.tasks.create(
        ref=ref,
        folded_ref=fold(ref),
        owner=owner,
        agents=[owner] if owner else [],
        phases=log.project.phases,
        created_at=at,
        updated_at=at,
    )
    log.append("task.created", by, {"owner": owner or None}, task=log.adopt(task), occurred_at=at)
    return task


def _new_ref(log: UnitOfWork) -> str:
    while True:
        log.project.last_task_number += 1
        if log.find_task(ref := f"T-{log.project.last_task_number}") is None:
            return ref


def fill_blanks(
    task: Task, *, goal: str, acceptance: Sequence[str], plan: Sequence[str] = (), by: Actor, log: UnitOfWork
) -> None:
    offered = {"goal": goal, "plan": list(plan), "acceptance": list(acceptance)}
    if filled := {name: value for name, value in offered.items() if value and not getattr(task, name)}:
        for name, value in filled.items():
            setattr(task, name, value)
        log.append("task.described", by, filled, task=task)


def mark_owner_active(task: Task, by: Actor, *, agent: str = "") -> None:
    """Its owner is alive, so the task is not stalled. A key that speaks for any agent may be the owner's."""
    speaker = task.spelling_of(agent or ("" if by.speaks_for_any else by.name))
    if speaker in (task.owner, "") or not task.owner:
        task.silent_since = None


def refuse_if_closed(task: Task) -> None:
    if task.erased_at:
        message = f"An admin erased the content of {task.ref}, so it takes no more work. Use another task."
        raise Conflict("task_closed", message, erased=True)
    if task.state == TaskState.CLOSED:
        raise Conflict(
            "task_closed",
            f"A person closed {task.ref}, so it takes no more work. Stop, or ask them to reopen it.",
        )
