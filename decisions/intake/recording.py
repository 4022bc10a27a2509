"""Step 3 of taking in a handoff: write what the plan says, and append the events."""

from dataclasses import asdict

from decisions import seals
from decisions.cards import floods, loop_cards
from decisions.intake import trace_dedup
from decisions.intake.planning import Plan, came_late
from decisions.lifecycle import readbacks, routing, transitions
from decisions.policy.totals import running
from decisions.task_state import action_keys, findings, tasks
from decisions.task_state.citations import save_citations
from handoffs.actors import SYSTEM, Actor
from handoffs.db import compiled_queries, originals
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import digest
from handoffs.document import Kind
from handoffs.models import ArtifactVersion, Handoff, Status, Task, TaskState
from handoffs.projects import files


def write(plan: Plan, *, by: Actor, log: UnitOfWork) -> Handoff:
    handoff = plan.handoff
    task = handoff.task = _write_task(plan, by, log)
    if plan.twin:
        trace_dedup.replace(plan.twin, handoff, log=log)
    if plan.claims_task:
        readbacks.take(task, handoff.sender, plan.claim, log=log)
    for earlier in plan.superseded:
        transitions.supersede(earlier, newer=handoff, log=log)
    if plan.loop.newly_found:
        log.append("loop.flagged", SYSTEM, asdict(plan.loop.newly_found), task=task, occurred_at=handoff.occurred_at)

    _record(handoff, by, log)
    if plan.route:
        if plan.route.to == "review":
            floods.refuse_if_full(log.project, handoff.sender)
        routing.follow_route(handoff, plan.route, takeover=plan.takeover, log=log)
        if handoff.status == Status.PENDING:
            running.count(handoff, log=log)
        originals.insert(handoff)
    else:
        compiled_queries.insert(handoff)
    if handoff.observed and handoff.closes:
        task.handoffs.filter(pk=handoff.closes).update(awaits_return=False)

    opens_cards = not handoff.observed or (log.project.observed_loops_open_cards and task.state != TaskState.CLOSED)
    if plan.loop.loop and plan.loop.needs_card and task.loop and opens_cards:
        loop_cards.open_or_update_card(task, log=log)
    return handoff


def _write_task(plan: Plan, by: Actor, log: UnitOfWork) -> Task:
    task = tasks.insert(plan.task, by=by, log=log) if plan.task.pk is None else tasks.apply(plan.task, log=log)
    if plan.described:
        log.append("task.described", by, plan.described, task=task)
    if plan.reopens_task:
        log.append("task.reopened", by, {"reason": "New work arrived."}, task=task)
    return task


def _record(handoff: Handoff, by: Actor, log: UnitOfWork) -> None:
    """Append the handoff's event, and save what hangs on it. The caller inserts its row, once its status is final."""
    task, handoff.stored_terms = handoff.task, handoff.obligations.as_json()
    data = {
        "number": handoff.number,
        "kind": handoff.kind,
        "from": handoff.sender,
        "to": handoff.receiver or None,
        "status": handoff.status,
        "observed": handoff.observed,
        "flags": handoff.flag_codes,
        "digest": seals.of_document(handoff),
        "seal": seals.of_handoff(handoff),
    }
    event = log.append("handoff.received", by, data, task=task, handoff_id=handoff.pk, occurred_at=handoff.occurred_at)
    handoff.seq = event.seq
    if paths := {digest(artifact.path) for artifact in handoff.doc.artifacts if artifact.content}:
        ArtifactVersion.objects.bulk_create(
            ArtifactVersion(task=task, handoff=handoff, path_digest=path, number=handoff.number) for path in paths
        )
    files.keep_for(handoff)
    if handoff.kind == Kind.ACTION and handoff.status != Status.INCOMPLETE:
        action_keys.save_keys(handoff, handoff.doc.arguments)
    save_citations(handoff)
    task.handoff_count = handoff.number
    if handoff.status == Status.RECORDED:
        findings.save_findings(handoff)
        if handoff.kind == Kind.NOTE and not (came_late(handoff) and task.last_note_id):
            task.last_note_id = handoff.pk
    task.last_occurred_at = max(handoff.occurred_at, task.last_occurred_at or handoff.occurred_at)
