"""A readback is the receiver's restatement of a handoff, which is compared with what was sent."""

from dataclasses import asdict, replace
from typing import Any

from decisions import seals
from decisions.cards import questions
from decisions.cards.storage import close_card
from decisions.lifecycle import checking
from decisions.models import ReviewKind, ReviewState
from decisions.task_state import constraints, tasks
from decisions.task_state.citations import save_citations
from handoffs.actors import SYSTEM, Actor
from handoffs.checks import readback
from handoffs.checks.readback import Reading, Result
from handoffs.db.masking import any_masker, masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Kind, Source
from handoffs.errors import Conflict, Forbidden, Invalid
from handoffs.models import Handoff, Project, Readback, Status, Task
from handoffs.projects.roles import require_contributor
from handoffs.text import listed, shorten


def read_back(handoff: Handoff, reading: Reading, *, by: Actor) -> Readback:
    reading = _with_masks(reading, handoff.project) if handoff.project.masking else reading
    with project_transaction(handoff.project_id) as log:
        handoff = log.handoff(handoff)
        task = handoff.task
        require_contributor(log.project, by, "read back")
        tasks.refuse_if_closed(task)
        if handoff.is_erased:
            raise Conflict("task_erased", "The content of this handoff was pruned, so it cannot be read back.")
        if handoff.status != Status.APPROVED or handoff.kind not in (Kind.TRANSFER, Kind.DELEGATION):
            message = f"Only an approved transfer or delegation is read back. This {handoff.kind} is {handoff.status}."
            raise Conflict("not_approved", message)
        default = handoff.receiver if by.speaks_for_any or by.is_person else ""
        agent = task.admit(by.speaking_as(reading.agent or default))
        handoff = _receive(handoff, agent, log)
        tasks.mark_owner_active(task, by, agent=agent)
        results = readback.compare(
            reading,
            goal=task.goal or handoff.doc.goal,
            constraints=[*handoff.obligations.constraints, *(item.text for item in constraints.standing(task))],
            action=handoff.outcome["allowed_next_action"],
            probes=handoff.obligations.probes,
        )
        said = asdict(reading) | {"sources": [source.model_dump(exclude_defaults=True) for source in reading.sources]}
        record = Readback(handoff=handoff, agent=agent, reading=said, at=log.now)
        record.results, record.matches = [asdict(result) for result in results], readback.agrees(results)
        data = {"number": handoff.number, "agent": agent, "matches": record.matches, "results": record.results}
        log.append("readback.recorded", by, data, task=task, handoff_id=handoff.pk)
        _follow_up(record, results, by, log)
        record.save()
    return record


def _with_masks(reading: Reading, project: Project) -> Reading:
    said: dict[str, Any] = {
        name: masked(project, getattr(reading, name)) for name in ("goal", "constraint", "first_action", "answers")
    }
    sources = any_masker(project).document({"sources": [source.model_dump() for source in reading.sources]})["sources"]
    return replace(reading, sources=[Source.model_validate(source) for source in sources], **said)


def _receive(handoff: Handoff, agent: str, log: UnitOfWork) -> Handoff:
    """Check that this agent is the receiver. If the transfer names no receiver, reading it back claims the task."""
    task = handoff.task
    if handoff.receiver or handoff.kind == Kind.DELEGATION:
        if handoff.receiver not in (agent, ""):
            raise Forbidden("not_receiver", f"This was handed to {handoff.receiver}, so {agent} cannot read it back.")
    elif task.last_transfer_id != handoff.pk or task.owner not in (agent, ""):
        raise Conflict("already_claimed", f"{task.owner or 'Another agent'} has taken this task.")
    elif not task.owner:
        for pause in log.project.standing_pauses:
            if pause.covers(task=task.ref, agents=[agent]):
                raise pause.refusal(f"{agent} cannot take this task until the pause is lifted.")
        claim = checking.check_claim(log.project, task, agent)
        if claim and claim.problems:
            problems = [problem.as_json() for problem in claim.problems]
            raise Invalid("incomplete", claim.problems[0].message, problems=problems)
        take(task, agent, claim, log=log)
        return claim.transfer if claim else handoff
    return handoff


def take(task: Task, agent: str, claim: checking.Claim | None, *, log: UnitOfWork) -> None:
    """Give a task with no owner to this agent, with the obligations of the contracts for that route."""
    task.owner = agent
    if claim is None:
        log.append("task.claimed", SYSTEM, {"owner": agent}, task=task)
        return
    transfer = claim.transfer
    added = constraints.new_among(constraints.load_known(task, claim.added_constraints), claim.added_constraints)
    transfer.obligations, transfer.stored_terms = claim.obligations, claim.obligations.as_json()
    transfer.save(update_fields=["stored_terms"])
    data = {"owner": agent, "seal": seals.of_handoff(transfer)}
    log.append("task.claimed", SYSTEM, data, task=task, handoff_id=transfer.pk)
    constraints.insert(transfer, added)
    save_citations(transfer)


def _follow_up(record: Readback, results: list[Result], by: Actor, log: UnitOfWork) -> None:
    handoff = record.handoff
    if record.matches:
        for card in handoff.reviews.filter(kind=ReviewKind.QUESTION, state=ReviewState.OPEN):
            closing = f"{record.agent} has since read it back correctly."
            close_card(card, ReviewState.WITHDRAWN, closing=closing, by=SYSTEM, log=log)
        return
    if shut := [f"“{shorten(item.sent)}”" for item in results if item.method == "source" and not item.matches]:
        trouble = f"cannot open {listed(shut[:5])}"
    elif handoff.obligations.needs_readback and handoff.readbacks.filter(matches=False).exists():
        trouble = f"has read back handoff {handoff.number} wrongly more than once"
    else:
        return
    question = f"{record.agent} {trouble}. How should it go on?"
    record.review_id = questions.ask(handoff.task, question, by=by, agent=record.agent, about=handoff)[0].pk
