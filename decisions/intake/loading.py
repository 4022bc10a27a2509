"""Step 1 of taking in a handoff: read all that the decision depends on. Nothing here writes.

A usual handoff takes two statements: one for its project and task, and one for the task's history.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from decisions import contracts
from decisions.intake import duplicates, trace_dedup, uneventful
from decisions.intake.history import History, load_history
from decisions.intake.screening import Prepared
from decisions.intake.stages import Stages
from decisions.intake.uneventful import Uneventful
from decisions.lifecycle import checking
from decisions.lifecycle.checking import Requirements
from decisions.policy.rules import Request
from decisions.policy.totals import running
from decisions.standing import covering
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.checks.screening import Screened
from handoffs.db.compiled_queries import read_together
from handoffs.db.lookups import read_task, read_tasks
from handoffs.db.transaction import UnitOfWork
from handoffs.document import NO_RUN, Document, Kind
from handoffs.models import ContractVersion, Handoff, Project, Task
from handoffs.projects import roles
from handoffs.text import fold


@dataclass(frozen=True)
class Loaded:
    project: Project
    now: datetime
    occurred_at: datetime
    task: Task  # unsaved if this handoff starts it
    history: History
    requirements: Requirements
    twin: Handoff | None  # this same handoff, as the other source reported it: a trace or an adapter
    others: running.Others = field(default_factory=dict)  # the running totals that it may add to
    standing: Sequence[covering.Candidate] = ()


@dataclass(frozen=True)
class Context:
    """What the first statement reads. A batch reads it once for all of its handoffs."""

    in_force: list[ContractVersion]
    tasks: dict[str, Task]  # by folded ref
    any_traced: bool  # whether a trace has shown a handoff that could be a twin
    same: Sequence[Sequence[Any]] = ()  # for a handoff that names no task, the ids of those that it may repeat
    uneventful: Mapping[int, Uneventful] = field(default_factory=dict)  # by task id; only a batch reads these


def context_of_all(documents: Sequence[Document], *, by: Collection[Actor], log: UnitOfWork) -> Context:
    """Read the context of handoffs that each name their task. `by` holds all who sent them."""
    project, refs = log.project, [document.task_ref for document in documents]
    with read_together() as batch:
        live_keys = roles.read_live_keys(batch, by)
        found = read_tasks(batch, project, refs)
        uneventful_ids = uneventful.read_ids(batch, project, refs)
        in_force = contracts.read_in_force(batch, project)
        any_traced = trace_dedup.read_any_traced(batch, project, documents)
    for actor in by:
        roles.require_contributor(project, actor, "send a handoff", live_key=live_keys(actor))
    transferred = {fold(document.task_ref) for document in documents if document.kind == Kind.TRANSFER}
    histories = uneventful.load(uneventful_ids, [task for task in found if task.folded_ref in transferred])
    return Context(in_force, {task.folded_ref: task for task in found}, any_traced(), uneventful=histories)


def _context_of(screened: Screened, *, by: Actor, log: UnitOfWork) -> Context:
    project, document = log.project, screened.document
    with read_together() as batch:
        live_key = roles.read_live_key(batch, by)
        # With no ref, this finds out whether the ref that a new task would get is free.
        found = read_task(batch, project, document.task_ref or tasks.next_ref(project))
        in_force = contracts.read_in_force(batch, project)
        unpaired = trace_dedup.read_any_unpaired(batch, project, document, traced=False)
        same = [] if document.task_ref else duplicates.read_same(batch, screened, None, log)
    roles.require_contributor(project, by, "send a handoff", live_key=live_key)
    return Context(in_force, {task.folded_ref: task for task in found}, bool(unpaired), same)


def for_submission(
    prepared: Prepared, *, by: Actor, log: UnitOfWork, context: Context | None = None
) -> Stages[Loaded | Handoff]:
    """Return what a submitted handoff depends on or, if it is a duplicate, the earlier handoff."""
    project, screened, document = log.project, prepared.screened, prepared.screened.document
    context = context or _context_of(screened, by=by, log=log)
    if first := duplicates.holder_of_key(screened, log):
        return first

    found = context.tasks.get(fold(document.task_ref))
    task = log.adopt(found) if found else None
    if task:
        tasks.refuse_if_closed(task)
    known = context.uneventful.get(task.pk) if task else None
    may_repeat = not known or document.kind == Kind.ACTION  # An approved action stands until it is used.
    with read_together() as batch:
        same = duplicates.read_same(batch, screened, task, log) if task and may_repeat else context.same
        finish_history = load_history(batch, project, task, document, log.now, uneventful=known)
    if first := duplicates.first_standing(same, log):
        return first
    yield

    twin = _traced_twin(document, task, log) if context.any_traced else None
    requirements = checking.load_requirements(project, screened, task, context.in_force, by, prepared.early_check)
    if task is None:
        ref = document.task_ref or tasks.take_next_ref(log, known_free=not context.tasks)
        task = tasks.new_task(project, ref, owner=document.sender, at=log.now)
    history = finish_history()
    loaded = Loaded(project, log.now, log.now, task, history, requirements, twin)
    return _with_totals_and_standing(loaded, document) if project.measures or project.standing_until else loaded


def _traced_twin(document: Document, task: Task | None, log: UnitOfWork) -> Handoff | None:
    may_be_traced = document.run != NO_RUN or (task and task.handoff_count and not task.has_live_handoffs)
    return trace_dedup.best_match(document, task, traced=False, log=log) if may_be_traced else None


def _with_totals_and_standing(loaded: Loaded, document: Document) -> Loaded:
    project, task, delegation = loaded.project, loaded.task, loaded.requirements.delegation
    receiver = document.receiver or (delegation.sender if delegation else "")
    request = Request(document.kind, document.sender, receiver, document.tool, document.arguments, task=task.ref)
    # A transfer replaces those of the same sender that still wait, so they no longer count.
    replaced = [each.pk for each in loaded.history.pending_transfers if fold(each.sender) == fold(document.sender)]
    return replace(
        loaded,
        others=running.load(project, request, now=loaded.now, without=replaced),
        standing=covering.load(project, request, task.pk, now=loaded.now),
    )


def for_observation(screened: Screened, task: Task | None, twin: Handoff | None, log: UnitOfWork) -> Loaded:
    """Return what an observed handoff depends on. It is not checked, so no contract applies to it."""
    project, document = log.project, screened.document
    at = datetime.fromisoformat(document.occurred_at) if document.occurred_at else log.now
    latest = log.observed_transfers.get(task.pk) if task else None
    with read_together() as batch:
        finish_history = load_history(batch, project, task, document, at, latest_observed=latest)
    obligations = checking.with_files(project, document, checking.obligations_for(screened, []))
    requirements = Requirements(obligations, delegation=_returned_from(document, task, at))
    task = task or tasks.new_task(project, document.task_ref or tasks.take_next_ref(log), owner=document.sender, at=at)
    return Loaded(project, log.now, at, task, finish_history(), requirements, twin)


def _returned_from(document: Document, task: Task | None, at: datetime) -> Handoff | None:
    if document.kind != Kind.RETURN or task is None:
        return None
    # Take the latest rather than the oldest. A log may leave out a return, and one gap must not shift every later pair.
    return checking.delegations_for(document, task).filter(occurred_at__lte=at).order_by("occurred_at", "number").last()
