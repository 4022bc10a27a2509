"""Step 2 of taking in a handoff: decide what changes. These functions make no query, and change only the plan."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from decisions.intake import trace_dedup
from decisions.intake.history import History
from decisions.intake.loading import Loaded
from decisions.intake.screening import Prepared
from decisions.lifecycle import routing
from decisions.lifecycle.checking import Claim
from decisions.lifecycle.routing import Route
from decisions.lifecycle.transitions import Takeover
from decisions.loops import counting
from decisions.loops.detection import Detection
from decisions.policy import display
from decisions.task_state import constraints, tasks
from handoffs import flags
from handoffs.actors import Actor
from handoffs.db import instances
from handoffs.document import Document, Kind
from handoffs.errors import Problem
from handoffs.models import Handoff, Status, Task, TaskState
from handoffs.phases import position


@dataclass
class Plan:
    """Every change that taking in one handoff makes. `recording.write` carries it out."""

    handoff: Handoff  # unsaved
    task: Task  # a copy of the loaded task, as it will be
    history: History
    described: dict[str, Any]  # the task's goal and acceptance checks, where this handoff is the first to give them
    reopens_task: bool = False
    twin: Handoff | None = None  # the other source's report of this handoff, which it replaces
    claims_task: bool = False  # whether its sender takes a task that had no owner
    claim: Claim | None = None  # the terms on which it does
    claim_is_paused: bool = False  # whether it would, but must wait until a pause is lifted
    superseded: list[Handoff] = field(default_factory=list)
    loop: Detection = field(default_factory=Detection)
    route: Route | None = None  # None for a handoff that is only recorded
    takeover: Takeover | None = None

    @property
    def leaving(self) -> list[Handoff]:
        """The task's earlier handoffs that this one replaces, and that therefore no longer count toward a loop."""
        return [*([self.twin] if self.twin and self.twin.task_id == self.task.pk else []), *self.superseded]


def for_submission(prepared: Prepared, loaded: Loaded, problems: list[Problem], *, by: Actor) -> Plan:
    is_note = prepared.screened.document.kind == Kind.NOTE
    plan = _start(
        prepared, loaded, Status.INCOMPLETE if problems else Status.RECORDED if is_note else Status.PENDING, by
    )
    handoff, task = plan.handoff, plan.task
    handoff.problems = [problem.as_json() for problem in problems]
    # A submitted handoff is always judged. If a trace has shown it already, the trace's report gives way.
    twin = plan.twin = loaded.twin if handoff.status == Status.PENDING else None
    if twin is None:
        trace_dedup.mark_unpaired(handoff, traced=False)
    elif twin.task_id == task.pk and twin.kind == Kind.TRANSFER and not task.has_live_handoffs:
        task.owner = twin.sender  # The trace moved the task, but the transfer now waits for a verdict.
    task.has_live_handoffs = True
    tasks.mark_owner_active(task, by, agent=handoff.sender)
    return plan


def for_observation(prepared: Prepared, loaded: Loaded, *, origin: str, traced: bool, by: Actor) -> Plan:
    plan, document = _start(prepared, loaded, Status.RECORDED, by), prepared.screened.document
    handoff, plan.twin = plan.handoff, loaded.twin
    has_ended = traced and bool(document.run.fields.keys() & {"returned_at", "failed_at"})
    handoff.origin, handoff.awaits_return = origin, document.kind == Kind.DELEGATION and not has_ended
    if plan.twin is None:
        trace_dedup.mark_unpaired(handoff, traced=traced)
    if not came_late(handoff):
        tasks.mark_owner_active(plan.task, by, agent=handoff.sender)
    return plan


