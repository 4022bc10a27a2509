"""Telling a retried MCP call from a deliberate repeat, when the client sends no idempotency key.

A client that loses an answer sends the call again under a new JSON-RPC id, so only the content links the two. The
same write from the same key counts as a retry for a few minutes, unless the record shows that the work has moved
on since, so that the same words now ask for something new.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Model

from decisions.lifecycle import checking
from decisions.models import Decision, DecisionStatus, Review
from handoffs.document import Kind
from handoffs.models import Event, Handoff, MemoryVersion, Readback, Status, Task, TaskState
from handrail.web.key_auth import ApiRequest

WINDOW = timedelta(minutes=5)


def is_retry(request: ApiRequest, first: Model, *, written_at: datetime, now: datetime) -> bool:
    """`first` is what the same request wrote before, as it is now. Call this under the project's lock."""
    return now - written_at < WINDOW and not _has_moved_on(request, first, written_at)


def _has_moved_on(request: ApiRequest, first: Model, written_at: datetime) -> bool:
    def has_worked_since(task: Task, marks: Callable[[Event], bool]) -> bool:
        """Whether the caller has done more on the task since the latest event that `marks` picks."""
        events = task.events.filter(occurred_at__gte=written_at).defer("data").order_by("-seq")
        has_worked = False
        for event in events:
            if marks(event):
                return has_worked
            has_worked |= event.actor.get("key_id") == request.auth.actor.key_id
        return False

    match first:
        case Handoff(kind=Kind.ACTION, status=Status.APPROVED):
            # As in deploy, roll back, deploy.
            is_done = first.operation_state == "succeeded"
            return is_done and has_worked_since(first.task, lambda event: event.handoff_id == first.pk)
        case Handoff():
            return _can_be_sent_anew(request, first)
        case Review(task=Task() as task):
            return not first.is_open and has_worked_since(task, lambda event: event.review_id == first.pk)
        case Task():
            is_reopened = first.state == TaskState.OPEN
            return is_reopened and has_worked_since(first, lambda event: event.type == "task.finished")
        case Decision():
            return first.status == DecisionStatus.SUPERSEDED
        case Readback():
            return first.handoff.readbacks.filter(agent=first.agent, pk__gt=first.pk).exists()
        case MemoryVersion():
            # Only the caller's own later write counts: a retry must not undo what another agent has written since.
            later = first.project.memory.filter(namespace=first.namespace, key=first.key, version__gt=first.version)
            return (first.actor, first.author) in later.values_list("actor", "author")
    return False


def _can_be_sent_anew(request: ApiRequest, first: Handoff) -> bool:
    task = first.task
    if first.status == Status.INCOMPLETE:
        # What it lacked may have been put right elsewhere, as when a decision that it cites is approved.
        return checking.has_other_problems_now(request.auth.project, first)
    if first.status != Status.APPROVED:
        # The gate knows how long a rejection stands. What a person revoked must not come back through a retry.
        return first.status in (Status.REJECTED, Status.EXPIRED) or first.superseded_by is not None
    if first.kind == Kind.TRANSFER:
        has_changed_hands = task.last_transfer_id != first.pk or task.mandate_ended
        return has_changed_hands and task.owner == first.sender
    if first.kind == Kind.DELEGATION:
        return not first.awaits_return
    delegations = task.handoffs.filter(kind=Kind.DELEGATION, receiver=first.sender, awaits_return=True)
    return delegations.filter(number__gt=first.number).exists()
