"""Putting a document on its task's timeline: the steps that live and observed handoffs share."""

from datetime import datetime

from decisions import seals
from decisions.loops import counting
from decisions.task_state import findings, tasks
from decisions.task_state.citations import save_citations
from handoffs.actors import Actor
from handoffs.checks.screening import Screened
from handoffs.compare.loops import vocabulary
from handoffs.db import compiled_queries
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import digest
from handoffs.document import Document, Kind
from handoffs.models import ArtifactVersion, Handoff, Status, Task, TaskState
from handoffs.obligations import Obligations
from handoffs.phases import position


def prepare(
    screened: Screened, terms: Obligations, task: Task | None, status: Status, *, by: Actor, log: UnitOfWork
) -> Handoff:
    """The handoff, not yet saved, on its task, which is created if need be."""
    document, occurred_at = screened.document, log.now
    if document.observed and document.occurred_at:
        occurred_at = datetime.fromisoformat(document.occurred_at)
    if task is None:
        task = tasks.start(document.task_ref, owner=document.sender, by=by, at=occurred_at, log=log)
    _follow_turn(task, document, occurred_at)
    if status != Status.INCOMPLETE:
        tasks.fill_blanks(task, goal=document.goal, acceptance=document.acceptance, by=by, log=log)
        if task.state == TaskState.DONE and status == Status.PENDING:
            task.state = TaskState.OPEN
            log.append("task.reopened", by, {"reason": "New work arrived."}, task=task)
    handoff = Handoff(
        project=log.project,
        task=task,
        number=task.handoff_count + 1,
        kind=document.kind.value,
        sender=task.admit(document.sender),
        receiver=task.admit(document.receiver),
        status=status,
        observed=document.observed,
        actor=by.as_json(),
        created_at=log.now,
        occurred_at=occurred_at,
        document=screened.stored,
        headline=document.headline(),
        vocabulary=vocabulary(document) if document.kind in (Kind.TRANSFER, Kind.DELEGATION) else "",
        fingerprint=screened.fingerprint,
        phase=_phase_of(document, task),
        phase_index=task.phase_index,
        has_work=bool(document.artifacts or document.checks or document.completed),
        operation_key=document.operation_key if document.kind == Kind.ACTION and status == Status.PENDING else "",
        names_task=bool(document.task_ref),
        turn_id=document.run.turn_id,
    )
    handoff.doc, handoff.obligations = document, terms
    return handoff


def _phase_of(document: Document, task: Task) -> str:
    """The current one, unless it names another of its task's."""
    index = position(task.phase_list, document.phase)
    return task.phase if index is None else task.phase_list[index].name


def record(handoff: Handoff, *, by: Actor, log: UnitOfWork) -> None:
    task, handoff.stored_terms = handoff.task, handoff.obligations.as_json()
    data = {
        "number": handoff.number,
        "kind": handoff.kind,
        "from": handoff.sender,
        "to": handoff.receiver or None,
        "status": handoff.status,
        "observed": handoff.observed,
        "flags": handoff.flag_codes,
        "digest": seals.of_document(handoff),
        "seal": seals.of_handoff(handoff),
    }
    event = log.append("handoff.received", by, data, task=task, handoff_id=handoff.pk, occurred_at=handoff.occurred_at)
    handoff.seq = event.seq
    compiled_queries.insert(handoff)
    if paths := {digest(artifact.path) for artifact in handoff.doc.artifacts if artifact.content}:
        ArtifactVersion.objects.bulk_create(
            ArtifactVersion(task=task, handoff=handoff, path_digest=path, number=handoff.number) for path in paths
        )
    save_citations(handoff)
    task.handoff_count = handoff.number
    if handoff.status == Status.RECORDED:
        findings.save_findings(handoff)
        if handoff.kind == Kind.NOTE and not (came_late(handoff) and task.last_note_id):
            task.last_note_id = handoff.pk
    task.last_occurred_at = max(handoff.occurred_at, task.last_occurred_at or handoff.occurred_at)


def came_late(handoff: Handoff) -> bool:
    """Whether it happened before something that is already on its task."""
    latest = handoff.task.last_occurred_at
    return handoff.observed and latest is not None and handoff.occurred_at < latest


def _follow_turn(task: Task, document: Document, occurred_at: datetime) -> None:
    """The end user spoke again. A turn that was seen before is not new, so taking turns resets nothing."""
    turn_id = document.run.turn_id
    if not turn_id or turn_id == task.turn_id:
        return
    is_old = task.last_occurred_at is not None and occurred_at < task.last_occurred_at
    if document.observed and (is_old or (task.loop and task.loop["holds"])):
        return  # a report permits nothing, so it frees nothing either
    if not task.handoffs.exclude(turn_id="").filter(turn_id=turn_id).exists():
        task.turn_id, task.turn_is_new = turn_id, True
        counting.reset_counts(task)


def pair(handoff: Handoff, delegation: Handoff) -> None:
    handoff.closes, handoff.receiver = delegation.pk, handoff.receiver or delegation.sender
