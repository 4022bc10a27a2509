"""Gives, uses and revokes standing approvals."""

from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet

from decisions.models import Review, StandingApproval, StandingUse
from decisions.policy.evaluation import conditions_in_words
from decisions.policy.totals import upkeep
from decisions.standing.terms import Terms, refuse
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db import compiled_queries
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict
from handoffs.models import Handoff, Role, Task
from handoffs.projects.roles import require_person
from handoffs.text import shorten

# Each request that needs review is tested against all that could apply to its task.
MOST_ACTIVE = 200


def prepare(terms: Terms, review: Review, *, by: Actor, log: UnitOfWork) -> StandingApproval:
    """Return the unsaved standing approval that goes with this person's approval of a card, or refuse it."""
    assert review.task_id is not None
    if review.needs > 1:
        refuse(f"cannot go with this card, which needs {review.needs} approvals. Approve without it.")
    task = (
        log.find_task(terms.task) if isinstance(terms.task, str) else log.task(review.task_id) if terms.task else None
    )
    if terms.task and (task is None or task.erased_at):
        refuse(f"names {shorten(str(terms.task))}, which is not a task of this project.", "task")
    if _active(log).filter(only_task=task).count() >= MOST_ACTIVE:
        where = "this task" if task else "the whole project"
        message = f"Nothing was approved: {MOST_ACTIVE} standing approvals are active for {where}. Revoke one first."
        raise Conflict("too_many_standing_approvals", message, field="standing")
    latest = log.project.standing_approvals.order_by("-seq").values_list("number", flat=True).first()
    return StandingApproval(
        project=log.project,
        number=(latest or 0) + 1,
        review=review,
        person_id=by.person_id or 0,
        actor=by.as_json(),
        when=terms.when.model_dump(exclude_defaults=True),
        only_task=task,
        uses=terms.uses,
        created_at=log.now,
        expires_at=log.now + timedelta(seconds=terms.seconds),
    )


def grant(standing: StandingApproval, terms: Terms, *, by: Actor, log: UnitOfWork) -> None:
    """Put it in force. Its event belongs to the card's task, since its conditions may quote that task's content."""
    data = {
        **name_of(standing),
        "when": standing.when,
        "conditions": conditions_in_words(terms.when),
        "task_ref": standing.only_task.ref if standing.only_task else None,
        "uses": standing.uses,
        "expires_at": clock.stamp(standing.expires_at),
    }
    standing.seq = log.append("standing.given", by, data, task=_origin(standing, log), review_id=standing.review_id).seq
    compiled_queries.insert(standing)
    upkeep.follow_standing_approvals(log)


def name_of(standing: StandingApproval) -> dict[str, Any]:
    return {"id": str(standing.pk), "ref": standing.ref}


def maker_of(standing: StandingApproval) -> Actor:
    return Actor("person", standing.actor["name"], person_id=standing.person_id)


def use(standing: StandingApproval, handoff: Handoff, *, log: UnitOfWork) -> None:
    """Count a handoff that it has approved. `standing` must have been read under this write's lock."""
    standing.used += 1
    standing.ended_at = log.now if standing.used == standing.uses else None
    compiled_queries.update(standing, "used", "ended_at")
    compiled_queries.insert(StandingUse(standing=standing, number=standing.used, handoff=handoff))
    data = {**name_of(standing), "number": handoff.number}
    log.append("standing.used", maker_of(standing), data, task=handoff.task, handoff_id=handoff.pk)
    if standing.ended_at:
        upkeep.follow_standing_approvals(log)


def revoke(standing: StandingApproval, *, by: Actor) -> StandingApproval:
    """End a standing approval, unless it has ended already. What it has approved stays approved."""
    with project_transaction(standing.project_id, even_if_archived=True) as log:
        require_person(log.project, by, Role.REVIEWER, "revoke a standing approval")
        _revoke(_active(log).filter(pk=standing.pk), by, log)
        return log.project.standing_approvals.get(pk=standing.pk)


def revoke_for_erasure(task: Task, *, by: Actor, log: UnitOfWork) -> None:
    if log.project.standing_until:
        _revoke(_active(log).filter(Q(review__task=task) | Q(only_task=task)), by, log)


def _revoke(rows: QuerySet[StandingApproval], by: Actor, log: UnitOfWork) -> None:
    for standing in rows.select_related("review").order_by("seq"):
        standing.ended_at, standing.revoked_by = log.now, by.as_json()
        standing.save(update_fields=["ended_at", "revoked_by"])
        log.append("standing.revoked", by, name_of(standing), task=_origin(standing, log))
    upkeep.follow_standing_approvals(log)


def _active(log: UnitOfWork) -> QuerySet[StandingApproval]:
    return log.project.standing_approvals.filter(StandingApproval.active(log.now))


def _origin(standing: StandingApproval, log: UnitOfWork) -> Task:
    assert standing.review.task_id is not None
    return log.task(standing.review.task_id)
