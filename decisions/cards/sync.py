"""Keep a task's loop card and sign-off card in step with the task."""

from decisions.cards import loop_cards, signoff_cards
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Task


def sync_task_cards(task: Task, log: UnitOfWork) -> None:
    """Update or withdraw both cards. `project_transaction` calls this for each changed task, so no write has to."""
    if not task.erased_at:
        loop_cards.sync_card(task, log=log)
        signoff_cards.sync_card(task, log=log)
