"""Load what a submitted handoff must meet, and check it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from decisions.contracts import contracts_for, contracts_in_force, covering
from decisions.task_state import citations
from handoffs.actors import Actor
from handoffs.checks.completeness import Facts, breaches, check, with_general_problems
from handoffs.checks.screening import Screened, compare_file_hash
from handoffs.contracts.spec import Contract
from handoffs.contracts.validate import obligations_of, problems_with
from handoffs.db import originals
from handoffs.db.lookups import pending_handoffs
from handoffs.document import Document, Kind
from handoffs.errors import Problem
from handoffs.models import ContractVersion, Handoff, Project, Task
from handoffs.obligations import Obligations
from handoffs.phases import Phase
from handoffs.projects import files


@dataclass(frozen=True)
class Claim:
    """A transfer with no receiver, checked again for the agent that would take it."""

    transfer: Handoff
    problems: list[Problem]
    obligations: Obligations

    @property
    def added_constraints(self) -> list[str]:
        return [text for text in self.obligations.constraints if text not in self.transfer.obligations.constraints]


@dataclass(frozen=True)
class EarlyCheck:
    """The result of checking a handoff against its contracts before the lock. It holds while those versions apply."""

    obligations: Obligations
    breaches: list[Problem]


def check_early(screened: Screened, in_force: list[ContractVersion]) -> EarlyCheck | None:
    """This makes no query. It returns None if the handoff cites a decision, whose status may yet change."""
    versions = covering(in_force, screened.document)
    obligations, contracts = obligations_for(screened, versions), [version.contract for version in versions]
    return None if obligations.cites else EarlyCheck(obligations, breaches(screened, contracts, None))


@dataclass(frozen=True)
class Requirements:
    """All that a handoff is checked against."""

    obligations: Obligations
    contracts: Sequence[Contract] = ()
    facts: Facts = field(default_factory=Facts)
    delegation: Handoff | None = None  # the one that a return closes
    claim: Claim | None = None
    breaches: list[Problem] | None = None  # what the contracts find, if that is known already


def load_requirements(
    project: Project,
    screened: Screened,
    task: Task | None,
    in_force: list[ContractVersion],
    by: Actor | None = None,
    early: EarlyCheck | None = None,
) -> Requirements:
    """This makes queries only for a return, a handoff that cites decisions or names files, and a task with no owner."""
    document = screened.document
    delegation = _delegation_closed_by(document, task)
    routed = document
    if delegation and not document.receiver:
        routed = document.model_copy(update={"receiver": delegation.sender})
    versions = covering(in_force, routed)
    if early and early.obligations.contracts != {version.name: version.version for version in versions}:
        early = None
    obligations = with_files(project, document, early.obligations if early else obligations_for(screened, versions))
    facts = Facts(
        needs_evidence=project.needs_evidence and not _person_starts_task(document, task, by),
        has_delegation_to_close=delegation is not None,
        last_transfer=str(task.last_transfer_id or "") if task else "",
        phases=task.phase_list if task else [Phase(**phase) for phase in project.phases],
        phases_signed_off=task.phase_index if task else 0,
        **_references(project, document, obligations, task),
    )
    takes_task = task and not task.owner and document.kind != Kind.NOTE and not delegation
    claim = check_claim(project, task, document.sender) if task and takes_task else None
    contracts = [version.contract for version in versions]
    return Requirements(obligations, contracts, facts, delegation, claim, early.breaches if early else None)


def _person_starts_task(document: Document, task: Task | None, by: Actor | None) -> bool:
    """A person who hands out new work in their own name has no earlier work to give evidence of."""
    return task is None and by is not None and by.is_person and document.sender == by.name


def find_problems(screened: Screened, requirements: Requirements) -> list[Problem]:
    """Check a handoff. This makes no query."""
    found, facts, claim = requirements.breaches, requirements.facts, requirements.claim
    if found is None:
        found = breaches(screened, requirements.contracts, facts.decisions)
    return with_general_problems(found, screened, facts) + (claim.problems if claim else [])


def check_now(project: Project, screened: Screened, task: Task | None, by: Actor | None = None) -> list[Problem]:
    return find_problems(screened, load_requirements(project, screened, task, contracts_in_force(project), by))


def check_again(project: Project, handoff: Handoff, allowing: dict[str, Any]) -> tuple[list[Problem], Obligations]:
    """Check a stored handoff with another next action or other arguments, but not its place in its task."""
    screened = _as_stored(project, handoff, handoff.doc.model_copy(update=allowing))
    versions = contracts_for(project, screened.document.model_copy(update={"receiver": handoff.receiver}))
    obligations = with_files(project, screened.document, obligations_for(screened, versions))
    obligations.answers = handoff.obligations.answers
    facts = Facts(needs_evidence=False, **_references(project, screened.document, obligations, handoff.task))
    return check(screened, facts, [version.contract for version in versions]), obligations


def has_other_problems_now(project: Project, incomplete: Handoff) -> bool:
    """Return whether sending an incomplete handoff again, unchanged, would get a different list of problems."""
    now = check_now(project, _as_stored(project, incomplete, incomplete.doc), incomplete.task)
    # The stored document no longer holds the credential, so this problem cannot be found again. It has not gone away.
    before = [problem for problem in incomplete.problems if problem["code"] != "credential_in_arguments"]
    return [problem.as_json() for problem in now] != before


def _as_stored(project: Project, handoff: Handoff, document: Document) -> Screened:
    # Hashes were checked on the text as it was sent, before any secret was removed from it, so keep their results.
    before = handoff.obligations
    known = originals.of(project, handoff)
    return Screened(document, handoff.document, handoff.fingerprint, [], before.checksum, before.hashes, known)


def _references(project: Project, document: Document, obligations: Obligations, task: Task | None) -> dict[str, Any]:
    """Return the fields of `Facts` for the decisions and the files that the handoff names."""
    cited = citations.load(project, obligations.cites) if obligations.cites else {}
    found = {"decisions": citations.standing(cited, task.pk if task else None), "files": obligations.files}
    if project.masking_key and document.kind == Kind.ACTION:
        found["masked_files"] = files.masked_among(project, document.arguments)
    return found


def obligations_for(screened: Screened, versions: list[ContractVersion]) -> Obligations:
    obligations = obligations_of(screened.document, [version.contract for version in versions])
    obligations.contracts = {version.name: version.version for version in versions}
    obligations.checksum = screened.checksum
    obligations.hashes = screened.hashes if set(screened.hashes) - {"not_checked"} else []
    return obligations


def with_files(project: Project, document: Document, obligations: Obligations) -> Obligations:
    """Add the uploaded files that the document names, and whether each has the `sha256` that its artifact gives."""
    if not (found := files.named_in(project, document)):
        return obligations
    before = obligations.hashes or ["not_checked"] * len(document.artifacts)
    hashes = [
        compare_file_hash(artifact, found[artifact.file]) if artifact.file in found else state
        for artifact, state in zip(document.artifacts, before, strict=True)
    ]
    return obligations.model_copy(update={"files": found, "hashes": hashes})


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
    terms.files = transfer.obligations.files
    terms.found_in = transfer.obligations.found_in | terms.found_in
    standing = citations.standing(citations.load(project, terms.cites), task.pk)
    lead = f"{agent} cannot take the task until {transfer.sender} sends handoff {transfer.number} again."
    problems = [
        replace(problem, message=f"{lead} {problem.message}")
        for version in versions
        for problem in problems_with(document, version.contract, standing, originals.of(project, transfer))
    ]
    return Claim(transfer, problems, terms)


def _delegation_closed_by(document: Document, task: Task | None) -> Handoff | None:
    if document.kind != Kind.RETURN or task is None:
        return None
    spoken_for = pending_handoffs(task).filter(kind=Kind.RETURN).values("closes")
    return delegations_for(document, task).exclude(pk__in=spoken_for).order_by("number").first()


def delegations_for(document: Document, task: Task) -> QuerySet[Handoff]:
    """Find the open delegations that this return could close. An observed one never pairs with a submitted one."""
    found = task.handoffs.filter(
        awaits_return=True, observed=document.observed, receiver__in=(task.spelling_of(document.sender), "")
    )
    if not document.previous:
        return found
    try:
        return found.filter(pk=UUID(document.previous))
    except ValueError:
        return found.none()
