"""The pure functions that find flags. Each takes the `Facts`, and has a row in the table in `handoffs.flags`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple
from uuid import UUID

from handoffs import citations
from handoffs.compare.matching import Statements, same
from handoffs.contracts.paths import is_named
from handoffs.contracts.values import Values, in_words
from handoffs.credentials import Found
from handoffs.document import Document
from handoffs.parsing.scalars import squash
from handoffs.text import fold, listed, shorten

MOST_OF_A_KIND = 20
# A warning means that a person should look. Info is shown quietly, and counts nowhere.
Level = Literal["warning", "info"]


@dataclass(frozen=True)
class Flag:
    code: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)
    level: Level = "warning"


class Previous(NamedTuple):
    """The transfer that a transfer is compared with."""

    id: UUID
    number: int
    constraints: Sequence[str]


class Expected(NamedTuple):
    """The outputs that the contract of an earlier handoff asked of the sender."""

    number: int
    outputs: Sequence[str]


@dataclass(frozen=True)
class LooseEnd:
    """Something that an earlier handoff left open."""

    kind: str  # question, unknown or source
    text: str
    number: int


class FollowUp(NamedTuple):
    """What became of the loose ends that a handoff does not carry on."""

    dropped: list[LooseEnd]
    answered: list[str]


@dataclass(frozen=True)
class Facts:
    """All that a flag may depend on. `decisions.intake.flagging` gathers it from the task's history."""

    document: Document
    is_complete: bool = True
    removed_secrets: Sequence[Found] = ()
    constraints: Sequence[str] = ()  # the handoff's own, including those of its contracts
    task_goal: str = ""
    task_acceptance: Sequence[str] = ()
    previous: Previous | None = None
    # The task's constraints that nobody has lifted. With None, every constraint of `previous` counts as standing.
    standing_constraints: Sequence[str] | None = None
    loose_ends: Sequence[LooseEnd] = ()
    closed_findings: Sequence[str] = ()  # the questions and checks that have been settled since `previous`
    expected: Expected | None = None
    decisions_in_force: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the wordings of each, by ref

    @cached_property
    def follow_up(self) -> FollowUp:
        decided = (text for texts in self.decisions_in_force.values() for text in texts)
        return _follow_up(self.document, self.loose_ends, [*self.closed_findings, *decided])


def _quoted(text: str) -> str:
    return f"“{shorten(text, 300)}”"


def dropped_constraints(facts: Facts) -> Iterator[Flag]:
    if facts.previous is None or set(facts.previous.constraints) <= set(facts.constraints):
        return
    # A constraint that a person has lifted, or made into a rule, is meant to go.
    standing = None if facts.standing_constraints is None else Statements(facts.standing_constraints)
    for flag in _not_carried(facts.document, facts.constraints, facts.previous.constraints, facts.previous.number):
        if standing is None or standing.find(flag.details["text"]) is not None:
            yield flag


def _not_carried(document: Document, own: Sequence[str], before: Sequence[str], number: int) -> Iterator[Flag]:
    """A contract's `name: value` also counts as carried if the document has a plain field of that name."""
    spellings = [text.partition(":")[0] for text in before if ":" in text]
    # Keep one spelling of each name, or a long value would be written out once for every spelling.
    values, names = Values(document), {squash(name): name for name in spellings}.values()
    kept = [*own, *(f"{name}: {in_words(value)}" for name in names if (value := values.get(name)) is not None)]
    statements, earlier = Statements(kept), Statements(before)
    for index, text in enumerate(text for text in before if statements.find(text) is None):
        near = statements.nearest(text) if index < MOST_OF_A_KIND else None
        is_new = near is not None and earlier.find(kept[near]) is None
        now = f"says {_quoted(kept[near])}" if near is not None and is_new else "does not"
        yield Flag("dropped_constraint", f"Handoff {number} said {_quoted(text)}; this one {now}.", {"text": text})


def loose_ends(document: Document, number: int) -> Iterator[LooseEnd]:
    yield from (LooseEnd("question", item.question, number) for item in document.open_questions)
    yield from (LooseEnd("unknown", item.claim, number) for item in document.checks if item.result == "not_performed")
    yield from (LooseEnd("source", item.ref, number) for item in document.sources if item.is_unreachable)


