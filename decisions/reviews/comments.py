"""Comments that people leave for each other. Agents' briefings carry none of them."""

from decisions.models import Review
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Event, Role, Task
from handoffs.projects.roles import require_person


def comment(task: Task, text: str, *, by: Actor, review: Review | None = None) -> Event:
    with project_transaction(task.project_id) as log:
        require_person(log.project, by, Role.REVIEWER, "comment")
        if not text:
            raise Invalid("text_required", "Write the comment.", field="text")
        task = log.task(task.pk)
        data = {"text": masked(log.project, text)}
        return log.append("comment.added", by, data, task=task, review_id=review.pk if review else None)
