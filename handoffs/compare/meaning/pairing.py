"""Pairs a statement with its successor in a later list. The time of one lookup does not grow with the list."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from handoffs.compare.meaning import differences
from handoffs.compare.meaning.alignment import Alignment, aligned
from handoffs.compare.meaning.kinds import Difference
from handoffs.compare.meaning.reading import LONGEST

# Comparing runs under the project's write lock. Beyond this many lookups in one list, no successor is found.
MOST_LOOKUPS = 100
_CANDIDATES = 3
_LONGEST_POSTING = 32
_MOST_INDEXED = 1_000


@dataclass(frozen=True)
class Successor:
    texts: tuple[str, ...]  # two of them if the statement was split
    differences: list[Difference]  # none for a rewording
    pair: Alignment

    @property
    def text(self) -> str:
        return "; ".join(self.texts)


class Successors:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [text for text in dict.fromkeys(texts) if len(text) <= LONGEST][:_MOST_INDEXED]
        self._lookups = 0

    def of(self, old: str, *, least_overlap: float = 0) -> Successor | None:
        """Return a rewording of the statement or else a changed version of it, if the list has one."""
        found = []
        for text in self.closest(old):
            if least_overlap and len({*_runs(old)}.intersection(_runs(text))) < least_overlap * len(_runs(old)):
                break
            found.append(_successor(old, text))
            if not found[-1].differences and found[-1].pair.old.coverage:
                return found[-1]
        related = sorted((each for each in found if each.pair.old.coverage), key=lambda each: -each.pair.old.coverage)
        if len(related) > 1:
            both = _successor(old, *sorted((related[0].text, related[1].text), key=self._texts.index))
            if not both.differences and not both.pair.old.own_words:
                return both
        return next((each for each in related if _is_a_version(each.pair)), None)

    def closest(self, text: str) -> list[str]:
        """Return the few statements that share the most runs of four characters with the text."""
        self._lookups += 1
        if len(text) > LONGEST or self._lookups > MOST_LOOKUPS:
            return []
        if len(self._texts) < 2:
            return self._texts
        # In a short list, a statement that shares no run is a candidate too.
        shared = Counter(dict.fromkeys(range(len(self._texts)) if len(self._texts) <= _CANDIDATES else (), 0))
        for run in _runs(text):
            posting = self._postings.get(run, [])
            for index in posting[:_LONGEST_POSTING]:
                shared[index] += 1 + _LONGEST_POSTING // len(posting)  # A rare run says more than a common one.
        return [self._texts[index] for index, _ in shared.most_common(_CANDIDATES)]

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for index, text in enumerate(self._texts):
            for run in _runs(text):
                postings[run].append(index)
        return postings


@lru_cache(maxsize=256)
def _runs(text: str) -> list[str]:
    """A character of a script without spaces says about as much as two letters, so those come in pairs."""
    line = f" {' '.join(text.casefold().split())} "
    return list(dict.fromkeys(line[at : at + (2 if line[at] >= "\u3040" else 4)] for at in range(len(line) - 2)))


def _successor(old: str, *texts: str) -> Successor:
    new = "; ".join(texts)
    return Successor(texts, differences.between(old, new), aligned(old, new))


def _is_a_version(pair: Alignment) -> bool:
    shared = pair.old.coverage, pair.new.coverage
    return (min(shared) >= 1 / 3 and max(shared) >= 1 / 2) or pair.same_shape > 0.6
