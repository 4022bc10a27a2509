"""Counts the fields that handoffs lack and the constraints that they drop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from handoffs.checks.completeness import lacked
from handoffs.flags import FLAGS, omission_key, warnings_among
from handoffs.text import shorten
from handrail.insights.figures import Bar, Figure, Figures, bars
from handrail.insights.window import Row, Window

MOST_BARS = 6


@dataclass
class Omission:
    text: str
    figure: Figure
    task_ids: set[int] = field(default_factory=set)

    @property
    def tasks(self) -> int:
        return len(self.task_ids)


@dataclass
class Omissions:
    found: list[Omission]  # the most frequent first

    @property
    def bars(self) -> list[Bar]:
        return bars([(shorten(each.text, 140), each.figure) for each in self.found[:MOST_BARS]])


Named = tuple[str, str]  # a key that is the same wherever the same thing is left out, and its words in one handoff


def missing_in(window: Window, figures: Figures) -> Omissions:
    return _gather(window, figures, "Missing", _missing)


def dropped_in(window: Window, figures: Figures) -> Omissions:
    return _gather(window, figures, "Dropped", _dropped)


def _missing(row: Row) -> Iterator[Named]:
    for problem in row.problems:
        if name := lacked(problem):
            text = f"{name} (artifact)" if problem["code"] == "missing_artifact" else name
            yield text, text
    yield from _flagged(row, "missing")


def _dropped(row: Row) -> Iterator[Named]:
    return _flagged(row, "dropped")


def _flagged(row: Row, chart: str) -> Iterator[Named]:
    for flag in warnings_among(row.flags):
        omission = FLAGS[flag["code"]].omission
        if omission and omission.chart == chart and flag.get("text"):
            yield omission_key(flag), omission.wording.format(text=flag["text"])


def _gather(window: Window, figures: Figures, sort: str, read: Callable[[Row], Iterator[Named]]) -> Omissions:
    """The newest handoff gives the words, so they read `[erased]` only once that one has been pruned."""
    found: dict[str, Omission] = {}
    for row in window.remarked:
        for key, text in dict(read(row)).items():
            if key not in found:
                found[key] = Omission(text, figures.of(sort, key, title=f"{sort}: {shorten(text, 140)}"))
            found[key].figure.seqs.append(row.seq)
            found[key].task_ids.add(row.task_id)
    return Omissions(sorted(found.values(), key=lambda each: (-each.figure.count, each.text)))
