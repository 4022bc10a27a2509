"""What comparing costs: for one transfer, and as its lists grow."""

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from benchmarks.signal.statements import PAIRS
from decisions.task_state.constraints import new_among
from handoffs.compare.drift import Facts, Previous
from handoffs.compare.matching import _parsed
from handoffs.compare.meaning.alignment import aligned
from handoffs.compare.meaning.differences import between
from handoffs.compare.meaning.reading import read
from handoffs.document import Document
from handoffs.flags import find_flags


def figures(shared: Path) -> Iterator[tuple[str, str]]:
    lines = (PAIRS / "constraints-a.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = [(pair["before"], pair["after"]) for pair in map(json.loads, lines) if pair["label"] == "same"]
    for name, reworded in (("both repeated", 0), ("one reworded", 1), ("both reworded", 2)):
        lists = (pairs[at : at + 2] for at in range(0, len(pairs) - 1, 2))
        times = [
            _milliseconds([old for old, _ in two], [pair[at < reworded] for at, pair in enumerate(two)])
            for two in lists
        ]
        yield f"Comparing two constraints, {name}, median", f"{statistics.median(times):.2f} ms"
    for size in (50, 500, 5_000):
        numbered = [[f"Rule {n}: {text}" for text in pairs[n % len(pairs)]] for n in range(size)]
        taken = _milliseconds([old for old, _ in numbered], [new for _, new in numbered])
        yield f"Comparing {size:,} constraints, all reworded", f"{taken:,.0f} ms"


def _milliseconds(before: list[str], after: list[str]) -> float:
    """Time the flags and the search for new constraints, with none of these statements read before."""
    previous = Previous(uuid4(), 1, before)
    facts = Facts(Document(constraints=after), constraints=after, previous=previous, standing_constraints=before)
    for cached in (read, aligned, between, _parsed):
        cached.cache_clear()
    began = time.process_time()
    list(find_flags(facts))
    new_among([(text, None) for text in before], after)
    return (time.process_time() - began) * 1000
