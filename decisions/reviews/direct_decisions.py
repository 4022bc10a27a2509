"""Decisions that an approver proposes and approves in one step."""

from decisions.models import Decision
from decisions.proposals import proposals
from decisions.reviews.verdicts import VerdictInput, give_verdict
from decisions.tasks.constraints import get_constraint, lift
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict
from handoffs.models import Role, Task
from handoffs.projects.roles import require_person


def make_rule(task: Task, constraint_id: int, *, by: Actor, project_wide: bool = False) -> Decision:
    """Replace a constraint with a rule that this approver has decided."""
    with project_transaction(task.project_id) as log:
        require_person(log.project, by, Role.APPROVER, "make a rule")
        constraint = get_constraint(log.task(task.pk), constraint_id)
        if constraint.lifted_at:
            raise Conflict("already_lifted", "This constraint has been lifted, or is a rule already.")
        scope = "" if project_wide else task.ref
        rule = decide_now(proposals.propose(log.project, constraint.text, by=by, task_ref=scope, rule=True)[0], by=by)
        lift(task, constraint_id, by=by, reason=f"It is now the rule {rule.ref}.")
    return rule


def decide_now(proposal: Decision, *, by: Actor, reason: str = "", link: str = "") -> Decision:
    """Approve a proposal that the same approver has just made."""
    review = proposal.reviews.get()
    give_verdict(review, VerdictInput("approve", review.digest, reason, link=link), by=by)
    proposal.refresh_from_db()
    return proposal
