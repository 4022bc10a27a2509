"""Flag a planned handoff. The table in `handoffs.flags` names the functions that judge the facts gathered here."""

from decisions.intake.planning import Plan
from handoffs.checks.screening import Screened
from handoffs.compare.drift import Expected, Facts, Previous
from handoffs.flags import find_flags
from handoffs.models import Handoff, Status


def add_flags(plan: Plan, screened: Screened, delegation: Handoff | None = None) -> None:
    """Add the flags to the unsaved handoff, with the transfer that it follows and the questions that it answers."""
    handoff, facts = plan.handoff, _facts(plan, screened, delegation)
    handoff.follows = facts.previous.id if facts.previous else None
    if facts.loose_ends:
        handoff.obligations.answers = facts.follow_up.answered
    for flag in find_flags(facts):
        handoff.add_flag(flag)


def _facts(plan: Plan, screened: Screened, delegation: Handoff | None) -> Facts:
    handoff, history, before = plan.handoff, plan.history, plan.history.previous
    if handoff.status == Status.INCOMPLETE:
        return Facts(handoff.doc, is_complete=False, removed_secrets=screened.removed)
    standing = [text for text, lifted_at in history.constraints if lifted_at is None]
    return Facts(
        handoff.doc,
        removed_secrets=screened.removed,
        constraints=handoff.obligations.constraints,
        task_goal=plan.task.goal,
        task_acceptance=plan.task.acceptance,
        previous=Previous(before.pk, before.number, before.obligations.constraints) if before else None,
        standing_constraints=None if handoff.observed else standing,
        lifted_constraints=[text for text, lifted_at in history.constraints if lifted_at is not None],
        loose_ends=history.loose_ends,
        closed_findings=history.closed_findings,
        expected=_expected(handoff, delegation or before),
        decisions_in_force=history.decisions_in_force,
    )


def _expected(handoff: Handoff, request: Handoff | None) -> Expected | None:
    """Find the outputs that were asked of this handoff's sender."""
    if request and not handoff.observed and request.receiver in (handoff.sender, ""):
        return Expected(request.number, request.obligations.expected_outputs)
    return None
