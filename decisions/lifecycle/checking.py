"""Gathering what the record knows, and putting a live handoff through the check."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from decisions.contracts import contracts_for
from decisions.task_state import citations
from handoffs.checks.completeness import Facts, check
from handoffs.checks.screening import Screened
from handoffs.contracts.validate import obligations_of, problems_with
from handoffs.db.lookups import pending_handoffs
from handoffs.document import Document, Kind
from handoffs.errors import Problem
from handoffs.models import ContractVersion, Handoff, Project, Task
from handoffs.obligations import Obligations
from handoffs.phases import Phase


@dataclass(frozen=True)
class Claim:
    """A transfer with no receiver, checked again for the agent that would take it."""

    transfer: Handoff
    problems: list[Problem]
    obligations: Obligations


@dataclass(frozen=True)
class Checked:
    problems: list[Problem]
    obligations: Obligations
    delegation: Handoff | None  # the one that a return closes
    claim: Claim | None


def run_check(project: Project, screened: Screened, task: Task | None) -> Checked:
    document = screened.document
    delegation = _delegation_closed_by(document, task)
    routed = document
    if delegation and not document.receiver:
        routed = document.model_copy(update={"receiver": delegation.sender})
    facts = Facts(
        needs_evidence=project.needs_evidence,
        has_delegation_to_close=delegation is not None,
        last_transfer=str(task.last_transfer_id or "") if task else "",
        phases=task.phase_list if task else [Phase(**phase) for phase in project.phases],
        phases_signed_off=task.phase_index if task else 0,
    )
    problems, terms = _check(project, screened, routed, task, facts)
    takes_task = task and not task.owner and document.kind != Kind.NOTE and not delegation
    claim = check_claim(project, task, document.sender) if task and takes_task else None
    return Checked(problems + (claim.problems if claim else []), terms, delegation, claim)


def check_again(project: Project, handoff: Handoff, allowing: dict[str, Any]) -> tuple[list[Problem], Obligations]:
    """Check a stored handoff with another next action or other arguments. Its place in its task is not in question."""
    document, before = handoff.doc.model_copy(update=allowing), handoff.obligations
    # Hashes were checked on the text as it was sent, before any secret was removed from it.
    screened = Screened(document, handoff.document, handoff.fingerprint, [], before.checksum, before.hashes)
    routed = document.model_copy(update={"receiver": handoff.receiver})
    problems, terms = _check(project, screened, routed, handoff.task, Facts(needs_evidence=False))
    terms.answers = before.answers
    return problems, terms


def _check(
    project: Project, screened: Screened, routed: Document, task: Task | None, facts: Facts
) -> tuple[list[Problem], Obligations]:
    """`routed` is the document with its receiver filled in, which picks the contracts."""
    versions = contracts_for(project, routed)
    terms = terms_for(screened, versions)
    cited = citations.standing(citations.load(project, terms.cites) if terms.cites else {}, task.pk if task else None)
    return check(screened, replace(facts, decisions=cited), [version.contract for version in versions]), terms


def terms_for(screened: Screened, versions: list[ContractVersion]) -> Obligations:
    terms = obligations_of(screened.document, [version.contract for version in versions])
    terms.contracts = {version.name: version.version for version in versions}
    terms.checksum = screened.checksum
    terms.hashes = screened.hashes if set(screened.hashes) - {"not_checked"} else []
    return terms


def check_claim(project: Project, task: Task, agent: str) -> Claim | None:
    transfer = task.handoffs.filter(pk=task.last_transfer_id, receiver="").first() if task.last_transfer_id else None
    if transfer is None or transfer.sender == task.spelling_of(agent):
        return None
    document = transfer.doc.model_copy(update={"receiver": agent, "allowed_next_action": transfer.next_action})
    versions = contracts_for(project, document)
    terms = obligations_of(document, [version.contract for version in versions])
    terms.contracts = transfer.obligations.contracts | {version.name: version.version for version in versions}
    terms.constraints = list(dict.fromkeys([*transfer.obligations.constraints, *terms.constraints]))
    terms.checksum, terms.hashes = transfer.obligations.checksum, transfer.obligations.hashes
    terms.found_in = transfer.obligations.found_in | terms.found_in
    standing = citations.standing(citations.load(project, terms.cites), task.pk)
    lead = f"{agent} cannot take the task until {transfer.sender} sends handoff {transfer.number} again."
    problems = [
        replace(problem, message=f"{lead} {problem.message}")
        for version in versions
        for problem in problems_with(document, version.contract, standing)
    ]
    return Claim(transfer, problems, terms)


def _delegation_closed_by(document: Document, task: Task | None) -> Handoff | None:
    if document.kind != Kind.RETURN or task is None:
        return None
    spoken_for = pending_handoffs(task).filter(kind=Kind.RETURN).values("closes")
    return delegations_for(document, task).exclude(pk__in=spoken_for).order_by("number").first()


def delegations_for(document: Document, task: Task) -> QuerySet[Handoff]:
    """The open delegations that this return could close. Observed and live ones never pair."""
    found = task.handoffs.filter(
        awaits_return=True, observed=document.observed, receiver__in=(task.spelling_of(document.sender), "")
    )
    if not document.previous:
        return found
    try:
        return found.filter(pk=UUID(document.previous))
    except ValueError:
        return found.none()
