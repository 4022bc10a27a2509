"""Each number on the page is a `Figure` that holds the handoffs it counts, so a number and its list always agree."""

from dataclasses import dataclass, field
from functools import cached_property

from handoffs.digests import digest


@dataclass
class Figure:
    subject: tuple[str, ...]
    title: str  # the heading of its list of handoffs
    seqs: list[int] = field(default_factory=list)  # of its handoffs, in any order

    @cached_property
    def key(self) -> str:
        """An id for use in URLs. It is a digest, so that agents' text stays out of them."""
        return digest(list(self.subject))[:16]

    @property
    def count(self) -> int:
        return len(self.seqs)


class Figures:
    def __init__(self) -> None:
        self._all: dict[tuple[str, ...], Figure] = {}

    def of(self, *subject: str, title: str) -> Figure:
        if subject not in self._all:
            self._all[subject] = Figure(subject, title)
        return self._all[subject]

    def find(self, key: str) -> Figure | None:
        return next((figure for figure in self._all.values() if figure.key == key), None)


@dataclass(frozen=True)
class Bar:
    label: str
    figure: Figure
    width: str  # an SVG length


def bars(labelled: list[tuple[str, Figure]]) -> list[Bar]:
    most = max((figure.count for _, figure in labelled), default=0) or 1
    return [
        Bar(label, figure, f"{max(100 * figure.count / most, 1 if figure.count else 0):.1f}%")
        for label, figure in labelled
    ]
