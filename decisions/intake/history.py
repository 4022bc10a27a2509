"""Read the part of a task's history that a new handoff is compared with. Its size does not grow with the task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db.models import Subquery
from django.db.models.functions import Coalesce

from decisions.intake.uneventful import COMPARED, Uneventful
from decisions.lifecycle import transitions
from decisions.loops.hops import Hops, load_hops
from decisions.models import DecisionStatus
from decisions.proposals import proposals
from decisions.task_state import constraints
from decisions.task_state.constraints import Known
from handoffs.compare.drift import LooseEnd, loose_ends, may_have_loose_ends
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.document import Document, Kind
from handoffs.models import Handoff, Project, Status, Task
from handoffs.models.handoffs import OBSERVED_TRANSFER

ATTEMPTS = 5  # how many of the sender's incomplete attempts are searched for open questions
_LAST_TRANSFER = CompiledQuery(lambda: Handoff.objects.filter(task=Param("task"), pk=Param("id")).only(*COMPARED))
_OBSERVED_BEFORE = CompiledQuery(
    lambda: (
        Handoff.objects.filter(OBSERVED_TRANSFER, task=Param("task"), occurred_at__lte=Param("at"))
        .only("number", "stored_terms")
        .order_by("-occurred_at", "-number")[:1]
    )
)
_INCOMPLETE_ATTEMPTS = CompiledQuery(
    lambda: (
        Handoff.objects.filter(task=Param("task"), status=Status.INCOMPLETE, kind=Kind.TRANSFER, sender=Param("sender"))
        .filter(number__gt=Coalesce(Subquery(Handoff.objects.filter(pk=Param("since")).values("number")), 0))
        .only("number", "document")
        .order_by("-number")[:ATTEMPTS]
    )
)
# Each column of a query slows the whole batch, so rows that are seldom there are read only once they are known to be.
_ANY_PENDING_TRANSFER = CompiledQuery(
    lambda: Handoff.objects.filter(task=Param("task"), status=Status.PENDING, kind=Kind.TRANSFER).values("number")[:1]
)
_IN_TURN = CompiledQuery(
    lambda: Handoff.objects.filter(task=Param("task"), turn_id=Param("turn")).exclude(turn_id="").values("number")[:1]
)
_DELEGATED_TO = CompiledQuery(
    lambda: Handoff.objects.filter(
        task=Param("task"), awaits_return=True, observed=False, receiver=Param("agent")
    ).values("number")[:1]
)


@dataclass(frozen=True)
class History:
    """The defaults are those of a new task."""

    previous: Handoff | None = None  # the transfer that a new transfer is compared with
    pending_transfers: Sequence[Handoff] = ()
    constraints: Known = ()
    loose_ends: Sequence[LooseEnd] = ()  # what `previous`, and the sender's incomplete attempts since, left open
    closed_findings: Sequence[str] = ()  # the questions and checks that have been settled since `previous`
    decisions_in_force: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the wordings of each, by ref
    has_seen_turn: bool = False  # whether an earlier handoff had the same `run.turn_id`
    sender_is_delegate: bool = False  # whether the sender has an open delegation
    hops: Hops = field(default_factory=Hops)


def load_history(
    batch: Batch,
    project: Project,
    task: Task | None,
    document: Document,
    at: datetime,
    latest_observed: Handoff | None = None,
    uneventful: Uneventful | None = None,
) -> Callable[[], History]:
    """Add the usual queries to the batch. Call the result after the batch has run; it makes any rarer ones."""
    if task is None:
        return lambda: History(decisions_in_force=_decisions_in_force(project, None) if document.decisions else {})
    sender, turn_id = task.spelling_of(document.sender), document.run.turn_id
    previous: list[Handoff] = []
    any_pending: list[Sequence[Any]] = []
    attempts: list[Handoff] = []
    latest: list[Sequence[Any]] = []
    is_live_transfer = document.kind == Kind.TRANSFER and not document.observed
    if is_live_transfer and uneventful:
        previous, latest = uneventful.previous, uneventful.constraints
    elif is_live_transfer:
        previous = batch.all(_LAST_TRANSFER, task=task, id=task.last_transfer_id) if task.last_transfer_id else []
        any_pending = batch.values(_ANY_PENDING_TRANSFER, task=task)
        attempts = batch.all(_INCOMPLETE_ATTEMPTS, task=task, sender=sender, since=task.last_transfer_id)
        latest = constraints.read_latest(batch, task)
    elif document.kind == Kind.TRANSFER and document.constraints:
        # Without constraints it is compared with nothing, since a trace may simply not have captured them.
        if latest_observed and latest_observed.occurred_at <= at:
            previous = [latest_observed]
        else:
            previous = batch.all(_OBSERVED_BEFORE, task=task, at=at)
    in_turn = batch.values(_IN_TURN, task=task, turn=turn_id) if turn_id not in ("", task.turn_id) else []
    delegated = [] if document.observed or uneventful else batch.values(_DELEGATED_TO, task=task, agent=sender)
    finish_hops = load_hops(batch, task, document, project.loop_limits)

    def finish() -> History:
        earlier = [*previous, *sorted(attempts, key=lambda attempt: -attempt.number)] if is_live_transfer else []
        ends = [
            end
            for other in earlier
            if may_have_loose_ends(other.document)
            for end in loose_ends(other.doc, other.number)
        ]
        return History(
            previous=next(iter(previous), None),
            pending_transfers=transitions.pending_transfers(task) if any_pending else (),
            constraints=constraints.in_order(latest),
            loose_ends=ends,
            closed_findings=_closed_findings(task, since=previous[0].number if previous else 0) if ends else (),
            decisions_in_force=_decisions_in_force(project, task) if ends or document.decisions else {},
            has_seen_turn=bool(in_turn),
            sender_is_delegate=bool(delegated),
            hops=finish_hops(),
        )

    return finish


def with_older_constraints(history: History, task: Task, texts: Sequence[str]) -> History:
    """Choose which of a task's constraints these texts are compared with, if it has too many to compare them all."""
    if len(history.constraints) <= constraints.ALL_COMPARED:
        return history
    before = history.previous.obligations.constraints if history.previous else ()
    return replace(history, constraints=constraints.known_for(task, [*texts, *before], history.constraints))


def _closed_findings(task: Task, *, since: int) -> list[str]:
    closed = task.findings.filter(state__in=("answered", "passed", "failed"), number__gte=since)
    return list(closed.order_by("-number").values_list("text", flat=True)[:500])


def _decisions_in_force(project: Project, task: Task | None) -> dict[str, list[str]]:
    in_force = proposals.in_scope(project, task).filter(status=DecisionStatus.APPROVED)
    return {decision.ref: [decision.wording, decision.text] for decision in in_force}
