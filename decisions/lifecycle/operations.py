"""Run an approved action at most once. If its agent never reports a result, a person is asked what happened."""

from datetime import timedelta
from typing import Any, Literal

from decisions.cards.kinds import new_card
from decisions.cards.storage import close_card, open_card
from decisions.lifecycle import retries, transitions
from decisions.lifecycle.operation_keys import with_key
from decisions.loops import progress
from decisions.models import Review, ReviewKind, ReviewState
from decisions.task_state import tasks
from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.credentials import remove_credentials
from handoffs.db import originals
from handoffs.db.masking import any_masker
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import digest, same_json
from handoffs.document import Kind
from handoffs.errors import Conflict, Forbidden
from handoffs.masks import unmasked
from handoffs.models import Handoff, Status
from handoffs.models.handoffs import IN_FLIGHT
from handoffs.projects.roles import require_contributor
from handoffs.text import listed

Answer = Literal["granted", "done", "in_doubt"] | Conflict
_LIVE = (Status.PENDING, Status.APPROVED)


def start(handoff: Handoff, arguments: Any, *, by: Actor, may_grant: bool = True) -> tuple[Handoff, Answer]:
    """Grant one attempt. A refusal is returned rather than raised, since raising would roll back its event and card."""
    with project_transaction(handoff.project_id) as log:
        handoff = log.handoff(handoff)
        require_contributor(log.project, by, "start an operation")
        if handoff.operation_state == "succeeded":
            return handoff, "done"
        _require_sender(handoff, by)
        if is_under_way(handoff):
            doubt(handoff, "its agent tried to start it again", log=log)
            return handoff, "in_doubt"
        try:
            _require_approval(handoff, arguments, log)
        except Conflict as refusal:
            _note_refusal(handoff, refusal, by, log)
            return handoff, refusal
        if not may_grant:
            return handoff, Conflict("key_used", "This `Idempotency-Key` has had its answer. Start with a new one.")
        attempt = {"attempt": len(handoff.attempts) + 1, "state": "started", "started_at": clock.stamp(log.now)}
        handoff.attempts.append(attempt)
        handoff.due_at = log.now + timedelta(minutes=log.project.unreported_minutes)
        tasks.mark_owner_active(handoff.task, by, agent=handoff.sender)
        _save(handoff, "operation.started", attempt, by, log)
    return handoff, "granted"


def _note_refusal(handoff: Handoff, refusal: Conflict, by: Actor, log: UnitOfWork) -> None:
    """Log each distinct refusal once, so that an agent that keeps trying does not flood the timeline."""
    data = {"number": handoff.number, "code": refusal.code, "reason": refusal.message}
    earlier = handoff.task.events.filter(type="operation.refused", handoff_id=handoff.pk, data_digest=digest(data))
    if not earlier.exists():
        log.append("operation.refused", by, data, task=handoff.task, handoff_id=handoff.pk)


def is_under_way(handoff: Handoff) -> bool:
    return handoff.operation_state in IN_FLIGHT


def _require_sender(handoff: Handoff, by: Actor) -> None:
    by.speaking_as(handoff.sender)
    if by.is_person and handoff.actor.get("person_id") != by.person_id:
        raise Forbidden("wrong_sender", f"Only {handoff.sender}, which asked for this action, can run it.")


def is_sender(handoff: Handoff, by: Actor) -> bool:
    try:
        _require_sender(handoff, by)
    except Forbidden:
        return False
    return True


def _require_approval(handoff: Handoff, arguments: Any, log: UnitOfWork) -> None:
    has_lapsed = handoff.status == Status.APPROVED and handoff.due_at and handoff.due_at <= log.now
    status = Status.EXPIRED if has_lapsed else handoff.status
    if (pause := handoff.pause_in(log.project)) and handoff.kind == Kind.ACTION and status in _LIVE:
        raise pause.refusal("This cannot start until the pause is lifted.")
    if handoff.kind != Kind.ACTION or status != Status.APPROVED:
        reason = handoff.outcome["reason"] if handoff.outcome and status == handoff.status != Status.APPROVED else ""
        message = f"Only an approved action can start. This {handoff.kind} is {status}. {reason}"
        raise Conflict("not_approved", message.strip(), handoff_status=status)
    known = originals.covering(log.project, handoff, [handoff.outcome["arguments"], handoff.doc.operation_key])
    if known is None:
        message = (
            "This cannot start, because the real values of its masked arguments cannot be decrypted. "
            "An admin must put the server's encryption key back. Otherwise withdraw it, and ask again."
        )
        raise Conflict("masked_values_lost", message)
    same_key = with_key(unmasked(handoff.doc.operation_key, known), log)
    if handoff.operation_key and (twin := same_key.filter(operation_state="succeeded").first()):
        raise Conflict("not_approved", f"This operation was already done, by handoff {twin.pk}.")
    approved = unmasked(handoff.outcome["arguments"], known)
    if not same_json({} if arguments is None else arguments, {} if approved is None else approved):
        message = "These are not the arguments that were approved. Start it with exactly those."
        raise Conflict("arguments_differ", message, arguments=approved)
    if unread := _unread(handoff):
        message = f"Read back handoff {unread.pk} correctly first: its contract requires that."
        raise Conflict("readback_required", message, handoff=str(unread.pk))


