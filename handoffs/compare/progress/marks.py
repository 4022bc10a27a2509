"""Reduce a text to marks: short hashes of its words and of what it names, which are cheap to store and compare."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from zlib import crc32

from handoffs.compare.progress.cues import ATTEMPT, ROUND
from handoffs.text import UNSPACED, overlap

LONGEST = 4000  # characters of a text that are read for its words
MOST = 48  # marks that are kept of one text

# These differ each time that the same thing is said.
_INCIDENTAL = re.compile(
    r"""\d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?
    | \b\d\d?:\d\d:\d\d[\d.]* | \b1\d{9}(?:\d{3}|\.\d+)?\b
    | \b(?:at|of|since|um|à|las)\ \d\d?:\d\d\b
    | \b\d[\d.]*\ ?(?:ms|s|secs?|seconds?|mins?|minutes?)\b
    | \b(?:req|request|trace|run|span|call|correlation|session|message|msg|nonce|ref)
      (?:[\ _-]?id[\ :=\#]{1,3}[\w-]*\d[\w-]* | [\ _:=\#-]{1,3}(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f-]{6,}\b)""",
    re.I | re.X,
)
_RANDOM_ID = re.compile(r"\b(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f]{8,}(?:-[\da-f]{4,})*\b", re.I)
_DIGIT = re.compile(r"\d")
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|(?<![^\W{UNSPACED}])([^\W{UNSPACED}]+)")
_TOKEN = re.compile(rf"[^\W{UNSPACED}]+(?:[./-][^\W{UNSPACED}]+)*")
_IDENTIFIER = re.compile(r"\d|_|\w\w[./]\w|[a-z][A-Z]")
_QUOTED = re.compile(r'["“„«「`]([^"“”„«»「」`\n]{2,60})["”“»」`]')
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def mark(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')) & 0xFFFFF:05x}"


def marks(texts: Iterable[str]) -> str:
    """Join the first few distinct marks with spaces. They have one width, so `in` finds a mark in such a string."""
    return " ".join(map(mark, islice(dict.fromkeys(texts), MOST)))


def unseen(own: str, earlier: str) -> list[str]:
    return [each for each in own.split() if each not in earlier]


def likeness(first: str, second: str) -> float:
    return overlap(frozenset(first.split()), frozenset(second.split()))


def steady(text: str, *, keep_random_ids: bool = False) -> str:
    """Remove counters, times and the ids of requests."""
    start, rest = unicodedata.normalize("NFKC", text[:LONGEST]), text[LONGEST:]
    if _DIGIT.search(start):
        for pattern in (_INCIDENTAL, ATTEMPT, ROUND, *([] if keep_random_ids else [_RANDOM_ID])):
            start = pattern.sub("", start)
    return start + rest


def stems(text: str) -> list[str]:
    """Return the beginnings of the words that are long enough to carry meaning, or pairs of unspaced characters."""
    found = _WORD.findall(text[:LONGEST].casefold())
    return [pair or word[:5] for pair, word in found if pair or len(word) > (3 if word < "\u1100" else 1)]


def identifiers(text: str) -> list[str]:
    """Return the numbers, ids, paths, names from code and quoted phrases."""
    text = text[:LONGEST]
    tokens = [token for token in _TOKEN.findall(text) if not token.islower() or not token.isalpha()]
    return [each.casefold() for each in (*filter(_IDENTIFIER.search, tokens), *_QUOTED.findall(text))]


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text) if each.strip()]
