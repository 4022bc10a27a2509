"""Labelled pairs of statements, each sent through the functions that raise flags."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from uuid import uuid4

from handoffs.compare.drift import Facts, LooseEnd, Previous
from handoffs.document import Document
from handoffs.flags import find_flags

PAIRS = Path(__file__).parent / "pairs"
LABELS = {
    "same": "rewordings",
    "changed": "changes",
    "unrelated": "replaced by another",
    "answered": "answered",
    "dropped": "dropped",
}


def constraint(before: str, after: str) -> Facts:
    return Facts(Document(constraints=[after]), constraints=[after], previous=Previous(uuid4(), 1, [before]))


def goal(before: str, after: str) -> Facts:
    return Facts(Document(goal=after), task_goal=before)


def question(before: str, after: str) -> Facts:
    return Facts(Document(completed=[after]), loose_ends=[LooseEnd("question", before, 1)])


def warned(file: Path, facts_of: Callable[[str, str], Facts]) -> dict[str, tuple[int, int]]:
    """For each label, return how many of its pairs get a warning, and how many there are."""
    pairs = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    totals, warnings = Counter(pair["label"] for pair in pairs), Counter[str]()
    for pair in pairs:
        flags = find_flags(facts_of(pair["before"], pair["after"]))
        warnings[pair["label"]] += any(flag.level == "warning" for flag in flags)
    return {label: (warnings[label], totals[label]) for label in LABELS if label in totals}


def figures(shared: Path) -> Iterator[tuple[str, str]]:
    kinds = {"constraints": constraint, "goals": goal, "questions": question}
    files = [(file, kinds[file.stem.partition("-")[0]]) for file in sorted(PAIRS.glob("*.jsonl"))]
    for file, facts_of in [(shared / "signal" / "pairs.jsonl", constraint), *files]:
        counts = warned(file, facts_of).items() if file.exists() else ()
        said = [f"{LABELS[label]} {some} of {total} ({some / total:.0%})" for label, (some, total) in counts]
        yield f"Warnings on {file.name}", "; ".join(said) or "not measured"
