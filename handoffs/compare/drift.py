"""Flags that compare a handoff with earlier ones. None of these flags holds a handoff back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from handoffs import citations
from handoffs.compare.matching import Statements, same
from handoffs.contracts.paths import is_named
from handoffs.contracts.values import Values, in_words
from handoffs.credentials import Found
from handoffs.document import Document
from handoffs.parsing.scalars import squash
from handoffs.text import fold, listed, shorten

MOST_OF_A_KIND = 20
# The code of every flag. The first three are raised on intake, not here, and can hold a handoff back.
CODES = (
    *("loop", "phase_not_signed_off", "not_owner", "dropped_constraint", "dropped_question", "missing_output"),
    *("changed_goal", "changed_acceptance", "unrecorded_decision", "failed_check", "secret_removed"),
)


@dataclass(frozen=True)
class Flag:
    code: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)


def bounded(flags: Iterable[Flag]) -> Iterator[Flag]:
    """Yield the first few flags of one kind, and then one flag that counts the rest."""
    flags = iter(flags)
    yield from islice(flags, MOST_OF_A_KIND)
    if rest := list(flags):
        yield Flag(rest[0].code, f"And {len(rest):,} more like these.")


def _quoted(text: str) -> str:
    return f"“{shorten(text, 300)}”"


def dropped_constraints(document: Document, own: Sequence[str], before: Sequence[str], number: int) -> Iterator[Flag]:
    """Flag each earlier constraint that this handoff lacks.

    A field with the same name and value keeps `name: value`.
    """
    spellings = [text.partition(":")[0] for text in before if ":" in text]
    # Keep one spelling of each name, or a long value would be formatted once for every spelling.
    values, names = Values(document), {squash(name): name for name in spellings}.values()
    kept = [*own, *(f"{name}: {in_words(value)}" for name in names if (value := values.get(name)) is not None)]
    statements, earlier = Statements(kept), Statements(before)
    for index, text in enumerate(text for text in before if statements.find(text) is None):
        near = statements.nearest(text) if index < MOST_OF_A_KIND else None
        is_new = near is not None and earlier.find(kept[near]) is None
        now = f"says {_quoted(kept[near])}" if near is not None and is_new else "does not"
        yield Flag("dropped_constraint", f"Handoff {number} said {_quoted(text)}; this one {now}.", {"text": text})


@dataclass(frozen=True)
class LooseEnd:
    """Something that an earlier handoff left open."""

    kind: str  # question, unknown or source
    text: str
    number: int


def loose_ends(document: Document, number: int) -> Iterator[LooseEnd]:
    yield from (LooseEnd("question", item.question, number) for item in document.open_questions)
    yield from (LooseEnd("unknown", item.claim, number) for item in document.checks if item.result == "not_performed")
    yield from (LooseEnd("source", item.ref, number) for item in document.sources if item.is_unreachable)


def follow_up(document: Document, ends: Sequence[LooseEnd], settled: Sequence[str]) -> tuple[list[Flag], list[str]]:
    """Return flags for the loose ends that this handoff drops, and the texts of those that it answers.

    `settled` holds the texts that are already answered or decided.
    """
    still_open = [end.text for end in loose_ends(document, 0)]
    performed = [item.claim for item in document.checks if item.result != "not_performed"]
    reported = [*performed, *document.completed, *(item.finding for item in document.observations)]
    carried, answered = (
        Statements([*still_open, document.summary]),
        Statements([*reported, *document.decisions, *settled]),
    )
    refs = {fold(item.ref) for item in document.sources}
    mentions = fold("\n".join([*still_open, *performed, *document.attempted, *(c.source for c in document.checks)]))
    flags, answers = [], []
    for end in {(end.kind, fold(end.text)): end for end in ends}.values():
        if end.kind == "source":
            if fold(end.text) in refs or fold(end.text) in mentions[:100_000]:
                continue
        elif carried.find(end.text) is not None:
            continue
        elif answered.find(end.text) is not None:
            answers.append(end.text)
            continue
        did = {"question": "asked", "unknown": "had not checked", "source": "could not open"}[end.kind]
        message = f"Handoff {end.number} {did} {_quoted(end.text)}. This one neither settles nor repeats that."
        flags.append(Flag("dropped_question", message, {"text": end.text}))
    return flags, answers


def missing_outputs(document: Document, expected: Sequence[str], number: int) -> Iterator[Flag]:
    for wanted in expected:
        if not any(is_named(artifact.path, wanted) for artifact in document.artifacts):
            message = f"The contract of handoff {number} expected {_quoted(wanted)}. No artifact here matches."
            yield Flag("missing_output", message, {"text": wanted})


def changed_brief(document: Document, *, goal: str, acceptance: Sequence[str]) -> Iterator[Flag]:
    if goal and document.goal and not same(goal, document.goal):
        yield Flag("changed_goal", f"The task's goal is {_quoted(goal)}; this one says {_quoted(document.goal)}.")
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


def unrecorded_decisions(document: Document, in_force: Mapping[str, Sequence[str]]) -> Iterator[Flag]:
    """Flag stated decisions that are not on record. `in_force` maps each applicable decision's ref to its wordings."""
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


def failed_checks(document: Document) -> Iterator[Flag]:
    if failed := [check.claim for check in document.checks if check.result == "failed"]:
        yield Flag("failed_check", f"{document.sender} reports that {_some(failed)} failed.")


def removed_secrets(removed: Sequence[Found]) -> Iterator[Flag]:
    for found in dict.fromkeys(removed):
        yield Flag("secret_removed", f"{found.place} held {found.kind}. It was not stored; replace it all the same.")
