"""Snippets: the words around a match, taken from the current record and not from the index."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from handrail.search.words import Query, plain

Snippet = list[tuple[str, bool]]  # pieces of text, and whether each is a match
MOST_SNIPPETS = 2
_BEFORE, _LENGTH = 60, 200
_PIECE, _OVERLAP = 1500, 400


def snippets_of(texts: Iterable[str], query: Query) -> list[Snippet] | None:
    """Return snippets, or None unless every word is in the texts. A lagging index thus never reveals erased content."""
    wanted, found = list(query.patterns), list[Snippet]()
    for piece, is_start, is_end in _pieces(texts):
        folded = plain(piece)
        if matches := [match for pattern in wanted if (match := pattern.search(folded))]:
            wanted = [pattern for pattern in wanted if all(match.re is not pattern for match in matches)]
            if len(found) < MOST_SNIPPETS:
                found.append(_around(piece, min(match.start() for match in matches), query, is_start, is_end))
            if not wanted:
                return found
    return None


def _pieces(texts: Iterable[str]) -> Iterator[tuple[str, bool, bool]]:
    """Yield overlapping pieces, so that no match is split, each with whether it starts and whether it ends its text."""
    for text in texts:
        for start in range(0, max(1, len(text) - _OVERLAP), _PIECE):
            end = start + _PIECE + _OVERLAP
            yield text[start:end], start == 0, end >= len(text)


def _around(text: str, first: int, query: Query, is_start: bool, is_end: bool) -> Snippet:
    places = [0, *accumulate(len(plain(letter)) for letter in text)]

    def place_of(match: re.Match[str]) -> tuple[int, int]:
        last = bisect_left(places, match.end())
        return bisect_right(places, match.start()) - 1, bisect_right(places, places[last]) - 1

    centre = bisect_right(places, first) - 1
    start = 0 if len(text) <= _LENGTH else max(0, centre - _BEFORE)
    if start and (space := text.find(" ", start, centre)) >= 0:
        start = space + 1
    end = min(len(text), start + _LENGTH)
    if end < len(text) and (space := text.rfind(" ", end - 30, end)) >= 0:
        end = space
    folded, at = plain(text), start
    snippet: Snippet = [("… ", False)] if start or not is_start else []
    for begin, stop in sorted(place_of(match) for pattern in query.patterns for match in pattern.finditer(folded)):
        begin, stop = max(begin, at), min(stop, end)
        if begin < stop:
            snippet += [(text[at:begin], False), (text[begin:stop], True)]
            at = stop
    snippet.append((text[at:end] + (" …" if end < len(text) or not is_end else ""), False))
    return [piece for piece in snippet if piece[0]]
