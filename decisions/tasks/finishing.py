"""Marking a task as done."""

from decisions.cards import loop_cards
from decisions.models import ReviewState
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.lookups import pending_handoffs
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict
from handoffs.models import Task, TaskState
from handoffs.projects.roles import require_contributor
from handoffs.text import listed, shorten


def finish(task: Task, *, by: Actor, summary: str = "") -> Task:
    summary = masked(task.project, summary)
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_contributor(log.project, by, "finish a task")
        tasks.refuse_if_closed(task)
        by.speaking_as(task.owner)
        if task.state == TaskState.DONE:
            return task
        if task.phase:
            raise Conflict("phase_not_signed_off", f"{task.phase} is not signed off. Ask for its sign-off first.")
        # A loop that holds no work must not block finishing, so its card is closed. The counts are kept, so that an
        # agent cannot reset them by finishing.
        if task.loop and not task.loop["holds"]:
            task.loop = None
        loop_cards.sync_card(task, log=log)
        if waiting := list(task.reviews.filter(state=ReviewState.OPEN).order_by("seq")):
            titles = listed([f"“{shorten(review.title)}”" for review in waiting[:3]])
            raise Conflict(
                "still_waiting",
                f"{task.ref} cannot finish while it waits for people: {titles}.",
                reviews=[str(review.pk) for review in waiting],
            )
        if held := pending_handoffs(task).filter(paused_by__isnull=False).first():
            message = f"{task.ref} cannot finish while a pause holds handoff {held.number}."
            raise Conflict("still_waiting", message, reviews=[], handoff=str(held.pk))
        task.state, task.silent_since, task.mandate_ended = TaskState.DONE, None, True
        log.append("task.finished", by, {"summary": summary}, task=task)
    return task
