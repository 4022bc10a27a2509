"""Change a handoff's status, and apply the change to its card and its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from decisions import seals
from decisions.cards.kinds import kinds_that_outlive_their_work, new_card
from decisions.cards.storage import close_card, open_card
from decisions.lifecycle import retraction
from decisions.loops import counting
from decisions.models import Review, ReviewKind, ReviewState
from decisions.policy import display
from decisions.policy.evaluation import PolicyResult
from decisions.policy.totals import evidence, running
from decisions.task_state import action_keys, citations, constraints, findings
from handoffs.actors import POLICY, SYSTEM, Actor
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Kind
from handoffs.models import Handoff, Status, Task
from handoffs.models.handoffs import STANDING
from handoffs.obligations import Obligations

REJECTION_STANDS = timedelta(minutes=10)
_PENDING_TRANSFERS = CompiledQuery(
    lambda: Handoff.objects.filter(task=Param("task"), status=Status.PENDING, kind=Kind.TRANSFER).order_by("number")
)


@dataclass(frozen=True)
class Takeover:
    """What approving a transfer changes, besides the owner of its task."""

    new_constraints: list[str]
    rivals: list[Handoff]  # the task's other pending transfers, which it supersedes


def open_review(handoff: Handoff, ruling: PolicyResult, *, log: UnitOfWork) -> None:
    review = review_for(handoff, ruling, now=log.now)
    review.detail |= evidence.recorded(handoff, ruling, now=log.now)
    open_card(review, shown=[handoff.document, handoff.flags, handoff.stored_terms], by=POLICY, log=log)


def review_for(handoff: Handoff, ruling: PolicyResult, *, now: datetime) -> Review:
    """Return the unsaved card that this ruling gives the handoff."""
    shown = display.display_of(ruling.rule)
    review = new_card(
        ReviewKind.HANDOFF,
        task=handoff.task,
        handoff=handoff,
        title=display.title_of(handoff, shown),
        detail=shown,
        blocks_agent=True,
        submitters=[handoff.actor],
    )
    set_terms(review, ruling, now=now)
    return review


def set_terms(review: Review, ruling: PolicyResult, *, now: datetime) -> None:
    """Copy the rule's role, quorum and deadlines to the card. After an edit, no deadline gets later."""
    rule = ruling.rule
    review.why = ruling.why + (f". {rule.reason}" if rule.reason else "")
    review.needs, review.role, review.allows_self_approval = rule.approvals, rule.role, rule.allow_self_approval
    if rule.decide_on == "site":
        review.detail["decide_on"] = "site"
    if rule.slack_channel:
        review.detail["slack_channel"] = rule.slack_channel
    if rule.expires_after:
        review.expires_at = min(filter(None, (review.expires_at, now + timedelta(seconds=rule.expires_after))))
    # A card escalates once, unless a new rule names people who have not been told.
    if rule.escalate_after and not (review.escalated_at and review.escalate_to == rule.escalate_to):
        review.escalates_at = min(filter(None, (review.escalates_at, now + timedelta(seconds=rule.escalate_after))))
        review.escalate_to, review.escalated_at = rule.escalate_to, None


def approve(
    handoff: Handoff,
    *,
    by: Actor,
    reason: str,
    log: UnitOfWork,
    edit: dict[str, Any] | None = None,
    approvers: Sequence[str] = (),
    terms: Obligations | None = None,
    takeover: Takeover | None = None,
    comments: Sequence[Any] = (),
    title: str = "",
    standing: dict[str, Any] | None = None,
    rule: str = "",
) -> None:
    """Approve a handoff, and apply it to its task.

    `terms` are the obligations of the edited request, and replace those that it arrived with. A caller that has worked
    out a transfer's `takeover` already can pass it, which saves two queries. `title` is that of the edited request.
    `standing` names the standing approval through which `by` approves, and `rule` says why it needed a person.
    """
    if pause := handoff.pause_in(log.project):
        # Every approval comes through here, so a caller that forgets about pauses still cannot get past one.
        raise pause.refusal("This cannot be approved while it is paused.")
    task, sealed = handoff.task, {}
    if terms is not None and terms != handoff.obligations:
        handoff.obligations, handoff.stored_terms = terms, terms.as_json()
        compiled_queries.update(handoff, "stored_terms")
        handoff.cited.set(citations.load(log.project, terms.cites).values())
        sealed = {"seal": seals.of_handoff(handoff)}
    if handoff.kind == Kind.ACTION and edit:
        handoff.headline = title or handoff.headline
        compiled_queries.update(handoff, "headline")
        action_keys.save_keys(handoff, edit.get("arguments", handoff.doc.arguments), known=True)
        sealed = {"seal": seals.of_handoff(handoff)}
    if handoff.kind == Kind.TRANSFER:
        handoff.owner_before, task.silent_since = task.owner, None
        task.owner, task.last_transfer_id, task.mandate_ended = handoff.receiver, handoff.pk, False
        takeover = takeover or _load_takeover(handoff)
        constraints.insert(handoff, takeover.new_constraints)
    elif handoff.kind == Kind.DELEGATION:
        handoff.awaits_return = True
    elif handoff.kind == Kind.ACTION:
        handoff.due_at = _use_by(log)
    elif handoff.closes:
        task.handoffs.filter(pk=handoff.closes).update(awaits_return=False)
    if (
        by.is_person
        and not standing
        and (handoff.kind == Kind.TRANSFER or (handoff.kind == Kind.ACTION and handoff.sender == task.owner))
    ):
        task.silent_since = log.now
    allowed = {"allowed_next_action": handoff.doc.allowed_next_action, "arguments": handoff.doc.arguments}
    outcome = {"reason": reason, "edited": bool(edit), "approvers": list(approvers), **allowed, **(edit or {})}
    outcome |= {"standing": standing, "rule": rule} if standing else {}
    _settle(handoff, Status.APPROVED, by, log, outcome | _if_any(comments), **sealed)
    findings.save_findings(handoff)
    for rival in takeover.rivals if takeover else ():
        supersede(rival, newer=handoff, log=log)


