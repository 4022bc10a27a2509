"""What differs between two handoffs, for a person to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from handoffs.compare.drift import absent
from handoffs.compare.matching import MOST_READ, weight
from handoffs.contracts.values import in_words
from handoffs.document import Document

_RESULTS = {"passed": "passed check", "failed": "failed check", "not_performed": "unchecked item"}


@dataclass(frozen=True)
class Change:
    sign: str
    what: str
    texts: list[str]


def between(before: Document, after: Document) -> list[Change]:
    old, new = _lists(before), _lists(after)
    changes, read = [], 0
    for what in old:
        if old[what] != new[what]:
            read += sum(map(weight, old[what] + new[what]))
            missing = absent if read <= 2 * MOST_READ else _not_verbatim
            changes += [
                Change("−", what, missing(old[what], new[what])),
                Change("+", what, missing(new[what], old[what])),
            ]
    return [change for change in changes if change.texts]


def _not_verbatim(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    known = set(others)
    return [text for text in texts if text not in known]


def _lists(document: Document) -> dict[str, list[str]]:
    checks = {what: [c.claim for c in document.checks if c.result == result] for result, what in _RESULTS.items()}
    return {
        "constraint": document.constraints,
        "field": [f"{name}: {in_words(value)}" for name, value in document.fields.items()],
        "stated decision": document.decisions,
        **checks,
        "open question": [item.question for item in document.open_questions],
        "source": [f"{item.ref}, version {item.version}" if item.version else item.ref for item in document.sources],
        "artifact": [item.path for item in document.artifacts],
        "completed step": document.completed,
        "observation": [item.finding for item in document.observations],
    }
