"""Reduce a text to marks: short hashes of its words and of what it names, which are cheap to store and compare."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from zlib import crc32

from handoffs.compare.progress.cues import without_counters
from handoffs.text import UNSPACED, lazy_pattern, overlap

LONGEST = 4000  # characters of a text that are read for its words
MOST = 48  # marks that are kept of one text
_STEM = 5  # characters that are kept of a word

# These differ each time that the same thing is said. Each repetition has a bound, so that a search takes linear time.
_TIME = lazy_pattern(
    r"""\d(?<![\d.]\d)(?: \d{3}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.]{0,16}(?:Z|[+-]\d\d:?\d\d)?
    | \d?:\d\d:\d\d[\d.]{0,10}
    | (?<=\b1)\d{9}(?:\d{3}|\.\d{1,9})?\b
    | (?:(?<=\b(?:at|of|um)\ \d)|(?<=\bsince\ \d)|(?<=\blas\ \d)|(?<=\bà\ \d))\d?:\d\d\b
    | (?<=\b\d)[\d.]{0,9}\ ?(?:ms|s|secs?|seconds?|mins?|minutes?)\b )""",
    re.X,
)
_HEX = r"(?=[a-f-]{0,40}\d)(?=[\d-]{0,40}[a-f])"
_REQUEST_ID = lazy_pattern(
    rf"""\b(?:req|request|trace|run|span|call|correlation|session|message|msg|nonce|ref)
    (?:[\ _-]?id[\ :=\#]{{1,3}}(?=[\w-]{{0,40}}\d)[\w-]+ | [\ _:=\#-]{{1,3}}{_HEX}[\da-f-]{{6,64}}\b)""",
    re.I | re.X,
)
_RANDOM_ID = lazy_pattern(rf"\b(?=[\da-f]{{8}}){_HEX}[\da-f]{{8,64}}(?:-[\da-f]{{4,12}}){{0,4}}\b", re.I)
_MAY_HAVE_ID = lazy_pattern(r"(?<![\da-z])[\da-f-]{6}|id[ :=#]")
_DIGIT = lazy_pattern(r"\d")
_WORD = lazy_pattern(rf"(?=([{UNSPACED}]{{2}}))|(?<![^\W{UNSPACED}])([^\W{UNSPACED}]+)")
_TOKEN = lazy_pattern(rf"[^\W{UNSPACED}]+(?:[./-][^\W{UNSPACED}]+)*")
# These two find the same in ASCII text, in less than half the time.
_ASCII_STEM = lazy_pattern(rf"(\w{{4,{_STEM}}})\w*", re.ASCII)
_ASCII_TOKEN = lazy_pattern(r"\w+(?:[./-]\w+)*", re.ASCII)
_IDENTIFIER = lazy_pattern(r"\d|_|\w\w[./]\w|[a-z][A-Z]")
_QUOTED = lazy_pattern(r'["“„«「`]([^"“”„«»「」`\n]{2,60})["”“»」`]')
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def mark(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')) & 0xFFFFF:05x}"


_mark_of_word = lru_cache(4096)(mark)


def marks(texts: Iterable[str]) -> str:
    """Join the first few distinct marks with spaces. They have one width, so `in` finds a mark in such a string."""
    distinct = islice(dict.fromkeys(texts), MOST)
    return " ".join([_mark_of_word(text) if len(text) <= _STEM else mark(text) for text in distinct])


def unseen(own: str, earlier: str) -> list[str]:
    return [each for each in own.split() if each not in earlier]


def likeness(first: str, second: str) -> float:
    return overlap(frozenset(first.split()), frozenset(second.split()))


def steady(text: str, *, keep_random_ids: bool = False) -> str:
    """Remove counters, times and the ids of requests."""
    start, rest = unicodedata.normalize("NFKC", text[:LONGEST]), text[LONGEST:]
    if _DIGIT.search(start):
        if _MAY_HAVE_ID.search(start.lower()):
            start = _REQUEST_ID.sub("", start)
            start = start if keep_random_ids else _RANDOM_ID.sub("", start)
        start = without_counters(_TIME.sub("", start))
    return start + rest


def stems(text: str) -> list[str]:
    """Return the beginnings of the words that are long enough to carry meaning, or pairs of unspaced characters."""
    if text.isascii():
        return _ASCII_STEM.findall(text[:LONGEST].lower())
    found = _WORD.findall(text[:LONGEST].casefold())
    return [pair or word[:_STEM] for pair, word in found if pair or len(word) > (3 if word < "\u1100" else 1)]


def identifiers(text: str) -> list[str]:
    """Return the numbers, ids, paths, names from code and quoted phrases."""
    text = text[:LONGEST]
    found = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    tokens = [token for token in found if not token.islower() or not token.isalpha()]
    return [each.casefold() for each in (*filter(_IDENTIFIER.search, tokens), *_QUOTED.findall(text))]


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if each.strip()]
