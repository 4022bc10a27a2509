"""Record handoffs that are reported after they happened. They are not checked, and they permit nothing."""

from decisions.intake import flagging, loading, planning, recording, trace_dedup
from decisions.intake.screening import Prepared, prepare
from decisions.loops import detection
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Document, Kind
from handoffs.models import Handoff, Project, Status, Task
from handoffs.projects.roles import require_contributor


def observe(project: Project, document: Document, *, by: Actor, origin: str = "") -> Handoff:
    return report(project, document, by=by, origin=origin)[0]


def report(project: Project, document: Document | Prepared, *, by: Actor, origin: str = "") -> tuple[Handoff, bool]:
    """Record an adapter's report. Return the handoff, and whether it is new rather than one that a trace has shown."""
    observed = document if isinstance(document, Prepared) else prepare(project, document, by=by, observed=True)
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "report a handoff")
        return take_in(observed, by=by, origin=origin, log=log)


def take_in(
    observed: Prepared, *, by: Actor, origin: str, log: UnitOfWork, may_have_twin: bool = True
) -> tuple[Handoff, bool]:
    document = observed.screened.document
    task = log.find_task(document.task_ref)
    if task and task.erased_at:
        tasks.refuse_if_closed(task)
    twin = trace_dedup.find(document, task, traced=False, log=log) if may_have_twin else None
    if twin and not origin and _adds_nothing(document, task, twin):
        trace_dedup.pair_off(twin)
        # The adapter may go on to report its return.
        twin.task.handoffs.filter(pk=twin.pk, kind=Kind.DELEGATION).update(awaits_return=True)
        return twin, False
    return _record(observed, task, twin, origin=origin, traced=False, by=by, log=log), True


def observe_traced(project: Project, document: Document, *, by: Actor, origin: str) -> tuple[Handoff, bool] | None:
    """Record a handoff found in a trace. Return it, and whether it is new rather than one that an adapter reported.

    Return None if this origin has been recorded before, or if its task has been erased.
    """
    observed = prepare(project, document, by=by, observed=True)
    document = observed.screened.document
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
        return _record(observed, task, None, origin=origin, traced=True, by=by, log=log), True


def _adds_nothing(document: Document, task: Task | None, twin: Handoff) -> bool:
    is_bare = document.as_json().keys() <= {"kind", "task_ref", "from", "to", "run", "observed", "occurred_at"}
    same_task = task.pk == twin.task_id if task else not document.task_ref
    return is_bare and same_task and document.run.turn_id in ("", twin.task.turn_id)


def _record(
    observed: Prepared,
    task: Task | None,
    twin: Handoff | None,
    *,
    origin: str,
    traced: bool,
    by: Actor,
    log: UnitOfWork,
) -> Handoff:
    """Load, decide and write, as `submission.submit` does but with no check and no route."""
    screened = observed.screened
    loaded = loading.for_observation(screened, task, twin, log)

    plan = planning.for_observation(observed, loaded, origin=origin, traced=traced, by=by)
    flagging.add_flags(plan, screened)
    plan.loop = detection.detect(plan.handoff, observed.reading, plan.history.hops, leaving=plan.leaving)

    handoff = recording.write(plan, by=by, log=log)
    if handoff.kind == Kind.TRANSFER and planning.came_late(handoff):
        log.observed_transfers.pop(handoff.task_id, None)
    elif handoff.kind == Kind.TRANSFER:
        log.observed_transfers[handoff.task_id] = handoff
    if not handoff.task.has_live_handoffs:
        _move_owner(handoff)
    return handoff


def _move_owner(handoff: Handoff) -> None:
    """A task that is only watched belongs to the receiver of its latest transfer, in the order that they happened."""
    task = handoff.task
    if planning.came_late(handoff):
        history = task.handoffs.filter(status=Status.RECORDED).order_by("occurred_at", "number")
        transfer = history.filter(kind=Kind.TRANSFER).last()
        task.owner = transfer.receiver if transfer else history[0].sender
    elif handoff.kind == Kind.TRANSFER:
        task.owner = handoff.receiver
    elif not task.owner and handoff.kind != Kind.NOTE:
        task.owner = handoff.sender
