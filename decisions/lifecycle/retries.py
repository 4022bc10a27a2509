"""Work out who must agree before an action that is in doubt gets another attempt."""

from decisions.cards.storage import revise
from decisions.lifecycle import assessment, transitions
from decisions.models import Review, ReviewKind
from handoffs.actors import SYSTEM
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff, Project, Role, Status


def set_terms(card: Review, handoff: Handoff, project: Project) -> bool:
    """Make the card ask for all that the approval took, and all that the policy would now ask of the same request.

    Return whether that changed the card.
    """
    before = (card.needs, card.role, card.allows_self_approval)
    asked = [before]
    if approval := handoff.reviews.filter(kind=ReviewKind.HANDOFF).first():
        asked.append((approval.needs, approval.role, approval.allows_self_approval))
    if (rule := _assess(project, handoff).ruling.rule).then == "review":
        asked.append((rule.approvals, rule.role, rule.allow_self_approval))
    needs, roles, allows_self_approval = zip(*asked, strict=True)
    card.needs, card.role = max(needs), max(roles, key=Role.values.index)
    card.allows_self_approval = all(allows_self_approval)
    return (card.needs, card.role, card.allows_self_approval) != before


def refresh_terms(card: Review, log: UnitOfWork) -> bool:
    """Apply today's policy, which may be stricter than when the card was opened. Return whether the card changed.

    The card is not saved.
    """
    assert card.handoff is not None
    handoff = log.handoff(card.handoff)
    has_changed = not card.detail["late"] and set_terms(card, handoff, log.project)
    if has_changed:
        revise(card, shown=[card.detail, handoff.outcome])
    return has_changed


def why_none_follows(project: Project, handoff: Handoff) -> str:
    """Return why the verdict "it did not happen" would allow no further attempt, or "" if it would allow one."""
    if handoff.ending:
        return str(handoff.ending["reason"])
    refusal = _assess(project, handoff).refusal
    return f"No further attempt is allowed. {refusal.message}" if refusal else ""


def end_if_refused(handoff: Handoff, *, log: UnitOfWork) -> None:
    """End an approval whose request would now be refused, once a person says that its attempt did not happen."""
    if reason := why_none_follows(log.project, handoff):
        transitions.cancel(handoff, Status.SUPERSEDED, by=SYSTEM, reason=reason, log=log)


def _assess(project: Project, handoff: Handoff) -> assessment.Assessment:
    approved = {name: handoff.outcome[name] for name in ("allowed_next_action", "arguments")}
    return assessment.assess(project, handoff, approved)
