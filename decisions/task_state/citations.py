"""Load the decisions that a handoff cites, and say whether each is in force for its task."""

from collections.abc import Iterable
from datetime import datetime

from decisions.models import Decision, DecisionStatus
from handoffs.citations import Cited, Standing
from handoffs.models import Handoff, Project


def load(project: Project, refs: Iterable[str] | None = None) -> dict[str, Decision]:
    rows = project.decisions.select_related("task").prefetch_related("replacements")
    if refs is not None:
        rows = rows.filter(number__in=[int(ref.removeprefix("D-")) for ref in refs])
    return {decision.ref: decision for decision in rows}


def standing(decisions: dict[str, Decision], task_id: int | None, *, when: datetime | None = None) -> Standing:
    """Return a lookup of each decision's present status or, for a replay, of its status at the time `when`."""

    def look_up(ref: str) -> Cited | None:
        decision = decisions.get(ref)
        if decision is None or (when and decision.proposed_at > when):
            return None
        status = decision.status
        if when and decision.ended_at and decision.ended_at > when:
            status = DecisionStatus.APPROVED if decision.decided_at else DecisionStatus.PROPOSED
        if when and decision.decided_at and decision.decided_at > when:
            status = DecisionStatus.PROPOSED
        successor = decision.replaced_by
        elsewhere = decision.task.ref if decision.task and decision.task_id != task_id else ""
        return Cited(status, elsewhere, successor.ref if successor else "")

    return look_up


def save_citations(handoff: Handoff) -> None:
    if handoff.obligations.cites:
        handoff.cited.add(*load(handoff.project, handoff.obligations.cites).values())