def _unread(action: Handoff) -> Handoff | None:
    """Return the handoff that gave this agent its work, if it requires a readback and has had none."""
    task, agent = action.task, action.sender
    to_agent = task.handoffs.filter(status=Status.APPROVED, receiver__in=(agent, ""))
    transfer = to_agent.filter(kind=Kind.TRANSFER).exclude(receiver="", sender=agent).order_by("number").last()
    if transfer and not transfer.receiver and task.owner != agent:
        transfer = None
    delegations = task.handoffs.filter(awaits_return=True, observed=False, receiver=agent)
    for given in filter(None, [transfer, *delegations]):
        if given.obligations.needs_readback and not given.readbacks.filter(agent=agent, matches=True).exists():
            return given
    return None


def report(handoff: Handoff, number: int, outcome: str, result: Any, *, by: Actor) -> Handoff:
    """Record that an attempt `succeeded` or `failed`. A success is never refused, because it has really happened."""
    result, project = remove_credentials(result)[0], handoff.project
    masker = any_masker(project, originals.of(project, handoff)) if project.masking_key else None
    result = masker.value(result) if masker else result
    with project_transaction(handoff.project_id) as log:
        handoff = log.handoff(handoff)
        require_contributor(log.project, by, "report a result")
        _require_sender(handoff, by)
        if not 1 <= number <= len(handoff.attempts):
            raise Conflict("unknown_attempt", f"Attempt {number} was never granted. Send the `attempt` from `start`.")
        attempt = handoff.attempts[number - 1]
        before = attempt["state"]
        if before == outcome and "result" in attempt:
            return handoff
        if before == "succeeded" and outcome == "failed":
            raise Conflict("already_reported", f"Attempt {number} is on record as having succeeded.")
        attempt |= {"result": None if handoff.is_erased else result, "reported_at": clock.stamp(log.now)}
        if masker and not handoff.is_erased:
            originals.add(handoff, masker.originals)
        tasks.mark_owner_active(handoff.task, by, agent=handoff.sender)
        progress.note_result(handoff, result, has_failed=outcome == "failed")
        _end(handoff, attempt, outcome, by, log)
        if outcome == "succeeded" and before in ("failed", "did_not_happen"):
            _ask(
                handoff, attempt, f"attempt {number} was reported as a success after it was written off", log, late=True
            )
    return handoff


def doubt(handoff: Handoff, why: str, *, log: UnitOfWork) -> None:
    """Mark the latest attempt as in doubt, and open a card that asks a person whether it happened."""
    attempt = handoff.attempts[-1]
    if attempt["state"] == "started":
        attempt["state"], handoff.due_at = "in_doubt", None
        _save(handoff, "operation.doubted", attempt, SYSTEM, log)
        _ask(handoff, attempt, f"attempt {attempt['attempt']} has no result, and {why}", log)


def settle(card: Review, handoff: Handoff, *, happened: bool, by: Actor, reason: str, log: UnitOfWork) -> None:
    if card.detail["late"]:
        if not happened:
            raise Conflict("already_reported", "Its agent has reported that it succeeded, so it cannot run again.")
        return
    attempt = handoff.attempts[card.detail["attempt"] - 1]
    attempt |= {"settled_by": listed(card.settled_by), "reason": reason}
    if not happened:
        retries.end_if_refused(handoff, log=log)
    _end(handoff, attempt, "succeeded" if happened else "did_not_happen", by, log)


def _end(handoff: Handoff, attempt: dict[str, Any], state: str, by: Actor, log: UnitOfWork) -> None:
    was_under_way = attempt["state"] in IN_FLIGHT
    attempt["state"], handoff.task.last_operation_at = state, log.now
    if was_under_way or (state == "succeeded" and handoff.attempts[-1]["state"] != "started"):
        handoff.due_at = None
    _save(handoff, f"operation.{'ruled_out' if state == 'did_not_happen' else state}", attempt, by, log)
    if handoff.operation_state == "succeeded":
        originals.expire_later(handoff, log)
    for card in handoff.reviews.filter(kind=ReviewKind.OPERATION, state=ReviewState.OPEN):
        if card.detail == {"attempt": attempt["attempt"], "late": False}:
            closing = f"{handoff.sender} has since reported that it {state}."
            close_card(card, ReviewState.WITHDRAWN, closing=closing, by=SYSTEM, log=log)
    if was_under_way and handoff.is_unused and handoff.status == Status.APPROVED:
        transitions.renew(handoff, log=log)


def _save(handoff: Handoff, type: str, attempt: dict[str, Any], by: Actor, log: UnitOfWork) -> None:
    states = [each["state"] for each in handoff.attempts]
    handoff.operation_state = "succeeded" if "succeeded" in states else states[-1]
    handoff.save(update_fields=["attempts", "operation_state", "due_at"])
    data = {"number": handoff.number, "attempt": attempt["attempt"], "digest": digest(attempt)}
    log.append(type, by, {**data, "reason": attempt.get("reason", "")}, task=handoff.task, handoff_id=handoff.pk)


def _ask(handoff: Handoff, attempt: dict[str, Any], why: str, log: UnitOfWork, *, late: bool = False) -> None:
    if handoff.is_erased:
        return  # With the content gone, a card could not say what it asks about.
    detail = {"attempt": attempt["attempt"], "late": late}
    card = new_card(
        ReviewKind.OPERATION,
        task=handoff.task,
        handoff=handoff,
        title=f"{'This happened after all:' if late else 'Did this happen?'} {handoff.headline}",
        why=why,
        detail=detail,
        blocks_agent=not late,
        submitters=[handoff.actor],
    )
    if not late:
        retries.set_terms(card, handoff, log.project)
    open_card(card, shown=[detail, handoff.outcome], by=SYSTEM, log=log)
