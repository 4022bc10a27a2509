"""Route a complete handoff: deny it, hold it behind a loop, a sign-off or a pause, ask a person, or allow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from decisions.cards import loop_cards, signoff_cards
from decisions.cards.storage import hold
from decisions.lifecycle import assessment, transitions
from decisions.lifecycle.transitions import Takeover
from decisions.models import Review, StandingApproval
from decisions.policy import applying
from decisions.policy.evaluation import PolicyResult
from decisions.policy.requests import request_of
from decisions.policy.totals import evidence
from decisions.policy.totals.running import Others
from decisions.spot_checks import drawing
from decisions.standing import covering, granting
from handoffs import clock
from handoffs.actors import POLICY, SYSTEM, Actor
from handoffs.db import compiled_queries
from handoffs.db.lookups import pending_handoffs
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff, Project, Status
from handoffs.phases import position


@dataclass(frozen=True)
class Route:
    to: Literal["denied", "loop", "signoff", "review", "paused", "allowed"]
    ruling: PolicyResult
    claims_task: bool = False  # with `paused`: its sender takes the task, which has no owner, once the pause is lifted
    standing: StandingApproval | None = None  # with `allowed`: what approves it, where the policy asks for review


def choose_route(
    project: Project,
    handoff: Handoff,
    *,
    in_loop: bool = False,
    others: Others | None = None,
    standing: Sequence[covering.Candidate] | None = None,
) -> Route:
    """Apply the policy. A denial comes first, and a hold comes before any approval.

    This makes no query if it is given the running totals in `others` and the standing approvals in `standing`, or if
    the project has neither.
    """
    ruling = assessment.assess(project, handoff, None, others).ruling
    if ruling.then == "deny":
        return Route("denied", ruling)
    if in_loop:
        return Route("loop", ruling)
    if is_early(handoff):
        return Route("signoff", ruling)
    covered_by = None
    if ruling.then == "review" and not (covered_by := _covered_by(project, handoff, ruling, others, standing)):
        return Route("review", ruling)
    return Route("paused", ruling) if handoff.pause_in(project) else Route("allowed", ruling, standing=covered_by)


def _covered_by(
    project: Project,
    handoff: Handoff,
    ruling: PolicyResult,
    others: Others | None,
    candidates: Sequence[covering.Candidate] | None,
) -> StandingApproval | None:
    if candidates is None and project.standing_until:
        candidates = covering.load(project, request_of(handoff), handoff.task_id, now=clock.now())
    if not candidates:
        return None
    request = applying.request_now(project, handoff, None, others)
    return covering.first_to_cover(candidates, handoff, request, applying.policy_in_force(project), ruling)


def follow_route(handoff: Handoff, route: Route, *, log: UnitOfWork, takeover: Takeover | None = None) -> None:
    """Settle the handoff or make it wait. A new one is inserted here, so that its row is written only once."""
    task, ruling = handoff.task, route.ruling
    if route.standing:
        maker, name = granting.maker_of(route.standing), granting.name_of(route.standing)
        reason = f"{maker.name}’s standing approval {route.standing.ref} covers it."
        transitions.approve(
            handoff,
            by=maker,
            reason=reason,
            approvers=[maker.name],
            takeover=takeover,
            standing=name,
            rule=ruling.why,
            log=log,
        )
        granting.use(route.standing, handoff, log=log)
        return
    if route.to == "allowed":
        transitions.approve(handoff, by=POLICY, reason=f"Allowed because {ruling.why}.", takeover=takeover, log=log)
        drawing.count_and_draw(handoff, ruling.rule, log=log)
        return
    if route.to == "denied":
        reason, version = ruling.rule.reason or f"The policy's {ruling.why}.", log.project.policy_version
        totals = evidence.recorded(handoff, ruling, now=log.now)
        transitions.reject(handoff, by=POLICY, reason=reason, log=log, rule=ruling.why, version=version, **totals)
        return
    if route.to == "paused":
        hold_for_pause(handoff, claims_task=route.claims_task, log=log)
        return
    compiled_queries.save(handoff)
    if route.to == "loop":
        loop_cards.open_or_update_card(task, holding=handoff, log=log)
    elif route.to == "signoff":
        hold(handoff, signoff_cards.open_or_update_card(task, by=SYSTEM, submitter=handoff.actor, log=log), log=log)
    else:
        transitions.open_review(handoff, ruling, log=log)


def hold_for_pause(handoff: Handoff, *, log: UnitOfWork, claims_task: bool = False) -> None:
    pause = handoff.pause_in(log.project)
    assert pause is not None
    handoff.paused_by, handoff.due_at = UUID(pause.id), None
    compiled_queries.save(handoff, "paused_by", "due_at")
    data = {"number": handoff.number, "paused_by": pause.id, "claims_task": claims_task}
    log.append("handoff.paused", SYSTEM, data, task=handoff.task, handoff_id=handoff.pk)


def phase_is_gone(handoff: Handoff) -> bool:
    task = handoff.task
    return bool(task.phases and handoff.phase) and position(task.phase_list, handoff.phase) is None


def is_early(handoff: Handoff) -> bool:
    """Return whether the handoff is for a later phase than the one that its task is in."""
    return (position(handoff.task.phase_list, handoff.phase) or 0) > handoff.task.phase_index


def release(card: Review, *, by: Actor, log: UnitOfWork, answer: str = "", unless_still_early: bool = False) -> None:
    """Route the handoffs that waited behind this card, oldest first."""
    assert card.task_id is not None
    task = log.task(card.task_id)
    for pk in pending_handoffs(task).filter(held_by=card.pk).values_list("pk", flat=True):
        handoff = task.handoffs.get(pk=pk)  # Read it again, since an earlier one may have superseded it.
        if handoff.status != Status.PENDING:
            continue
        if phase_is_gone(handoff):
            transitions.cancel(handoff, Status.SUPERSEDED, by=by, reason=f"The phase {handoff.phase} is gone.", log=log)
        elif not (unless_still_early and is_early(handoff)):
            handoff.held_by, handoff.loop_answer = None, answer or handoff.loop_answer
            handoff.save(update_fields=["held_by", "loop_answer"])
            log.append("handoff.released", by, {"number": handoff.number}, task=task, handoff_id=pk)
            follow_route(handoff, choose_route(log.project, handoff), log=log)
