"""Erases a task's content permanently, at an admin's request. Who did what, and when, stays on the record."""

from decisions.audit.erase import rows
from decisions.audit.verify import Break, verify_task
from decisions.cards.storage import close_card
from decisions.lifecycle import transitions
from decisions.models import DecisionStatus, ReviewState
from decisions.pauses.setting import lift_for_erasure
from decisions.policy.totals import upkeep
from decisions.proposals import proposals
from decisions.standing import granting
from decisions.tasks import management
from handoffs.actors import Actor
from handoffs.db.lookups import stored_ref
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Status, Task
from handoffs.projects import files
from handoffs.projects.roles import require_admin
from handoffs.text import fold


def erase(task: Task, *, confirm: str, by: Actor, reason: str = "") -> Task:
    """Erase the task's content. `confirm` must repeat the task's ref. `reason` is kept in the event log."""
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        require_admin(log.project, by, "erase a task's content")
        if fold(stored_ref(log.project, confirm)) != task.folded_ref:
            message = f"Nothing was erased. To confirm, give the task's ref: {task.ref}."
            raise Invalid("confirmation_required", message, field="confirm")
        if task.erased_at:
            return task
        if task.hold:
            raise Conflict("task_on_hold", f"Nothing was erased, because {task.ref} is on hold. Lift the hold first.")
        was_intact = _is_intact(task)
        _end_everything(task, by, log)
        log.flush()
        upkeep.forget(task, log)
        rows.erase_records(task)
        files.erase_for(task, by=by, log=log)
        data = {"reason": masked(log.project, reason), "remains": rows.erase_events(task), "was_intact": was_intact}
        log.append("task.erased", by, data, task=task)
        task.erased_at = log.now
    return task


def _is_intact(task: Task) -> bool:
    """Verify the task before its seals are replaced, or erasing it would hide earlier tampering."""
    try:
        verify_task(task)
    except Break:
        return False
    return True


def _end_everything(task: Task, by: Actor, log: UnitOfWork) -> None:
    why = f"{by.name} erased the task's content."
    granting.revoke_for_erasure(task, by=by, log=log)
    management.close(task, by=by)
    transitions.cancel_unused(task.handoffs.all(), Status.WITHDRAWN, by=by, reason=why, log=log)
    lift_for_erasure(task, by=by, log=log)
    for decision in task.decisions.filter(status=DecisionStatus.APPROVED):
        proposals.end(decision, DecisionStatus.WITHDRAWN, by=by, reason=why, log=log)
    for review in task.reviews.filter(state=ReviewState.OPEN):
        close_card(review, ReviewState.WITHDRAWN, closing=why, by=by, log=log)
