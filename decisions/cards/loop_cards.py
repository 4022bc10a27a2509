"""A task has at most one open loop card. Handoffs that the loop holds wait behind it."""

from dataclasses import asdict

from django.db.models import QuerySet

from decisions.cards.kinds import new_card
from decisions.cards.storage import close_card, hold, open_card, update_card
from decisions.models import Review, ReviewKind, ReviewState
from handoffs.actors import SYSTEM
from handoffs.compare.loops import Loop
from handoffs.db.lookups import pending_handoffs
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff, Task


def open_or_update_card(task: Task, *, log: UnitOfWork, holding: Handoff | None = None) -> None:
    """Show the task's loop in the inbox. `holding` is a handoff that must now wait behind the card."""
    loop = task.current_loop
    assert loop is not None
    card = current_card(task) or new_card(ReviewKind.LOOP, task=task)
    task.loop_card_id = card.pk
    # Unless it holds one more handoff, the card stays as it is. Otherwise busy agents would make every verdict stale.
    if card.detail and not holding and (card.detail["held"] or card.detail["loop"]["cause"] == loop.cause):
        return
    if holding:
        hold(holding, card, log=log)
    _fill(card, loop, log)


def _fill(card: Review, loop: Loop, log: UnitOfWork) -> None:
    is_new, waiting = not card.detail, list(held(card, log))
    card.title, card.why, card.blocks_agent = loop.title, loop.sentence, bool(waiting)
    card.detail = {"loop": asdict(loop), "held": [str(handoff.pk) for handoff in waiting]}
    card.submitters = [handoff.actor for handoff in waiting]
    (open_card if is_new else update_card)(card, shown=card.detail, by=SYSTEM, log=log)


def sync_card(task: Task, *, log: UnitOfWork) -> None:
    """Update or withdraw the card after handoffs have stopped waiting behind it, or the counts have started again."""
    card = current_card(task)
    if card is None:
        return
    waiting = [str(pk) for pk in held(card, log).values_list("pk", flat=True)]
    if not waiting and task.loop is None:
        close_card(card, ReviewState.WITHDRAWN, closing="The loop has ended.", by=SYSTEM, log=log)
    elif waiting != card.detail["held"]:
        _fill(card, Loop.from_json(card.detail["loop"]), log)


def current_card(task: Task) -> Review | None:
    card = task.reviews.filter(pk=task.loop_card_id, state=ReviewState.OPEN).first() if task.loop_card_id else None
    task.loop_card_id = card.pk if card else None
    return card


def held(card: Review, log: UnitOfWork) -> QuerySet[Handoff]:
    assert card.task_id is not None
    return pending_handoffs(log.task(card.task_id)).filter(held_by=card.pk)


def questions_on(card: Review, task: Task) -> list[str]:
    """Return the words that kept coming back, and the open questions of the held handoffs."""
    waiting = task.handoffs.filter(pk__in=card.detail["held"])
    asked = [item.question for handoff in waiting for item in handoff.doc.open_questions]
    return [*card.detail["loop"]["words"], *asked]
