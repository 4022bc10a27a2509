"""Finds the fields that the name of a section, a label or a key stands for."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from handoffs.parsing.vocabulary.cues import CUES, EXPLAINS, FILLER, FORBIDS, NOT_IN_FORCE, PREPOSITION, TASKS
from handoffs.parsing.vocabulary.phrases import FILLERS, HEADINGS
from handoffs.parsing.vocabulary.statements import NEGATED, starts_with_a_verb
from handoffs.parsing.vocabulary.terms import CJK, simple
from handoffs.text import lazy_pattern

_MAX_WORDS = 9
_MAX_CHARACTERS = 24  # in the scripts that have no spaces
_EITHER = lazy_pattern(
    r"[/&+,、·・|，／]| (?:and|or|y|und|et|и|및) |[与與和及]|と(?=[\u30a1-\u30ff\u3400-\u9fff])|[과와] ", re.I
)
_CJK = lazy_pattern(f"[{CJK}]")
_MAY_BE_NEGATED = ("planned", "attempted", "open_questions", "not_performed")


class Match(IntEnum):
    """How surely a name stands for its field."""

    PLACED = 1  # a word such as "rules" is in the right place, among unknown words
    PHRASE = 2  # it has a phrase such as "next steps", which hardly means anything else
    WHOLE = 3  # every word of it is known


class Named(NamedTuple):
    field: str
    match: Match
    is_weak: bool = False


def _unspaced(words: str) -> str:
    return words.replace(" ", "")


_FILLERS = frozenset(FILLERS.split())


def stem_of(words: str) -> str:
    """Return a key that is the same for two spellings of one heading."""
    stems = (word if word in _FILLERS else word.removesuffix("s") for word in words.replace("in this ", "").split())
    return "".join(stem for stem in stems if stem not in _FILLERS)


_PHRASES = {simple(phrase): field for field, phrases in HEADINGS.items() for phrase in phrases.split(",")}
_EXACT = {_unspaced(words): field for words, field in _PHRASES.items()}
# Without their filler words these are everyday words ("Open", "What", "Action"), so they must match exactly.
_ONLY_EXACT = {"", "open", "what", "action", "where", "outstanding", "unknown", "state", "task", "phase", "message"}
_STEMS = {key: field for words, field in _PHRASES.items() if (key := stem_of(words)) not in _ONLY_EXACT}


@lru_cache(maxsize=4096)
def fields_named(name: str) -> tuple[Named, ...]:
    """Return the fields that a name stands for, the likeliest first. "Status and next steps" has two."""
    if whole := _listed(simple(name)):
        return (whole,)
    if starts_with_a_verb(name):
        return ()
    parts = [words for part in _EITHER.split(name, maxsplit=5) if (words := simple(part))]
    found = [_listed(words) or _by_cues(words) for words in parts]
    # An unknown part may be what the heading is about, as in "Architecture and rules".
    most = Match.WHOLE if all(found) else Match.PHRASE
    known = [named._replace(match=min(named.match, most)) for named in found if named and named.field != "group"]
    if not all(found):
        known = [named for named in known if named.field not in ("completed", "passed", "checks", "phase", "reason")]
    return tuple({named.field: named for named in sorted(known, key=lambda named: named.is_weak)}.values())


def _listed(words: str) -> Named | None:
    words = re.sub(r" for (?:the )?next (?:agent|session)$", "", words)
    field = _EXACT.get(_unspaced(words)) or _STEMS.get(stem_of(words))
    if not field and re.fullmatch(r"was ist (?!(?:offen|erledigt|fertig|neu|passiert|kaputt|nicht)$)\w+", words):
        field = "goal"
    return Named(field, Match.WHOLE, is_weak=stem_of(words) == "pending") if field else None


def _is_long(words: str, *, most: int = _MAX_WORDS) -> bool:
    return len(words.split()) > most or len(_CJK.findall(words)) > _MAX_CHARACTERS


def _by_cues(words: str) -> Named | None:
    if _is_long(words):
        return None
    if EXPLAINS.match(words) and not words.startswith("wie geht"):
        return None
    head = _head(words)
    for cue in CUES:
        phrase = cue.anywhere.search(words)
        if not (found := phrase or cue.placed.search(head)):
            continue
        if not cue.field or (cue.field not in _MAY_BE_NEGATED and not phrase and NEGATED.search(words)):
            return None
        rest = FILLER.removed_from(words.replace(found[0], " ", 1))
        if NOT_IN_FORCE.search(rest):
            return None
        is_whole = not TASKS.removed_from(rest)
        return Named(cue.field, Match.WHOLE if is_whole else Match.PHRASE if phrase else Match.PLACED, cue.is_weak)
    return None


@cache
def _edges() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(f"(?:(?:{FILLER.source}) ?)+(?=.)"), re.compile(f"(?<=.) ?(?:{FILLER.source})$")


def _head(words: str) -> str:
    """Return the words up to the first preposition, without the fillers around them."""
    leading, trailing = _edges()
    words = words[found.end() :].strip() if (found := leading.match(words)) else words
    first, _, rest = words.partition(" ")
    if preposition := PREPOSITION.search(rest):
        words = f"{first} {rest[: preposition.start()]}".strip()
    for _ in range(4):
        words = trailing.sub("", words)
    return words


def forbids(name: str) -> bool:
    """Return whether a name, such as "Never" or "Files not to touch", negates the items under it."""
    words = simple(name)
    if not FORBIDS.search(words) or _is_long(words, most=_MAX_WORDS + 3):
        return False
    # In "Bugs and anti-patterns", the negation does not cover every item.
    first = simple(_EITHER.split(name, maxsplit=1)[0])
    if first and not FORBIDS.search(first) and FORBIDS.match(words[len(first) :].strip().removeprefix("and ")):
        return False
    is_reminder = re.search(r"forget|miss\b|worry|olvid|oubli|忘|\bdo s\b|\bdos\b|^do and", words)
    return not (is_reminder or starts_with_a_verb(name) or EXPLAINS.match(words) or _is_of_the_past(words))


def _is_of_the_past(words: str) -> bool:
    return bool(re.search(r"\bnever (?:\w+ed|ran|run)\b|\b(?:lifted|old|obsolete|outdated)\b", words))


def explains(title: str) -> bool:
    return bool(EXPLAINS.search(simple(title)))


def is_not_in_force(title: str) -> bool:
    return bool(NOT_IN_FORCE.search(simple(title)))


def only_lists(title: str) -> bool:
    """Return whether a title, such as "Tasks", says no more than that a list follows."""
    return TASKS.is_all_of(FILLER.removed_from(simple(title)))
