"""The one way in for a handoff: check, record, raise flags, apply the policy."""

from decisions.cards import loop_cards
from decisions.intake import duplicates, flagging, recording, trace_dedup
from decisions.intake.observation import report
from decisions.lifecycle import checking, readbacks, routing, transitions
from decisions.task_state import tasks
from handoffs import flags
from handoffs.actors import Actor
from handoffs.checks.screening import Screened, screen
from handoffs.db.lookups import find_task
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import NO_RUN, Document, Kind
from handoffs.errors import Problem
from handoffs.models import Handoff, Project, Status, Task
from handoffs.projects.roles import require_contributor


def submit(project: Project, document: Document, *, by: Actor) -> tuple[Handoff, bool]:
    """Return the handoff, and whether it is new rather than a repeat of one that still stands."""
    if document.observed:
        return report(project, document, by=by)
    screened = _screened(document, by)
    document = screened.document
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "send a handoff")
        if first := duplicates.holder_of_key(document, log):
            return first, False
        task = log.find_task(document.task_ref)
        if task:
            tasks.refuse_if_closed(task)
        if same := duplicates.standing_repeat(screened, task, log):
            return same, False
        return _admit(screened, task, by, log), True


def preview(project: Project, document: Document, *, by: Actor) -> tuple[Document, list[Problem]]:
    """The same check, with nothing stored."""
    screened = _screened(document, by)
    document = screened.document
    if document.observed:
        return document, []
    return document, checking.run_check(project, screened, find_task(project, document.task_ref)).problems


def _screened(document: Document, by: Actor) -> Screened:
    return screen(document.model_copy(update={"sender": by.speaking_as(document.sender)}))


def _admit(screened: Screened, task: Task | None, by: Actor, log: UnitOfWork) -> Handoff:
    document, checked = screened.document, checking.run_check(log.project, screened, task)
    status = (
        Status.INCOMPLETE if checked.problems else Status.RECORDED if document.kind == Kind.NOTE else Status.PENDING
    )
    handoff = recording.prepare(screened, checked.obligations, task, status, by=by, log=log)
    handoff.problems = [problem.as_json() for problem in checked.problems]
    task = handoff.task
    _take_place_of_twin(handoff, log)
    task.has_live_handoffs = True
    if checked.delegation:
        recording.pair(handoff, checked.delegation)

    if handoff.status == Status.PENDING:
        _check_ownership(handoff, checked.claim, log)
        _replace_earlier_transfer(handoff, log)
        if routing.is_early(handoff):
            handoff.add_flag(flags.phase_not_signed_off(wanted=handoff.phase, current=task.phase))
    tasks.mark_owner_active(task, by, agent=handoff.sender)
    flagging.raise_flags(handoff, screened, checked.delegation)
    loop = loop_cards.watch(handoff, log=log)
    recording.record(handoff, by=by, log=log)

    if handoff.status == Status.PENDING:
        routing.route(handoff, in_loop=bool(loop and loop.holds), log=log)
    if loop and task.loop:
        loop_cards.open_or_update_card(task, log=log)
    return handoff


def _take_place_of_twin(handoff: Handoff, log: UnitOfWork) -> None:
    """A live handoff is always recorded and judged. If a trace has shown it already, that report gives way."""
    task = handoff.task
    may_be_traced = handoff.doc.run != NO_RUN or (task.handoff_count and not task.has_live_handoffs)
    goes_on = handoff.status == Status.PENDING
    twin = trace_dedup.find(handoff.doc, task, traced=False, log=log) if may_be_traced and goes_on else None
    if twin is None:
        trace_dedup.mark_unpaired(handoff, traced=False)
        return
    trace_dedup.replace(twin, handoff, log=log)
    if twin.task_id == task.pk and twin.kind == Kind.TRANSFER and not task.has_live_handoffs:
        task.owner = twin.sender  # the trace moved the task, which now waits for a verdict


def _check_ownership(handoff: Handoff, claim: checking.Claim | None, log: UnitOfWork) -> None:
    task, sender = handoff.task, handoff.sender
    opens_turn, task.turn_is_new = task.turn_is_new and handoff.turn_id == task.turn_id, False
    if sender == task.owner or handoff.closes:
        return
    if task.handoffs.filter(awaits_return=True, observed=False, receiver=sender).exists():
        return
    if not task.owner:
        readbacks.take(task, sender, claim, log=log)
    elif not opens_turn:
        handoff.add_flag(flags.not_owner(owner=task.owner, sender=sender))


def _replace_earlier_transfer(handoff: Handoff, log: UnitOfWork) -> None:
    if handoff.kind == Kind.TRANSFER and handoff.number > 1:
        for earlier in transitions.pending_transfers(handoff.task):
            if earlier.sender == handoff.sender:
                transitions.supersede(earlier, newer=handoff, log=log)
