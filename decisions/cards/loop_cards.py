"""A loop's mark on its task, its one card, and the handoffs that wait behind it."""

from dataclasses import asdict, replace

from django.db.models import QuerySet

from decisions.cards.kinds import new_card
from decisions.cards.storage import close_card, hold, open_card, update_card
from decisions.loops import counting
from decisions.models import Review, ReviewKind, ReviewState
from handoffs import flags
from handoffs.actors import SYSTEM
from handoffs.compare.loops import CAUSES, HOLDING, Loop
from handoffs.db.lookups import pending_handoffs
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Kind
from handoffs.models import Handoff, Status, Task


def watch(handoff: Handoff, *, log: UnitOfWork) -> Loop | None:
    """Count a handoff that is about to be saved; flag it and mark its task if it is part of a loop."""
    task = handoff.task
    found, known = counting.count(handoff, log.project.loop_limits), task.current_loop
    if known and known.cause == "incomplete" and known.cycle[0] not in task.incomplete_in_a_row:
        task.loop = known = None
    can_be_held = handoff.status == Status.PENDING and handoff.kind in (Kind.TRANSFER, Kind.DELEGATION)
    can_be_held = can_be_held and log.project.loops_hold
    if found:
        found = replace(found, holds=can_be_held and found.cause in HOLDING)
        if known is None or _gravity(found) >= _gravity(known):
            task.loop = asdict(found)
            if known is None or known.cause != found.cause:
                log.append("loop.flagged", SYSTEM, asdict(found), task=task, occurred_at=handoff.occurred_at)
    if known and known.holds and can_be_held and not (found and found.holds):
        # Rewording the request, or asking someone else, is no way round a loop that holds.
        handoff.add_flag(flags.behind_loop(known))
        return known
    if found:
        handoff.add_flag(flags.in_loop(found))
    return found


def _gravity(loop: Loop) -> tuple[bool, int]:
    return loop.holds, -CAUSES.index(loop.cause)


def open_or_update_card(task: Task, *, log: UnitOfWork, holding: Handoff | None = None) -> None:
    """Bring the task's loop to the inbox, with a handoff that now waits behind it."""
    loop = task.current_loop
    assert loop is not None
    card = current_card(task) or new_card(ReviewKind.LOOP, task=task)
    task.loop_card_id = card.pk
    # A card that holds nothing stays as it is, or busy agents would make every verdict on it stale.
    if card.detail and not holding and (card.detail["held"] or card.detail["loop"]["cause"] == loop.cause):
        return
    if holding:
        hold(holding, card, log=log)
    _fill(card, loop, log)


def _fill(card: Review, loop: Loop, log: UnitOfWork) -> None:
    is_new, waiting = not card.detail, list(held(card, log))
    card.title, card.why, card.blocks_agent = loop.title, loop.message, bool(waiting)
    card.detail = {"loop": asdict(loop), "held": [str(handoff.pk) for handoff in waiting]}
    card.submitters = [handoff.actor for handoff in waiting]
    (open_card if is_new else update_card)(card, shown=card.detail, by=SYSTEM, log=log)


def sync_card(task: Task, *, log: UnitOfWork) -> None:
    """Keep the card true after handoffs have left it or the counts have started again."""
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
