"""Searching, comparing and shortening what agents write."""

import re
import unicodedata
from typing import Any, cast

# Scripts written without spaces are compared a character at a time.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{UNSPACED}]|[^\\W{UNSPACED}]+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)  # the same in ASCII text, and faster
_PIECES = re.compile(r"\d+|[^\d\s_#.:/‐-―-]+")

# Characters that are invisible or reorder their neighbours, and so can disguise text. The joiners (U+200C, U+200D) are
# not included, because Persian, Indic scripts and emoji need them.
HIDDEN = re.compile(
    "[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)


def fold(name: str) -> str:
    """Normalize a ref or an agent name for comparison."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def revealed(text: str) -> str:
    """Replace each hidden character with its code point, such as `[U+202E]`."""
    return HIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def pieces(text: str) -> list[str]:
    """Split a value so that `A-17`, `a17` and `#A 17` are the same, but not `1-23` and `12-3`."""
    folded = fold(HIDDEN.sub("", text))
    return _PIECES.findall(folded) or folded.split()


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the Jaccard similarity of two word sets. An empty set is similar to nothing."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def shorten(text: str, length: int = 80) -> str:
    line = " ".join(text[: length * 8].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def opening(text: str, length: int) -> str:
    """Shorten the text to its first paragraph if that can stand alone, or else to its beginning."""
    first, _, rest = text.partition("\n\n")
    return shorten(f"{first} …" if rest and len(first) >= 20 and not first.endswith(":") else text, length)


def listed(names: list[str]) -> str:
    """Join names as `a`, `a and b` or `a, b and c`."""
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return an object with the methods of `re.compile(source, flags)`. The functions of `re` do not take it.

    It is compiled on first use. Compiling every pattern at the start would take a tenth of a second.
    """
    return cast("re.Pattern[str]", _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Python calls this only for a name that the instance lacks, so later uses cost nothing extra.
        value = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return value