def _start(prepared: Prepared, loaded: Loaded, status: Status, by: Actor) -> Plan:
    screened, document, task = prepared.screened, prepared.screened.document, tasks.copy_of(loaded.task)
    if _starts_turn(document, loaded):
        task.turn_id, task.turn_is_new = document.run.turn_id, True
        counting.start_turn(task)
    is_complete = status != Status.INCOMPLETE
    described = tasks.set_blanks(task, goal=document.goal, acceptance=document.acceptance) if is_complete else {}
    reopens_task = task.state == TaskState.DONE and status == Status.PENDING
    if reopens_task:
        task.state = TaskState.OPEN
    named_phase = position(task.phase_list, document.phase)
    is_live_action = document.kind == Kind.ACTION and status == Status.PENDING
    handoff = instances.new(
        Handoff,
        project=loaded.project,
        task=task,
        number=task.handoff_count + 1,
        kind=document.kind.value,
        sender=task.admit(document.sender),
        receiver=task.admit(document.receiver),
        status=status,
        observed=document.observed,
        actor=by.as_json(),
        created_at=loaded.now,
        occurred_at=loaded.occurred_at,
        document=screened.stored,
        headline=prepared.headline,
        vocabulary=prepared.vocabulary,
        fingerprint=screened.fingerprint,
        phase=task.phase if named_phase is None else task.phase_list[named_phase].name,
        phase_index=task.phase_index,
        has_work=bool(document.artifacts or document.checks or document.completed),
        operation_key=(screened.masked_key or document.operation_key) if is_live_action else "",
        names_task=bool(document.task_ref),
        turn_id=document.run.turn_id,
    )
    handoff.doc, handoff.obligations = document, loaded.requirements.obligations.model_copy()
    handoff.originals = screened.originals
    if delegation := loaded.requirements.delegation:
        handoff.closes, handoff.receiver = delegation.pk, handoff.receiver or delegation.sender
    return Plan(handoff, task, loaded.history, described, reopens_task)


def _starts_turn(document: Document, loaded: Loaded) -> bool:
    """Return whether the end user has spoken again. A turn id seen before is not new, so alternating resets nothing."""
    task = loaded.task
    if document.run.turn_id in ("", task.turn_id) or loaded.history.has_seen_turn:
        return False
    is_old = task.last_occurred_at is not None and loaded.occurred_at < task.last_occurred_at
    # An observed handoff permits nothing, so it must not free a loop that holds work.
    return not (document.observed and (is_old or (task.loop and task.loop["holds"])))


def came_late(handoff: Handoff) -> bool:
    """Return whether an observed handoff happened before something that is already on its task."""
    latest = handoff.task.last_occurred_at
    return handoff.observed and latest is not None and handoff.occurred_at < latest


def check_ownership(plan: Plan, loaded: Loaded) -> None:
    """Give a free task to the sender, or flag a sender that neither owns the task nor has work delegated to it."""
    handoff, task = plan.handoff, plan.task
    opens_turn, task.turn_is_new = task.turn_is_new and handoff.turn_id == task.turn_id, False
    if handoff.sender == task.owner or handoff.closes or plan.history.sender_is_delegate:
        return
    if not task.owner:
        plan.claim, plan.claim_is_paused = loaded.requirements.claim, bool(handoff.pause_in(loaded.project))
        if not plan.claim_is_paused:
            task.owner, plan.claims_task = handoff.sender, True
        plan.history = _after_claim(plan.history, plan.claim) if plan.claim else plan.history
    elif not opens_turn:
        handoff.add_flag(flags.not_owner(owner=task.owner, sender=handoff.sender))


def _after_claim(history: History, claim: Claim) -> History:
    """The contracts for the claimant's route add to the obligations of the transfer that it claims."""
    previous = copy(history.previous)
    if previous:
        previous.obligations = claim.obligations
    added = [(text, None) for text in constraints.new_among(history.constraints, claim.added_constraints)]
    return replace(history, previous=previous, constraints=[*history.constraints, *added])


def check_phase(plan: Plan) -> None:
    if routing.is_early(plan.handoff):
        plan.handoff.add_flag(flags.phase_not_signed_off(wanted=plan.handoff.phase, current=plan.task.phase))


def transfers_replaced(plan: Plan) -> list[Handoff]:
    """A new transfer replaces those of the same sender that are still pending."""
    return [earlier for earlier in plan.history.pending_transfers if earlier.sender == plan.handoff.sender]


def apply_title(plan: Plan) -> None:
    """Give an action the title of the rule that decides it. Other kinds get it only on their card."""
    if plan.handoff.kind == Kind.ACTION and plan.route and plan.route.ruling.rule.title:
        plan.handoff.headline = display.title_of(plan.handoff, display.display_of(plan.route.ruling.rule))


def takeover(plan: Plan) -> Takeover | None:
    """Return what else changes if the policy allows a transfer at once."""
    if plan.handoff.kind != Kind.TRANSFER or plan.route is None or plan.route.to != "allowed":
        return None
    rivals = [other for other in plan.history.pending_transfers if other not in plan.superseded]
    return Takeover(constraints.new_in(plan.history.constraints, plan.handoff), rivals)
