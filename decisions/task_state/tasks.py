"""Create a task and keep its fields up to date. `decisions.tasks.management` has what only people may do to one."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from handoffs.actors import Actor
from handoffs.db import compiled_queries, instances
from handoffs.db.lookups import stored_ref
from handoffs.db.transaction import UnitOfWork
from handoffs.errors import Conflict
from handoffs.models import Project, Task, TaskState
from handoffs.text import fold


def start(ref: str, *, owner: str, by: Actor, at: datetime, log: UnitOfWork) -> Task:
    ref = stored_ref(log.project, ref) or take_next_ref(log)
    return insert(new_task(log.project, ref, owner=owner, at=at), by=by, log=log)


def new_task(project: Project, ref: str, *, owner: str, at: datetime) -> Task:
    """Return an unsaved task."""
    return instances.new(
        Task,
        project=project,
        ref=ref,
        folded_ref=fold(ref),
        owner=owner,
        agents=[owner] if owner else [],
        phases=project.phases,
        created_at=at,
        updated_at=at,
    )


def insert(task: Task, *, by: Actor, log: UnitOfWork) -> Task:
    compiled_queries.insert_one(task)
    log.append("task.created", by, {"owner": task.owner or None}, task=log.adopt(task), occurred_at=task.created_at)
    return task


def next_ref(project: Project) -> str:
    return f"T-{project.last_task_number + 1}"


def take_next_ref(log: UnitOfWork, *, known_free: bool = False) -> str:
    """Advance the project's counter to a ref that no task has. An agent may have named its own task `T-7`."""
    while True:
        ref = next_ref(log.project)
        log.project.last_task_number += 1
        if known_free or log.find_task(ref) is None:
            return ref


def copy_of(task: Task) -> Task:
    """Return a copy that can be changed while deciding. `apply` makes those changes count."""
    draft = instances.copy(task)
    draft.agents, draft.incomplete_in_a_row = list(task.agents), dict(task.incomplete_in_a_row)
    return draft


def apply(draft: Task, *, log: UnitOfWork) -> Task:
    """Copy a draft's values to the transaction's own instance of the task, which is saved when it ends."""
    task = log.task(draft.pk)
    vars(task).update(vars(draft), _state=task._state)
    return task


def set_blanks(task: Task, *, goal: str, acceptance: Sequence[str], plan: Sequence[str] = ()) -> dict[str, Any]:
    """Set those of these fields that are still empty, and return what was set."""
    offered = {"goal": goal, "plan": list(plan), "acceptance": list(acceptance)}
    filled = {name: value for name, value in offered.items() if value and not getattr(task, name)}
    for name, value in filled.items():
        setattr(task, name, value)
    return filled


def fill_blanks(
    task: Task, *, goal: str, acceptance: Sequence[str], plan: Sequence[str] = (), by: Actor, log: UnitOfWork
) -> None:
    if filled := set_blanks(task, goal=goal, acceptance=acceptance, plan=plan):
        log.append("task.described", by, filled, task=task)


def mark_owner_active(task: Task, by: Actor, *, agent: str = "") -> None:
    """If the caller is the task's owner, note that the task is not stalled. A key for any agent may be the owner's."""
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
