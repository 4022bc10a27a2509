"""An admin's hold, which keeps a task from being pruned or erased."""

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.models import Role, Task
from handoffs.projects.roles import require_person


def hold(task: Task, *, by: Actor, reason: str = "") -> Task:
    """Put the task on hold. If it is on hold already, that hold and its reason stay."""
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.ADMIN, "put a task on hold")
        if not task.hold:
            reason = masked(log.project, reason)
            log.append("task.held", by, {"reason": reason}, task=task)
            task.hold = {"by": by.name, "at": clock.stamp(log.now), "reason": reason}
            log.leave_idle(task)
    return task


def lift(task: Task, *, by: Actor) -> Task:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.ADMIN, "lift the hold on a task")
        if task.hold:
            log.append("task.hold_lifted", by, {}, task=task)
            task.hold = None
            log.leave_idle(task)
    return task
