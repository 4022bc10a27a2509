"""Judge a handoff afresh, once the pause that held it has been lifted."""

from decisions.lifecycle import checking, readbacks, routing, transitions
from handoffs.actors import SYSTEM
from handoffs.db import compiled_queries
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Kind
from handoffs.models import Handoff, Status


def resume(handoff: Handoff, *, log: UnitOfWork) -> None:
    task = handoff.task
    claims_task = task.owner != handoff.sender and _waited_to_claim(handoff)
    if handoff.pause_in(log.project):
        routing.hold_for_pause(handoff, claims_task=claims_task, log=log)
        return
    obstacle = f"The phase {handoff.phase} is gone." if routing.phase_is_gone(handoff) else ""
    if obstacle := obstacle or (_claim(handoff, log) if claims_task else ""):
        transitions.cancel(handoff, Status.SUPERSEDED, by=SYSTEM, reason=obstacle, log=log)
        return
    handoff.paused_by = handoff.due_at = None
    compiled_queries.update(handoff, "paused_by", "due_at")
    log.append("handoff.released", SYSTEM, {"number": handoff.number}, task=task, handoff_id=handoff.pk)
    # A pause holds a claim ahead of a loop, which therefore has yet to hold it.
    in_loop = claims_task and handoff.kind != Kind.RETURN and bool(task.loop and task.loop["holds"])
    routing.follow_route(handoff, routing.choose_route(log.project, handoff, in_loop=in_loop), log=log)


def _waited_to_claim(handoff: Handoff) -> bool:
    holds = handoff.task.events.filter(type="handoff.paused", handoff_id=handoff.pk)
    return any(event.data["claims_task"] for event in holds)


def _claim(handoff: Handoff, log: UnitOfWork) -> str:
    """Give the task to the handoff's sender, or return why it can no longer have it."""
    task = handoff.task
    if task.owner:
        return f"{task.owner} took the task while this was paused."
    claim = checking.check_claim(log.project, task, handoff.sender)
    if claim and claim.problems:
        return claim.problems[0].message
    readbacks.take(task, handoff.sender, claim, log=log)
    return ""
