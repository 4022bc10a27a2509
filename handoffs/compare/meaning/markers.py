"""The words that give a statement its logic, in each language: negations, limits, exceptions, order and modality.

Each line of a language's file in `words` is one or more markers, and then the phrases that stand for them.

- NOT denies a clause, and WITHOUT denies a part of it. INSTEAD begins a clause that is denied, as "rather than" does.
- MUST, SHOULD, MAY and HEDGE say how binding it is. VOID takes a statement back, and FOR_NOW limits it in time.
- REASON begins an explanation. A phrase under SKIP says nothing by itself.
- `=` gives a number, `@` a unit, and `%` a month or, from 13 on, a weekday. A word in lower case is what is implied.
"""

from functools import cache
from pathlib import Path

# These are matched a character at a time.
BY_CHARACTER = ("zh", "ja", "ko")
Phrases = dict[tuple[str, ...], tuple[str, ...]]


def lines_of(name: str) -> list[str]:
    """Read a list in `words`. An indented line continues the one before it."""
    text = (Path(__file__).parent / "words" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.replace("\n  ", " ").splitlines() if line and not line.startswith("#")]


@cache
def phrases(language: str) -> Phrases:
    found: Phrases = {}
    for name in (language, "everywhere"):
        for markers, _, listed in (line.partition(": ") for line in lines_of(name)):
            for phrase in listed.split(", "):
                found[tuple(phrase if name in BY_CHARACTER else phrase.casefold().split())] = tuple(markers.split())
    return found


@cache
def first_words(language: str) -> frozenset[str]:
    return frozenset(phrase[0] for phrase in phrases(language))
