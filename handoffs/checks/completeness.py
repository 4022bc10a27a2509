"""The completeness check, which applies to every handoff, with or without a contract."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from handoffs import citations
from handoffs.checks.screening import Screened, compare_file_hash
from handoffs.contracts.spec import Contract
from handoffs.contracts.validate import problems_with
from handoffs.document import Document, Kind
from handoffs.errors import Problem
from handoffs.obligations import NamedFile
from handoffs.phases import Phase, position
from handoffs.text import shorten


@dataclass(frozen=True)
class Facts:
    """What the check needs to know from the database. The defaults are for offline checks, and cause no problems."""

    needs_evidence: bool = True
    has_delegation_to_close: bool = True
    last_transfer: str | None = None  # the id of the latest approved one; empty if there is none
    phases: Sequence[Phase] | None = None
    phases_signed_off: int = 0
    decisions: citations.Standing | None = None
    files: Mapping[str, NamedFile] | None = None  # the uploads that its artifacts name, by ref
    masked_files: Sequence[str] = ()  # the refs of masked uploads that an action's arguments name


def check(screened: Screened, facts: Facts, contracts: Sequence[Contract] = ()) -> list[Problem]:
    """Return all of the handoff's problems at once, so that the sender can fix them together."""
    return with_general_problems(breaches(screened, contracts, facts.decisions), screened, facts)


def breaches(screened: Screened, contracts: Sequence[Contract], decisions: citations.Standing | None) -> list[Problem]:
    """Return the problems that the contracts find."""
    return [
        problem
        for contract in contracts
        for problem in problems_with(screened.document, contract, decisions, screened.originals)
    ]


def with_general_problems(found: list[Problem], screened: Screened, facts: Facts) -> list[Problem]:
    """Add the problems that need no contract, unless a contract has found the same."""
    document = screened.document
    named = {(problem.code, problem.field) for problem in found}
    general = [
        *_essentials(document, facts),
        *_references(document, facts),
        *_files(document, facts),
        *_phase(document, facts),
        *screened.problems(),
    ]
    return found + [problem for problem in general if (problem.code, problem.field) not in named]


def _references(document: Document, facts: Facts) -> Iterator[Problem]:
    for index, source in enumerate(document.sources):
        if source.is_unreachable:
            yield Problem(
                "source_unavailable",
                f"sources[{index}]",
                f"The source “{shorten(source.ref)}” is marked {source.access}. Get access to it, or move it to "
                "`open_questions` and say what could not be confirmed without it.",
            )
    if (
        document.kind == Kind.TRANSFER
        and document.previous
        and facts.last_transfer not in (None, document.previous.lower())
    ):
        state = f"that is {facts.last_transfer}" if facts.last_transfer else "there is none yet"
        message = (
            f"`previous` is not this task's latest approved transfer: {state}. Read the briefing, and build on it."
        )
        yield Problem("stale_previous", "previous", message)
    if facts.decisions is not None:
        refs = (citations.read(text).ref for text in document.decisions)
        yield from citations.problems(filter(None, refs), facts.decisions, field="decisions")


def _files(document: Document, facts: Facts) -> Iterator[Problem]:
    for ref in facts.masked_files:
        message = (
            f"The arguments name the file {ref}, whose personal data was masked when it was uploaded. "
            "The tool would get the masks. Give it the file from your own storage."
        )
        yield Problem("mask_in_arguments", "arguments", message)
    for index, artifact in enumerate(document.artifacts):
        if not artifact.file or facts.files is None:
            continue
        path = shorten(artifact.path)
        if (file := facts.files.get(artifact.file)) is None:
            message = (
                f"{path} names the file {artifact.file}, which this project does not have: it is another project's, "
                "or was deleted or never uploaded. Upload it with `POST /files`, and name the `ref` in the answer."
            )
            yield Problem("unknown_file", f"artifacts[{index}].file", message)
        elif compare_file_hash(artifact, file) == "wrong":
            message = f"The `sha256` of {path} does not match the file that it names, whose SHA-256 is {file.sha256}."
            yield Problem("artifact_hash_mismatch", f"artifacts[{index}].sha256", message)


def _phase(document: Document, facts: Facts) -> Iterator[Problem]:
    # A note is not checked, because it permits nothing and its "Phase" heading often means something else.
    if not document.phase or facts.phases is None or document.kind == Kind.NOTE:
        return
    left = ", ".join(phase.name for phase in facts.phases[facts.phases_signed_off :])
    advice = f"Name one of: {left}; or leave `phase` out." if left else "It has none open: leave `phase` out."
    index = position(facts.phases, document.phase)
    if index is None:
        yield Problem("unknown_phase", "phase", f"This task has no phase “{document.phase}”. {advice}")
    elif index < facts.phases_signed_off:
        yield Problem("phase_finished", "phase", f"{facts.phases[index].name} is signed off. {advice}")


def _essentials(document: Document, facts: Facts) -> Iterator[Problem]:
    kind = document.kind
    if kind in (Kind.TRANSFER, Kind.DELEGATION) and not document.allowed_next_action:
        yield Problem(
            "missing_field",
            "allowed_next_action",
            "Add `allowed_next_action`: what the receiver may do next, and where it must stop.",
        )
    if kind == Kind.TRANSFER and facts.needs_evidence and not document.has_evidence():
        yield Problem(
            "missing_evidence",
            "evidence",
            "Add one piece of evidence for the receiver to work from: an item in `sources`, `artifacts`, "
            "`completed` or `observations`, or one in `checks` that passed or failed.",
        )
    if kind == Kind.ACTION and not document.tool:
        yield Problem("missing_field", "tool", "Add `tool`: the name of what will be run, with its `arguments`.")
    if kind == Kind.ACTION and document.arguments is None:
        for name in (name for name in document.fields if name.lower() in ("args", "input", "params", "parameters")):
            message = f"Send `{name}` as `arguments`: only those are checked by the policy and approved."
            yield Problem("missing_field", "arguments", message)
    if kind in (Kind.RETURN, Kind.NOTE) and not _says_something(document):
        yield Problem("missing_content", "summary", f"This {kind} is empty. Add a `summary` of what was done or found.")
    if kind == Kind.RETURN and not facts.has_delegation_to_close:
        yield Problem(
            "no_open_delegation",
            "previous",
            f"There is no open delegation to {document.sender} on this task for a return to close. Check "
            "`task_ref`, `from` and `previous`, or send this as a `note`.",
        )


def _says_something(document: Document) -> bool:
    standing = (document.goal, document.constraints, document.decisions, document.acceptance)
    return any(standing) or any(document.content())


def lacked(problem: dict[str, str]) -> str:
    """Return the name of the field or artifact that a stored problem finds missing, if it is such a problem."""
    if problem["code"] == "missing_artifact":
        return named[1] if (named := re.search("`(.+)` is", problem.get("message", ""))) else ""
    is_missing = problem["code"] in ("missing_field", "missing_evidence", "missing_content")
    return problem.get("field", "") if is_missing else ""
