"""Handoffs reported after the fact. They are recorded, and permit nothing."""

from decisions.cards import loop_cards
from decisions.intake import flagging, recording, trace_dedup
from decisions.lifecycle import checking
from decisions.lifecycle.checking import delegations_for
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.checks.screening import Screened, screen
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Document, Kind
from handoffs.models import Handoff, Project, Status, Task, TaskState
from handoffs.projects.roles import require_contributor


def observe(project: Project, document: Document, *, by: Actor, origin: str = "") -> Handoff:
    return report(project, document, by=by, origin=origin)[0]


def report(project: Project, document: Document, *, by: Actor, origin: str = "") -> tuple[Handoff, bool]:
    """Return the handoff, and whether it is new rather than one that a trace has shown."""
    screened = as_observed(document, by)
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "report a handoff")
        return take_in(screened, by=by, origin=origin, log=log)


def take_in(screened: Screened, *, by: Actor, origin: str, log: UnitOfWork) -> tuple[Handoff, bool]:
    document = screened.document
    task = log.find_task(document.task_ref)
    if task and task.erased_at:
        tasks.refuse_if_closed(task)
    twin = trace_dedup.find(document, task, traced=False, log=log)
    if twin and not origin and _adds_nothing(document, task, twin):
        trace_dedup.pair_off(twin)
        # The adapter may go on to report its return.
        twin.task.handoffs.filter(pk=twin.pk, kind=Kind.DELEGATION).update(awaits_return=True)
        return twin, False
    handoff = _prepare(screened, task, origin, by, log)
    if twin:
        trace_dedup.replace(twin, handoff, log=log)
    else:
        trace_dedup.mark_unpaired(handoff, traced=False)
    _record(handoff, screened, by, log)
    return handoff, True


def observe_traced(project: Project, document: Document, *, by: Actor, origin: str) -> tuple[Handoff, bool] | None:
    """Return the handoff, and whether it is new rather than an adapter's.

    None if this origin has been read, or its task erased.
    """
    screened = as_observed(document, by)
    document = screened.document
    with project_transaction(project.pk) as log:
        recorded = log.project.handoffs.exclude(origin="").filter(origin=origin)
        if recorded.exists() or log.project.handoffs.exclude(traced_as="").filter(traced_as=origin).exists():
            return None
        task = log.find_task(document.task_ref)
        if task and task.erased_at:
            return None
        if twin := trace_dedup.find(document, task, traced=True, log=log):
            trace_dedup.pair_off(twin, traced_as=origin)
            return twin, False
        handoff = _prepare(screened, task, origin, by, log)
        handoff.awaits_return &= not document.run.fields.keys() & {"returned_at", "failed_at"}
        trace_dedup.mark_unpaired(handoff, traced=True)
        _record(handoff, screened, by, log)
    return handoff, True


def as_observed(document: Document, by: Actor) -> Screened:
    return screen(document.model_copy(update={"observed": True, "sender": by.speaking_as(document.sender)}))


def _adds_nothing(document: Document, task: Task | None, twin: Handoff) -> bool:
    is_bare = document.as_json().keys() <= {"kind", "task_ref", "from", "to", "run", "observed", "occurred_at"}
    same_task = task.pk == twin.task_id if task else not document.task_ref
    return is_bare and same_task and document.run.turn_id in ("", twin.task.turn_id)


def _prepare(screened: Screened, task: Task | None, origin: str, by: Actor, log: UnitOfWork) -> Handoff:
    document = screened.document
    handoff = recording.prepare(screened, checking.terms_for(screened, []), task, Status.RECORDED, by=by, log=log)
    handoff.origin, handoff.awaits_return = origin, document.kind == Kind.DELEGATION
    return handoff


def _record(handoff: Handoff, screened: Screened, by: Actor, log: UnitOfWork) -> None:
    task = handoff.task
    if handoff.kind == Kind.RETURN:
        _close_delegation(handoff, screened.document)
    flagging.raise_flags(handoff, screened)
    if not recording.came_late(handoff):
        tasks.mark_owner_active(task, by, agent=handoff.sender)
    loop = loop_cards.watch(handoff, log=log)
    recording.record(handoff, by=by, log=log)
    if not task.has_live_handoffs:
        _move_owner(handoff)
    if loop and log.project.observed_loops_open_cards and task.state != TaskState.CLOSED:
        loop_cards.open_or_update_card(task, log=log)


def _close_delegation(handoff: Handoff, document: Document) -> None:
    # The latest, not the oldest: a log leaves out returns, and one gap must not shift every later pair.
    before = delegations_for(document, handoff.task).filter(occurred_at__lte=handoff.occurred_at)
    if delegation := before.order_by("occurred_at", "number").last():
        recording.pair(handoff, delegation)
        handoff.task.handoffs.filter(pk=delegation.pk).update(awaits_return=False)


def _move_owner(handoff: Handoff) -> None:
    task = handoff.task
    if recording.came_late(handoff):
        history = task.handoffs.filter(status=Status.RECORDED).order_by("occurred_at", "number")
        transfer = history.filter(kind=Kind.TRANSFER).last()
        task.owner = transfer.receiver if transfer else history[0].sender
    elif handoff.kind == Kind.TRANSFER:
        task.owner = handoff.receiver
    elif not task.owner and handoff.kind != Kind.NOTE:
        task.owner = handoff.sender
