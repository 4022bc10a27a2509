"""Counts the fields that handoffs lack and the constraints that they drop."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from handoffs.flags import FLAGS, warnings_among
from handoffs.text import shorten
from handrail.insights.figures import Bar, Figure, Figures, bars
from handrail.insights.window import Row, Window

MOST_BARS = 6
_MISSING = ("missing_field", "missing_evidence", "missing_content")


@dataclass
class Omission:
    text: str
    figure: Figure

    @property
    def tasks(self) -> int:
        return len({row.task_id for row in self.figure.rows})


@dataclass
class Omissions:
    found: list[Omission]  # the most frequent first

    @property
    def bars(self) -> list[Bar]:
        return bars([(shorten(each.text, 140), each.figure) for each in self.found[:MOST_BARS]])


def missing_in(window: Window, figures: Figures) -> Omissions:
    return _gather(window, figures, "Missing", _missing, str)


def dropped_in(window: Window, figures: Figures) -> Omissions:
    return _gather(window, figures, "Dropped", _dropped, _without_case_or_full_stop)


def _missing(row: Row) -> Iterator[str]:
    for problem in row.problems:
        if problem["code"] in _MISSING:
            yield problem.get("field", "")
        elif problem["code"] == "missing_artifact" and (named := re.search("`(.+)` is", problem.get("message", ""))):
            yield f"{named[1]} (artifact)"
    yield from _flagged(row, "missing")


def _dropped(row: Row) -> Iterator[str]:
    return _flagged(row, "dropped")


def _flagged(row: Row, chart: str) -> Iterator[str]:
    for flag in warnings_among(row.flags):
        omission = FLAGS[flag["code"]].omission
        if omission and omission.chart == chart and flag.get("text"):
            yield omission.wording.format(text=flag["text"])


def _without_case_or_full_stop(text: str) -> str:
    # Other punctuation stays: "< 5" is not "> 5".
    return " ".join(text.casefold().split()).rstrip(".")


def _gather(
    window: Window, figures: Figures, sort: str, read: Callable[[Row], Iterator[str]], same: Callable[[str], str]
) -> Omissions:
    found: dict[str, Omission] = {}
    for row in (row for row in window.rows if row.problems or row.flags):
        for key, text in {same(text): text for text in read(row) if text}.items():
            if key not in found:
                found[key] = Omission(text, figures.of(sort, key, title=f"{sort}: {shorten(text, 140)}"))
            found[key].figure.rows.append(row)
    return Omissions(sorted(found.values(), key=lambda each: (-each.figure.count, each.text)))
