"""Compares a receiver's readback with the handoff that it was sent."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Any

from handoffs.compare.matching import holds, resemblance
from handoffs.contracts.values import in_words
from handoffs.document import Source
from handoffs.obligations import Probe
from handoffs.parsing.dates import read_date
from handoffs.parsing.scalars import fold_key
from handoffs.text import words

CLOSE_ENOUGH = 0.5
_MOST_WEIGHED = 24  # constraints compared in full; that is slow, and holds the project's lock


@dataclass(frozen=True)
class Reading:
    """What the receiver says that it understood."""

    agent: str = ""
    goal: str = ""
    constraint: str = ""
    first_action: str = ""
    sources: list[Source] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)  # by the field's name, or by the probe's question


@dataclass(frozen=True)
class Result:
    item: str
    method: str  # "probe", "source", or "hint" for a comparison of words
    sent: str
    said: str
    matches: bool
    question: str = ""


def compare(
    reading: Reading, *, goal: str, constraints: Sequence[str], action: str, probes: Mapping[str, Probe]
) -> list[Result]:
    restated = [("goal", [goal], reading.goal), ("constraint", constraints, reading.constraint)]
    restated.append(("first_action", [action], reading.first_action))
    results = [_hint(item, sent, said) for item, sent, said in restated if any(sent)]
    results += _probes(reading, probes)
    return results + [Result("source", "source", s.ref, s.access, not s.is_unreachable) for s in reading.sources]


def agrees(results: Sequence[Result]) -> bool:
    """Return whether the readback matches. Word comparisons are only hints, so they count only if there is no probe."""
    has_probes = any(result.method == "probe" for result in results)
    return all(result.matches for result in results if result.method != "hint" or not has_probes)


def _hint(item: str, candidates: Sequence[str], said: str) -> Result:
    start = said[:2000]
    candidates = list(dict.fromkeys(candidates))
    if len(candidates) > _MOST_WEIGHED:
        own = frozenset(words(start))
        candidates = nlargest(_MOST_WEIGHED, candidates, key=lambda text: len(own.intersection(words(text[:2000]))))
    score, sent = max((_closeness(start, text[:2000]), text) for text in candidates)
    return Result(item, "hint", sent, said, score >= CLOSE_ENOUGH)


def _closeness(said: str, sent: str) -> float:
    # One step of a longer instruction, or the value of a `name: value`, is a fair restatement.
    parts = [sent, *re.split(r"[;:]\s+|\.\s+", sent)[:10]]
    return max(resemblance(said, part) for part in parts if part.strip()) if said and sent.strip() else 0.0


def _probes(reading: Reading, probes: Mapping[str, Probe]) -> Iterator[Result]:
    answers = {fold_key(name): text for name, text in reading.answers.items()}
    for name, probe in probes.items():
        said = answers.get(fold_key(name)) or answers.get(fold_key(probe.question), "")
        yield Result(name, "probe", in_words(probe.value), said, _states(said, probe.value), probe.question)


def _states(answer: str, value: Any) -> bool:
    if isinstance(value, list):
        return all(_states(answer, item) for item in value)
    if isinstance(value, bool):
        return bool(re.match(r"\W*(yes|true)\b" if value else r"\W*(no|false)\b", answer, re.IGNORECASE))
    with suppress(ValueError):
        return read_date(answer.rstrip(".")) == read_date(in_words(value))
    return holds(answer, in_words(value))
