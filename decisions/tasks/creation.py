"""Creating a task before its first handoff."""

from collections.abc import Sequence

from decisions.task_state.tasks import fill_blanks, refuse_if_closed, start
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.models import Project, Task
from handoffs.projects.roles import require_contributor


def create_task(
    project: Project,
    *,
    by: Actor,
    ref: str = "",
    goal: str = "",
    plan: Sequence[str] = (),
    acceptance: Sequence[str] = (),
    owner: str = "",
) -> tuple[Task, bool]:
    """Create a task, or fill in the empty fields of an existing one. Return the task, and whether it is new."""
    if by.type == "agent" and not by.speaks_for_any:
        owner = by.speaking_as(owner)
    goal, plan, acceptance = masked(project, goal), masked(project, plan), masked(project, acceptance)
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "create a task")
        known = log.find_task(ref)
        task = known or start(ref, owner=owner, by=by, at=log.now, log=log)
        refuse_if_closed(task)
        fill_blanks(task, goal=goal, plan=plan, acceptance=acceptance, by=by, log=log)
    return task, known is None