def dropped_questions(facts: Facts) -> Iterator[Flag]:
    for end in facts.follow_up.dropped if facts.loose_ends else ():
        did = {"question": "asked", "unknown": "had not checked", "source": "could not open"}[end.kind]
        message = f"Handoff {end.number} {did} {_quoted(end.text)}. This handoff does not resolve it or pass it on."
        yield Flag("dropped_question", message, {"text": end.text})


def _follow_up(document: Document, ends: Sequence[LooseEnd], settled: Sequence[str]) -> FollowUp:
    """`settled` holds what people have already answered or decided."""
    still_open = [end.text for end in loose_ends(document, 0)]
    performed = [item.claim for item in document.checks if item.result != "not_performed"]
    reported = [*performed, *document.completed, *(item.finding for item in document.observations)]
    carried, answered = (
        Statements([*still_open, document.summary]),
        Statements([*reported, *document.decisions, *settled]),
    )
    refs = {fold(item.ref) for item in document.sources}
    mentions = fold("\n".join([*still_open, *performed, *document.attempted, *(c.source for c in document.checks)]))
    dropped, answers = [], []
    for end in {(end.kind, fold(end.text)): end for end in ends}.values():
        if end.kind == "source":
            if fold(end.text) in refs or fold(end.text) in mentions[:100_000]:
                continue
        elif carried.find(end.text) is not None:
            continue
        elif answered.find(end.text) is not None:
            answers.append(end.text)
            continue
        dropped.append(end)
    return FollowUp(dropped, answers)


def missing_outputs(facts: Facts) -> Iterator[Flag]:
    if facts.expected is None:
        return
    for wanted in facts.expected.outputs:
        if not any(is_named(artifact.path, wanted) for artifact in facts.document.artifacts):
            message = (
                f"The contract of handoff {facts.expected.number} expected {_quoted(wanted)}. No artifact here matches."
            )
            yield Flag("missing_output", message, {"text": wanted})


def changed_goal(facts: Facts) -> Iterator[Flag]:
    goal, stated = facts.task_goal, facts.document.goal
    if goal and stated and not same(goal, stated):
        yield Flag("changed_goal", f"The task's goal is {_quoted(goal)}; this one says {_quoted(stated)}.")


def changed_acceptance(facts: Facts) -> Iterator[Flag]:
    document, acceptance = facts.document, facts.task_acceptance
    if acceptance and document.acceptance and document.acceptance != acceptance:
        lost, added = absent(acceptance, document.acceptance), absent(document.acceptance, acceptance)
        if lost and added and same(" ".join(lost), " ".join(added)):
            return
        changes = [f"{verb} {_some(texts)}" for verb, texts in (("leaves out", lost), ("adds", added)) if texts]
        if changes:
            yield Flag("changed_acceptance", f"It {', and '.join(changes)}. The task's own checks stay as they are.")


def absent(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    statements = Statements(others)
    return [text for text in texts if statements.find(text) is None]


def _some(texts: list[str]) -> str:
    return listed([*map(_quoted, texts[:3]), *([f"{len(texts) - 3} more"] if len(texts) > 3 else [])])


def unrecorded_decisions(facts: Facts) -> Iterator[Flag]:
    document, in_force = facts.document, facts.decisions_in_force
    if not document.decisions:
        return
    decided = Statements(text for texts in in_force.values() for text in texts)
    each = {ref: Statements(texts) for ref, texts in in_force.items()}
    for cited in map(citations.read, document.decisions):
        wordings = in_force.get(cited.ref or "")
        if cited.ref is None and decided.find(cited.words) is None:
            why = "No decision on record says so."
        elif cited.ref and cited.words and wordings and each[cited.ref].find(cited.words) is None:
            why = f"{cited.ref} says {_quoted(wordings[0])}."
        else:
            continue
        yield Flag(
            "unrecorded_decision", f"{document.sender} says {_quoted(cited.words)}. {why}", {"text": cited.words}
        )


def failed_checks(facts: Facts) -> Iterator[Flag]:
    document = facts.document
    if failed := [check.claim for check in document.checks if check.result == "failed"]:
        yield Flag("failed_check", f"{document.sender} reports that {_some(failed)} failed.")


def removed_secrets(facts: Facts) -> Iterator[Flag]:
    for found in dict.fromkeys(facts.removed_secrets):
        yield Flag(
            "secret_removed",
            f"{found.place} held {found.kind}. Handrail did not store it, but you should still replace it.",
        )
