"""Changes to a task that only a person can make: edit, reassign, close and reopen."""

from typing import Any

from decisions.cards.kinds import kinds_that_outlive_their_work
from decisions.cards.storage import close_card
from decisions.lifecycle import transitions
from decisions.loops import counting
from decisions.models import DecisionStatus, ReviewState
from decisions.proposals import proposals
from decisions.task_state import tasks
from handoffs.actors import COMMAND_LINE, Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Role, Status, Task, TaskState
from handoffs.projects.roles import require_person


def edit(task: Task, *, by: Actor, **values: Any) -> Task:
    """Change any of `goal`, `plan` and `acceptance`."""
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.REVIEWER, "edit a task")
        # A text from before masking was turned on is no edit if it comes back unchanged.
        values = {name: masked(log.project, value) for name, value in values.items() if getattr(task, name) != value}
        if changed := {name: value for name, value in values.items() if getattr(task, name) != value}:
            before = {name: getattr(task, name) for name in changed}
            for name, value in changed.items():
                setattr(task, name, value)
            log.append("task.edited", by, {"before": before, "after": changed}, task=task)
    return task


def reassign(task: Task, owner: str, *, by: Actor, reason: str = "") -> Task:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.REVIEWER, "reassign a task")
        reason = masked(log.project, reason)
        tasks.refuse_if_closed(task)
        if not owner:
            raise Invalid("owner_required", "Name the agent that should own the task.", field="owner")
        before, task.owner, task.mandate_ended = task.owner, task.admit(owner), True
        task.silent_since = log.now
        log.append("task.reassigned", by, {"from": before, "to": task.owner, "reason": reason}, task=task)
        why = f"{by.name} gave the task to {task.owner}. {reason}".strip()
        transitions.cancel_unused(task.handoffs.all(), Status.SUPERSEDED, by=by, reason=why, log=log)
        counting.reset_counts(task)
    return task


def close(task: Task, *, by: Actor, reason: str = "") -> Task:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        if by != COMMAND_LINE:  # which closes the tasks that it erases
            require_person(log.project, by, Role.REVIEWER, "close a task")
        reason = masked(log.project, reason)
        if task.state == TaskState.CLOSED:
            return task
        task.state, task.silent_since, task.mandate_ended = TaskState.CLOSED, None, True
        log.append("task.closed", by, {"reason": reason}, task=task)
        why = f"{by.name} closed the task. {reason}".strip()
        transitions.cancel_unused(task.handoffs.all(), Status.WITHDRAWN, by=by, reason=why, log=log)
        task.signoff_id = task.loop_card_id = None
        for proposal in task.decisions.filter(status=DecisionStatus.PROPOSED):
            proposals.end(proposal, DecisionStatus.WITHDRAWN, by=by, reason=why, log=log)
        # Operation cards stay open, because closing the task does not settle whether an action, such as a refund,
        for review in task.reviews.filter(state=ReviewState.OPEN).exclude(kind__in=kinds_that_outlive_their_work()):
            close_card(review, ReviewState.WITHDRAWN, closing=why, by=by, log=log)
        counting.reset_counts(task)
    return task


def reopen(task: Task, *, by: Actor, reason: str = "") -> Task:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_person(log.project, by, Role.REVIEWER, "reopen a task")
        reason = masked(log.project, reason)
        if task.state != TaskState.OPEN:
            task.state = TaskState.OPEN
            log.append("task.reopened", by, {"reason": reason}, task=task)
    return task
