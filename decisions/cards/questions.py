"""Cards that ask a person a question."""

from collections.abc import Sequence

from decisions.cards import floods
from decisions.cards.kinds import CARD_KINDS, function, new_card
from decisions.cards.storage import open_card
from decisions.models import Review, ReviewKind, ReviewState
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Handoff, Task
from handoffs.projects.roles import require_contributor
from handoffs.text import shorten


def ask(
    task: Task, question: str, *, by: Actor, agent: str = "", options: Sequence[str] = (), about: Handoff | None = None
) -> tuple[Review, bool]:
    """Open a question card, or find an equal one that is open. Return it, and whether it is new.

    `about` is the handoff whose readback went wrong, if that is why the question is asked.
    """
    if not question:
        raise Invalid("question_required", "Say what you want to ask.", field="question")
    asker = by.name if by.is_person and not agent else by.speaking_as(agent)
    question, options = masked(task.project, question), masked(task.project, options)
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_contributor(log.project, by, "ask a question")
        tasks.refuse_if_closed(task)
        tasks.mark_owner_active(task, by, agent=asker)
        detail = {"question": question, "options": list(dict.fromkeys(options)), "asked_by": task.spelling_of(asker)}
        waiting = task.reviews.filter(kind=ReviewKind.QUESTION, state=ReviewState.OPEN, handoff=about)
        if same := next((review for review in waiting if about or review.detail == detail), None):
            return same, False
        floods.refuse_if_full(log.project, asker)
        review = new_card(
            ReviewKind.QUESTION,
            task=task,
            handoff=about,
            title=shorten(question, 200),
            why="the receiver did not confirm what it was handed" if about else f"{asker} has a question",
            detail=detail,
            blocks_agent=True,
            submitters=[by.as_json()],
        )
        return open_card(review, shown=detail, by=by, log=log), True


def questions_on(card: Review, task: Task) -> list[str]:
    return [card.detail["question"]]


def closed_by_answer(card: Review, task: Task) -> list[str]:
    """Return the task's open questions that a person closes by answering this card, of whatever kind."""
    return list(function(CARD_KINDS[card.kind].questions)(card, task))
