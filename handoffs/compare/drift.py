"""The pure functions that find flags. Each takes the `Facts`, and has a row in the table in `handoffs.flags`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple
from uuid import UUID

from handoffs import citations
from handoffs.compare.clauses import sentences
from handoffs.compare.matching import Statements, same
from handoffs.compare.meaning import answers, claims, goals
from handoffs.compare.meaning.kinds import Difference
from handoffs.compare.meaning.pairing import Successors
from handoffs.contracts.paths import is_named
from handoffs.credentials import Found
from handoffs.document import Document, Kind
from handoffs.text import fold, listed, shorten

MOST_OF_A_KIND = 20
MOST_SHOWN = 2_000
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

    dropped: list[tuple[LooseEnd, str]]  # each with the statement that seems to answer or repeat it, if there is one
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
    lifted_constraints: Sequence[str] = ()
    loose_ends: Sequence[LooseEnd] = ()
    closed_findings: Sequence[str] = ()  # the questions and checks that have been settled since `previous`
    expected: Expected | None = None
    decisions_in_force: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the wordings of each, by ref

    @cached_property
    def follow_up(self) -> FollowUp:
        decided = (text for texts in self.decisions_in_force.values() for text in texts)
        return _follow_up(self.document, self.loose_ends, [*self.closed_findings, *decided])


def quoted(text: str) -> str:
    return f"“{shorten(text, 300)}”"


def difference_details(now: str, found: Sequence[Difference]) -> dict[str, Any]:
    """Return a flag's details for a statement that was restated: the new words, and what differs."""
    return {"now": now[:MOST_SHOWN], "changes": [asdict(difference) for difference in found]}


def loose_ends(document: Document, number: int) -> Iterator[LooseEnd]:
    yield from (LooseEnd("question", item.question, number) for item in document.open_questions)
    yield from (LooseEnd("unknown", item.claim, number) for item in document.checks if item.result == "not_performed")
    yield from (LooseEnd("source", item.ref, number) for item in document.sources if item.is_unreachable)


def may_have_loose_ends(stored: Mapping[str, Any]) -> bool:
    """A quick look at a stored document, since building a `Document` is slow and most leave nothing open."""
    is_settled = all(check.get("result") in ("passed", "failed") for check in stored.get("checks", ()))
    is_reachable = all(source.get("access") in ("ok", "unchecked") for source in stored.get("sources", ()))
    return not (is_settled and is_reachable) or "open_questions" in stored


def dropped_questions(facts: Facts) -> Iterator[Flag]:
    for end, statement in facts.follow_up.dropped if facts.loose_ends else ():
        did = {"question": "asked", "unknown": "had not checked", "source": "could not open"}[end.kind]
        now = f"says {quoted(statement)}" if statement else "does not resolve it or pass it on"
        message = f"Handoff {end.number} {did} {quoted(end.text)}. This handoff {now}."
        yield Flag("dropped_question", message, {"text": end.text}, "info" if statement else "warning")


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
    reworded = Successors(still_open)
    reports = Successors([*reported, *document.decisions, *settled, *sentences(document.summary[:MOST_SHOWN])])
    dropped, closed = [], []
    for end in {(end.kind, fold(end.text)): end for end in ends}.values():
        if end.kind == "source":
            if fold(end.text) not in refs and fold(end.text) not in mentions[:100_000]:
                dropped.append((end, ""))
        elif carried.find(end.text) is not None:
            continue
        elif answered.find(end.text) is not None:
            closed.append(end.text)
        elif (again := reworded.of(end.text)) and not again.differences:
            dropped.append((end, again.text))
        else:
            answer = next((text for text in reports.closest(end.text) if answers.is_likely_answer(end.text, text)), "")
            dropped.append((end, answer))
            # On a guess the question stays in briefings, since the next agent can see the answer beside it.
            if end.kind == "question" and answer in reported and answers.is_certain_answer(end.text, answer):
                closed.append(end.text)
    return FollowUp(dropped, closed)


def missing_outputs(facts: Facts) -> Iterator[Flag]:
    if facts.expected is None:
        return
    for wanted in facts.expected.outputs:
        if not any(is_named(artifact.path, wanted) for artifact in facts.document.artifacts):
            message = (
                f"The contract of handoff {facts.expected.number} expected {quoted(wanted)}. No artifact here matches."
            )
            yield Flag("missing_output", message, {"text": wanted})


def changed_goal(facts: Facts) -> Iterator[Flag]:
    goal, stated = facts.task_goal, facts.document.goal
    if goal and stated and not same(goal, stated):
        found = goals.changes(goal, stated, is_part=facts.document.kind in (Kind.DELEGATION, Kind.RETURN))
        message = f"The task's goal is {quoted(goal)}; this one says {quoted(stated)}."
        details = {"text": goal, **difference_details(stated, found)}
        yield Flag("changed_goal", message, details, "warning" if found else "info")


def changed_acceptance(facts: Facts) -> Iterator[Flag]:
    document, acceptance = facts.document, facts.task_acceptance
    if acceptance and document.acceptance and document.acceptance != acceptance:
        lost, added = absent(acceptance, document.acceptance), absent(document.acceptance, acceptance)
        if lost and added and same(" ".join(lost), " ".join(added)):
            return
        changes = [f"{verb} {_some(texts)}" for verb, texts in (("leaves out", lost), ("adds", added)) if texts]
        if changes:
            message = f"It {', and '.join(changes)}. The task's own checks stay as they are."
            yield Flag("changed_acceptance", message, level="info" if _are_reworded(lost, added) else "warning")


def _are_reworded(old: list[str], new: list[str]) -> bool:
    successors, used = Successors(new), set[str]()
    for text in old:
        if (found := successors.of(text)) is None or found.differences:
            return False
        used.update(found.texts)
    return used >= set(new)


def absent(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    statements = Statements(others)
    return [text for text in texts if statements.find(text) is None]


def _some(texts: list[str]) -> str:
    return listed([*map(quoted, texts[:3]), *([f"{len(texts) - 3} more"] if len(texts) > 3 else [])])


def unrecorded_decisions(facts: Facts) -> Iterator[Flag]:
    document, in_force = facts.document, facts.decisions_in_force
    if not document.decisions:
        return
    decided = Statements(text for texts in in_force.values() for text in texts)
    on_record = Successors(text for texts in in_force.values() for text in texts)
    each = {ref: Statements(texts) for ref, texts in in_force.items()}
    for cited in map(citations.read, document.decisions):
        wordings = in_force.get(cited.ref or "")
        if cited.ref is None and decided.find(cited.words) is None:
            why, like = "No decision on record says so.", on_record.of(cited.words)
            matters = bool(like.differences) if like else claims.needs_a_person(cited.words)
        elif cited.ref and cited.words and wordings and each[cited.ref].find(cited.words) is None:
            why, like = f"{cited.ref} says {quoted(wordings[0])}.", Successors([cited.words]).of(wordings[0])
            matters = like is None or bool(like.differences)
        else:
            continue
        if like and cited.ref is None:
            why = f"The nearest decision on record is {quoted(like.text)}."
        message = f"{document.sender} says {quoted(cited.words)}. {why}"
        yield Flag("unrecorded_decision", message, {"text": cited.words}, "warning" if matters else "info")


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
