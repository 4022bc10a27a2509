"""Load the facts that flags depend on. The table in `handoffs.flags` names the functions that judge them."""

from decisions.models import DecisionStatus
from decisions.proposals import proposals
from handoffs.checks.screening import Screened
from handoffs.compare.drift import Expected, Facts, LooseEnd, Previous, loose_ends
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.lookups import handoff_of
from handoffs.document import Kind
from handoffs.flags import find_flags
from handoffs.models import Handoff, Status, Task
from handoffs.models.handoffs import OBSERVED_TRANSFER

ATTEMPTS = 5  # how many of the sender's incomplete attempts are searched for open questions
_OBSERVED_BEFORE = CompiledQuery(
    lambda: (
        Handoff.objects.filter(OBSERVED_TRANSFER, task=Param("task"), occurred_at__lte=Param("at"))
        .only("number", "stored_terms")
        .order_by("-occurred_at", "-number")[:1]
    )
)


def raise_flags(handoff: Handoff, screened: Screened, delegation: Handoff | None = None) -> None:
    """Flag a handoff that is about to be saved."""
    apply_flags(handoff, load_facts(handoff, screened, delegation))


def apply_flags(handoff: Handoff, facts: Facts) -> None:
    """Add the flags to the unsaved handoff, with what it follows and what it answers. This makes no query."""
    handoff.follows = facts.previous.id if facts.previous else None
    if facts.loose_ends:
        handoff.obligations.answers = facts.follow_up.answered
    for flag in find_flags(facts):
        handoff.add_flag(flag)


def load_facts(handoff: Handoff, screened: Screened, delegation: Handoff | None = None) -> Facts:
    """Make only the queries whose results could change a flag. An incomplete handoff is compared with nothing."""
    document, task = handoff.doc, handoff.task
    if handoff.status == Status.INCOMPLETE:
        return Facts(document, is_complete=False, removed_secrets=screened.removed)
    before = _transfer_before(handoff)
    ends = _loose_ends(handoff, before)
    return Facts(
        document,
        removed_secrets=screened.removed,
        constraints=handoff.obligations.constraints,
        task_goal=task.goal,
        task_acceptance=task.acceptance,
        previous=Previous(before.pk, before.number, before.obligations.constraints) if before else None,
        standing_constraints=_standing_constraints(handoff, before),
        loose_ends=ends,
        closed_findings=_closed_findings(task, before) if ends else (),
        expected=_expected(handoff, delegation or before),
        decisions_in_force=_decisions_in_force(handoff) if ends or document.decisions else {},
    )


def _transfer_before(handoff: Handoff) -> Handoff | None:
    task = handoff.task
    if handoff.kind != Kind.TRANSFER:
        return None
    if not handoff.observed:
        return handoff_of(task, task.last_transfer_id) if task.last_transfer_id else None
    if not handoff.obligations.constraints:
        return None  # The trace did not capture any constraints, which is not the sender's fault.
    return _OBSERVED_BEFORE.first(task=task, at=handoff.occurred_at)


def _standing_constraints(handoff: Handoff, before: Handoff | None) -> list[str] | None:
    if (
        before is None
        or handoff.observed
        or set(before.obligations.constraints) <= set(handoff.obligations.constraints)
    ):
        return None
    return list(handoff.task.constraints.filter(lifted_at=None).values_list("text", flat=True))


def _loose_ends(handoff: Handoff, before: Handoff | None) -> list[LooseEnd]:
    """Find what the previous transfer, and the sender's incomplete attempts since then, left open."""
    if handoff.kind != Kind.TRANSFER or handoff.observed:
        return []
    earlier, since = ([before], before.number) if before else ([], 0)
    if handoff.number - 1 > since:
        attempts = handoff.task.handoffs.filter(
            status=Status.INCOMPLETE, kind=Kind.TRANSFER, sender=handoff.sender, number__gt=since
        )
        earlier += attempts.order_by("-number")[:ATTEMPTS]
    return [end for other in earlier for end in loose_ends(other.doc, other.number)]


def _closed_findings(task: Task, before: Handoff | None) -> list[str]:
    closed = task.findings.filter(
        state__in=("answered", "passed", "failed"), number__gte=before.number if before else 0
    )
    return list(closed.order_by("-number").values_list("text", flat=True)[:500])


def _expected(handoff: Handoff, request: Handoff | None) -> Expected | None:
    """Find the outputs that were asked of this handoff's sender."""
    if request and not handoff.observed and request.receiver in (handoff.sender, ""):
        return Expected(request.number, request.obligations.expected_outputs)
    return None


def _decisions_in_force(handoff: Handoff) -> dict[str, list[str]]:
    in_force = proposals.in_scope(handoff.project, handoff.task).filter(status=DecisionStatus.APPROVED)
    return {decision.ref: [decision.wording, decision.text] for decision in in_force}
