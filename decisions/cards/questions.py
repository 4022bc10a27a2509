"""A question that waits for a person's answer."""

from collections.abc import Sequence

from decisions.cards.storage import open_card
from decisions.models import Review, ReviewKind, ReviewState
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Handoff, Role, Task
from handoffs.projects.roles import require_contributor
from handoffs.text import shorten


def ask(
    task: Task, question: str, *, by: Actor, agent: str = "", options: Sequence[str] = (), about: Handoff | None = None
) -> tuple[Review, bool]:
    """Return the review, and whether it is new. `about` is the handoff whose readback went wrong."""
    if not question:
        raise Invalid("question_required", "Say what you want to ask.", field="question")
    asker = by.name if by.is_person and not agent else by.speaking_as(agent)
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_contributor(log.project, by, "ask a question")
        tasks.refuse_if_closed(task)
        tasks.mark_owner_active(task, by, agent=asker)
        detail = {"question": question, "options": list(dict.fromkeys(options)), "asked_by": task.spelling_of(asker)}
        waiting = task.reviews.filter(kind=ReviewKind.QUESTION, state=ReviewState.OPEN, handoff=about)
        if same := next((review for review in waiting if about or review.detail == detail), None):
            return same, False
        review = Review(
            kind=ReviewKind.QUESTION,
            task=task,
            handoff=about,
            title=shorten(question, 200),
            why="a readback went wrong" if about else f"{asker} asked for a person",
            detail=detail,
            blocks_agent=True,
            role=Role.REVIEWER,
            submitters=[by.as_json()],
        )
        return open_card(review, shown=detail, by=by, log=log), True
