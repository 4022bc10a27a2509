"""The last step of a write on a task: keep its loop and sign-off cards true."""

from decisions.cards import loop_cards, signoff_cards
from decisions.loops import counting
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Task


def sync_task_cards(task: Task, *, log: UnitOfWork) -> None:
    loop_cards.sync_card(task, log=log)
    signoff_cards.sync_card(task, log=log)


def attended(task: Task, *, log: UnitOfWork) -> None:
    """A person has decided something on this task."""
    counting.reset_unattended(task)
    sync_task_cards(task, log=log)
