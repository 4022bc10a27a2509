"""Withdraw a handoff. Its sender can take it back, and a person can revoke it."""

from django.db.models import Q

from decisions.lifecycle import transitions
from decisions.loops import counting
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Kind
from handoffs.errors import Conflict
from handoffs.models import Handoff, Status
from handoffs.projects.roles import require_contributor


def withdraw(handoff: Handoff, *, by: Actor, reason: str = "") -> Handoff:
    reason = masked(handoff.project, reason)
    with project_transaction(handoff.project_id) as log:
        handoff = log.handoff(handoff)
        require_contributor(log.project, by, "revoke a handoff")
        by.speaking_as(handoff.sender)
        if handoff.status == Status.WITHDRAWN:
            return handoff
        if not handoff.is_unused:
            raise Conflict("already_started", "This action has started, so it cannot be taken back.")
        if not can_withdraw(handoff, by_person=by.is_person):
            raise Conflict("already_settled", _why_not(handoff), handoff_status=handoff.status)
        reason = reason or (f"{by.name} revoked it." if by.is_person else f"{handoff.sender} took it back.")
        gives_back = handoff.status == Status.APPROVED and handoff.kind == Kind.TRANSFER
        transitions.cancel(handoff, Status.WITHDRAWN, by=by, reason=reason, log=log)
        if gives_back:
            _give_back(handoff, by, log)
        if by.is_person:
            counting.reset_unattended(handoff.task)
    return handoff


def can_withdraw(handoff: Handoff, *, by_person: bool) -> bool:
    if handoff.status != Status.APPROVED:
        return handoff.status == Status.PENDING
    if handoff.kind == Kind.TRANSFER:
        task = handoff.task
        return by_person and task.last_transfer_id == handoff.pk and not task.mandate_ended
    return (handoff.kind == Kind.ACTION and handoff.is_unused) or handoff.awaits_return


def _why_not(handoff: Handoff) -> str:
    if handoff.status != Status.APPROVED:
        return f"This handoff is {handoff.status}, so there is nothing to take back."
    if can_withdraw(handoff, by_person=True):
        return "This transfer is approved and the task has changed hands. Only a person can revoke it."
    if handoff.kind == Kind.TRANSFER:
        return "The task has changed hands since, so this transfer cannot be revoked. Reassign the task instead."
    return f"This {handoff.kind} is finished, so it cannot be taken back."


def _give_back(transfer: Handoff, by: Actor, log: UnitOfWork) -> None:
    task = transfer.task
    reason = f"The transfer that gave {task.owner} the task was revoked."
    since = task.handoffs.filter(sender=task.owner, number__gt=transfer.number)
    transitions.cancel_unused(since, Status.SUPERSEDED, by=by, reason=reason, log=log)
    task.constraints.filter(handoff=transfer, lifted_at=None).delete()
    task.silent_since = None
    earlier = task.handoffs.filter(kind=Kind.TRANSFER, status=Status.APPROVED).order_by("number").last()
    earlier = None if earlier and earlier.is_erased else earlier
    task.owner, task.last_transfer_id = transfer.owner_before, earlier.pk if earlier else None
    task.mandate_ended = bool(earlier and (earlier.receiver not in (task.owner, "") or _was_ended(earlier)))


def _was_ended(transfer: Handoff) -> bool:
    """Return whether the task has been reassigned, finished or closed since this transfer was approved."""
    endings = Q(type__in=("task.reassigned", "task.finished", "task.closed"))
    events = transfer.task.events.filter(endings | Q(type="handoff.approved", handoff_id=transfer.pk))
    return events.latest("seq").type != "handoff.approved"
