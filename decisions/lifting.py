"""A person lifts a standing constraint, or makes it a rule."""

from decisions import proposals, upkeep
from decisions.models import Decision
from decisions.verdicts import decide_now
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, NotFound
from handoffs.models import Constraint, Role, Task
from handoffs.projects.roles import require_person


def lift(task: Task, constraint_id: int, *, by: Actor, reason: str = "") -> Constraint:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.REVIEWER, "lift a constraint")
        constraint = _get(task, constraint_id)
        if constraint.lifted_at is None:
            constraint.lifted_at = log.now
            constraint.save(update_fields=["lifted_at"])
            data = {"id": constraint.pk, "text": constraint.text, "reason": reason}
            log.append("constraint.lifted", by, data, task=task)
            upkeep.attended(task, log=log)
    return constraint


def make_rule(task: Task, constraint_id: int, *, by: Actor, project_wide: bool = False) -> Decision:
    """The rule takes the constraint's place, with the approver's name on it."""
    with project_transaction(task.project_id) as log:
        require_person(log.project, by, Role.APPROVER, "make a rule")
        constraint = _get(log.task(task.pk), constraint_id)
        if constraint.lifted_at:
            raise Conflict("already_lifted", "This constraint has been lifted, or is a rule already.")
        scope = "" if project_wide else task.ref
        rule = decide_now(proposals.propose(log.project, constraint.text, by=by, task_ref=scope, rule=True)[0], by=by)
        lift(task, constraint_id, by=by, reason=f"It is now the rule {rule.ref}.")
    return rule


def _get(task: Task, constraint_id: int) -> Constraint:
    if constraint := task.constraints.filter(pk=constraint_id).first():
        return constraint
    raise NotFound(f"{task.ref} has no constraint {constraint_id}.")