def _load_takeover(transfer: Handoff) -> Takeover:
    new = constraints.new_in(constraints.load_known(transfer.task, transfer.obligations.constraints), transfer)
    return Takeover(new, [other for other in pending_transfers(transfer.task) if other != transfer])


def _use_by(log: UnitOfWork) -> datetime:
    return log.now + timedelta(minutes=log.project.approval_minutes)


def reject(
    handoff: Handoff, *, by: Actor, reason: str, log: UnitOfWork, comments: Sequence[Any] = (), **cause: Any
) -> None:
    _settle(handoff, Status.REJECTED, by, log, {"reason": reason, **cause} | _if_any(comments))


def _if_any(comments: Sequence[Any]) -> dict[str, Any]:
    return {"comments": list(comments)} if comments else {}


def expire(handoff: Handoff, *, reason: str, log: UnitOfWork) -> None:
    _close_card(handoff, ReviewState.EXPIRED, SYSTEM, reason, log)
    _settle(handoff, Status.EXPIRED, SYSTEM, log, {"reason": reason})


def supersede(handoff: Handoff, *, newer: Handoff, log: UnitOfWork) -> None:
    handoff.superseded_by = newer.pk
    if newer.status == Status.APPROVED:
        reason = f"Another transfer, handoff {newer.number} from {newer.sender}, was approved in its place."
    else:
        reason = f"{newer.sender} replaced it with handoff {newer.number}."
    cancel(handoff, Status.SUPERSEDED, by=SYSTEM, reason=reason, log=log)


def cancel(handoff: Handoff, status: Status, *, by: Actor, reason: str, log: UnitOfWork) -> None:
    """End a pending handoff without a verdict, or take back an approval.

    An attempt that is under way cannot be called back, but there will be no other after it.
    """
    if not handoff.is_unused:
        handoff.ending = handoff.ending or {"status": status, "reason": reason}
        handoff.save(update_fields=["ending"])
        return
    _close_card(handoff, ReviewState.WITHDRAWN, by, reason, log)
    counting.discount(handoff)
    handoff.awaits_return = False
    _settle(handoff, status, by, log, {"reason": reason})


def renew(handoff: Handoff, *, log: UnitOfWork) -> None:
    """Allow another attempt after one that had no effect, unless the approval has ended meanwhile."""
    if handoff.ending:
        cancel(handoff, Status(handoff.ending["status"]), by=SYSTEM, reason=handoff.ending["reason"], log=log)
    else:
        handoff.due_at = _use_by(log)
        handoff.save(update_fields=["due_at"])


def cancel_unused(rows: QuerySet[Handoff], status: Status, *, by: Actor, reason: str, log: UnitOfWork) -> None:
    """Cancel the pending handoffs among these, and the approved actions and delegations that could still be used."""
    usable = Q(status=Status.APPROVED, kind=Kind.ACTION) & ~Q(operation_state="succeeded")
    usable |= Q(status=Status.APPROVED, awaits_return=True)
    ended = list(rows.filter(Q(status=Status.PENDING) | usable).order_by("seq"))
    for handoff in ended:
        handoff.task = log.task(handoff.task_id)
        cancel(handoff, status, by=by, reason=reason, log=log)


def pending_transfers(task: Task) -> list[Handoff]:
    return _PENDING_TRANSFERS.all(task=task)


def _close_card(handoff: Handoff, state: ReviewState, by: Actor, reason: str, log: UnitOfWork) -> None:
    for review in handoff.reviews.filter(state=ReviewState.OPEN).exclude(kind__in=kinds_that_outlive_their_work()):
        close_card(review, state, closing=reason, by=by, log=log)


def _settle(
    handoff: Handoff, status: Status, by: Actor, log: UnitOfWork, outcome: dict[str, Any], **logged: str
) -> None:
    stood = handoff.status in STANDING
    handoff.status, handoff.settled_at, handoff.held_by, handoff.paused_by = status, log.now, None, None
    if status != Status.APPROVED:
        handoff.due_at = None
    handoff.outcome = {
        "by": {"person": "people", "policy": "policy"}.get(by.type, "system"),
        "actor": by.as_json(),
        "edited": False,
        "allowed_next_action": None,
        "arguments": None,
        **outcome,
    }
    changed = ["status", "settled_at", "held_by", "paused_by", "outcome", "superseded_by", "owner_before"]
    compiled_queries.save(handoff, *changed, "awaits_return", "due_at")
    running.count(handoff, log=log)
    data = {"number": handoff.number, "outcome": handoff.outcome, **logged}
    log.append(f"handoff.{status}", by, data, task=handoff.task, handoff_id=handoff.pk)
    if stood and not handoff.is_erased:
        retraction.retract(handoff, log=log)
