"""The last step of a write on a task: keep its loop and sign-off cards true."""

from decisions import counting, loop_cards, signoff_cards
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Task


def tidy(task: Task, *, log: UnitOfWork) -> None:
    loop_cards.tidy(task, log=log)
    signoff_cards.refresh(task, log=log)


def attended(task: Task, *, log: UnitOfWork) -> None:
    """A person has decided something on this task."""
    counting.attend(task)
    tidy(task, log=log)
