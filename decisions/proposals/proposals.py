"""Making, deciding and withdrawing proposals, and ending decisions."""

import re
from collections.abc import Sequence

from django.db.models import Max, Q, QuerySet

from decisions.cards import floods
from decisions.cards.kinds import new_card
from decisions.cards.storage import close_card, open_card
from decisions.lifecycle import transitions
from decisions.models import Decision, DecisionStatus, ReviewKind, ReviewState
from decisions.task_state import tasks
from handoffs.actors import SYSTEM, Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Person, Project, Role, Status, Task
from handoffs.projects.roles import find_member, require_contributor, require_person
from handoffs.text import fold, shorten


def get_decision(project: Project, ref: str) -> Decision:
    match = re.fullmatch(r"d-([0-9]{1,9})", fold(ref))
    if match and (decision := project.decisions.filter(number=int(match[1])).first()):
        return decision
    raise NotFound(f"There is no decision or proposal {shorten(ref)} in this project.")


def in_scope(project: Project, task: Task | None) -> QuerySet[Decision]:
    """Return the project-wide decisions and this task's own, rules first."""
    scope = Q(task=None) | Q(task=task) if task else Q(task=None)
    return project.decisions.filter(scope).select_related("replaces", "task").order_by("-rule", "number")


def recorded(task: Task, text: str) -> Decision | None:
    """Return the decision in force, or else the open proposal, that has exactly this text."""
    live = (DecisionStatus.APPROVED, DecisionStatus.PROPOSED)
    return in_scope(task.project, task).filter(text=text, status__in=live, options=[]).order_by("status").first()


def propose(
    project: Project,
    text: str,
    *,
    by: Actor,
    task_ref: str = "",
    rule: bool | None = None,
    options: Sequence[str] = (),
    resolver: str = "",
    replaces: str = "",
) -> tuple[Decision, bool]:
    """Create a proposal and open its card, unless the same one is waiting. Return it, and whether it is new.

    A proposal that `replaces` a decision inherits that decision's task, and its `rule` flag unless one is given.
    """
    if not text:
        raise Invalid("text_required", "Say what you propose.", field="text")
    text, options = masked(project, text), masked(project, options)
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "propose")
        old = _replaceable(log.project, replaces) if replaces else None
        task = _scope(task_ref, old, by, log)
        proposal = Decision(
            project=log.project,
            task=task,
            text=text,
            rule=bool(old and old.rule) if rule is None else rule,
            options=list(dict.fromkeys(options)),
            resolver=_resolver(log.project, resolver) if resolver else None,
            replaces=old,
            proposed_by=by.as_json(),
            proposed_at=log.now,
        )
        shown = _shown(proposal)
        waiting = log.project.decisions.filter(status=DecisionStatus.PROPOSED, task=task, text=text)
        if same := next((other for other in waiting if _shown(other) == shown), None):
            return same, False
        floods.refuse_if_full(log.project, by.name)
        proposal.number = (log.project.decisions.aggregate(last=Max("number"))["last"] or 0) + 1
        proposal.save()
        log.append("decision.proposed", by, {"ref": proposal.ref, **shown}, task=task)
        review = new_card(
            ReviewKind.PROPOSAL,
            task=task,
            decision=proposal,
            title=shorten(text, 200),
            why="only an approver can make a proposal a decision",
            blocks_agent=False,
            assignee=proposal.resolver,
            submitters=[by.as_json()],
        )
        open_card(review, shown=shown, by=by, log=log)
    return proposal, True


def _shown(proposal: Decision) -> dict[str, object]:
    return {
        "text": proposal.text,
        "task_ref": proposal.task.ref if proposal.task else None,
        "rule": proposal.rule,
        "options": proposal.options,
        "resolver": proposal.resolver.username if proposal.resolver else None,
        "replaces": proposal.replaces.ref if proposal.replaces else None,
    }


def _replaceable(project: Project, ref: str) -> Decision:
    old = get_decision(project, ref)
    if old.status != DecisionStatus.APPROVED:
        raise Conflict("not_in_force", f"{old.ref} is {old.status}. Only a decision in force can be replaced.")
    return old


def _scope(task_ref: str, old: Decision | None, by: Actor, log: UnitOfWork) -> Task | None:
    task = log.find_task(task_ref)
    if old:
        if task_ref and (task is None or task.pk != old.task_id):
            where = old.task.ref if old.task else "the whole project"
            raise Invalid("scope_differs", f"{old.ref} is for {where}, so its replacement must be too.")
        task = log.task(old.task_id) if old.task_id else None
    elif task_ref and task is None:
        task = tasks.start(task_ref, owner="", by=by, at=log.now, log=log)
    if task:
        tasks.refuse_if_closed(task)
    return task


