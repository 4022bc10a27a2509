"""Lifting a task's standing constraints, which only a person can do."""

from decisions.loops import counting
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import NotFound
from handoffs.models import Constraint, Role, Task
from handoffs.projects.roles import require_person


def lift(task: Task, constraint_id: int, *, by: Actor, reason: str = "") -> Constraint:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.REVIEWER, "lift a constraint")
        constraint = get_constraint(task, constraint_id)
        if constraint.lifted_at is None:
            constraint.lifted_at = log.now
            constraint.save(update_fields=["lifted_at"])
            data = {"id": constraint.pk, "text": constraint.text, "reason": masked(log.project, reason)}
            log.append("constraint.lifted", by, data, task=task)
            counting.reset_unattended(task)
    return constraint


def get_constraint(task: Task, constraint_id: int) -> Constraint:
    if constraint := task.constraints.filter(pk=constraint_id).first():
        return constraint
    raise NotFound(f"{task.ref} has no constraint {constraint_id}.")