def _resolver(project: Project, name: str) -> Person:
    if person := find_member(project, name, Role.APPROVER):
        return person
    raise Invalid("bad_resolver", f"{name} is not an approver in this project.", field="resolver")


def decide_answer(task: Task, question: str, answer: str, *, by: Actor, reason: str, log: UnitOfWork) -> None:
    """Record an approver's answer as a decision for the task, by proposing and approving it at once."""
    require_person(log.project, by, Role.APPROVER, "make an answer a decision")
    proposal, _ = propose(log.project, question, by=by, task_ref=task.ref, options=[answer])
    card = proposal.reviews.get()
    card.settled_by = [by.name]
    close_card(card, ReviewState.SETTLED, closing=f"{by.name} decided it with their answer.", by=by, log=log)
    decide(proposal, approved=True, by=by, reason=reason, option=answer, link="", log=log)


def decide(
    proposal: Decision, *, approved: bool, by: Actor, reason: str, option: str, link: str, log: UnitOfWork
) -> None:
    """Save an approver's verdict on a proposal. An approval also supersedes the decision that the proposal replaces."""
    if approved and (option or proposal.options):
        chosen = next((own for own in proposal.options if fold(own) == fold(option)), None)
        if chosen is None:
            choices = f"Choose one of: {'; '.join(proposal.options)}." if proposal.options else "It has no options."
            raise Invalid("option_required", choices, field="option")
        proposal.option = chosen
    proposal.status = DecisionStatus.APPROVED if approved else DecisionStatus.REJECTED
    proposal.decided_by, proposal.decided_at = by.as_json(), log.now
    proposal.reason, proposal.link = reason, link
    proposal.save()
    _note(proposal, {"reason": reason, "link": link}, by, log)
    if approved and proposal.replaces:
        end(
            proposal.replaces,
            DecisionStatus.SUPERSEDED,
            by=by,
            reason=f"Replaced by {proposal.ref}.",
            log=log,
        )


def withdraw(decision: Decision, *, by: Actor, reason: str = "") -> Decision:
    """Withdraw a decision or proposal. An approver may withdraw any, and a proposer their own while it is undecided."""
    with project_transaction(decision.project_id) as log:
        decision = log.project.decisions.get(pk=decision.pk)
        is_own = decision.decided_by is None and decision.proposed_by.get("person_id") == by.person_id
        require_person(log.project, by, Role.REVIEWER if is_own else Role.APPROVER, "withdraw a decision")
        reason = masked(log.project, reason)
        if decision.status in (DecisionStatus.PROPOSED, DecisionStatus.APPROVED):
            end(decision, DecisionStatus.WITHDRAWN, by=by, reason=reason or f"{by.name} withdrew it.", log=log)
        elif decision.status != DecisionStatus.WITHDRAWN:
            raise Conflict("not_in_force", f"{decision.ref} is {decision.status}; there is nothing to withdraw.")
    return decision


def end(decision: Decision, status: DecisionStatus, *, by: Actor, reason: str, log: UnitOfWork) -> None:
    decision.status, decision.end_reason = status, reason
    decision.ended_by, decision.ended_at = by.as_json(), log.now
    decision.save()
    _note(decision, {"reason": reason}, by, log)
    for review in decision.reviews.filter(state=ReviewState.OPEN):
        close_card(review, ReviewState.WITHDRAWN, closing=reason, by=by, log=log)
    if decision.decided_by:
        why = f"It cites {decision.ref}, which is no longer in force. {reason}"
        transitions.cancel_unused(decision.cited_by.all(), Status.SUPERSEDED, by=SYSTEM, reason=why, log=log)
    for rival in decision.replacements.filter(status=DecisionStatus.PROPOSED):
        why = f"{decision.ref}, which it would replace, is no longer in force."
        end(rival, DecisionStatus.WITHDRAWN, by=SYSTEM, reason=why, log=log)


def _note(decision: Decision, data: dict[str, str], by: Actor, log: UnitOfWork) -> None:
    task = log.task(decision.task_id) if decision.task_id else None
    log.append(f"decision.{decision.status}", by, {"ref": decision.ref, "text": decision.wording, **data}, task=task)
