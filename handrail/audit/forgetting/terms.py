"""The names and addresses to look for, and how they match a text."""

import html
import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from handoffs.errors import Invalid
from handrail.search.words import plain

MOST_TERMS, LONGEST_TERM = 20, 200
_CONTEXT = 60  # characters on each side of a match

# These scripts have no spaces between words, or, as in Korean, join endings to a name.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U000323af"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out those of Indic scripts
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])"
_SEPARATOR = f"(?:[^\\w{_UNSPACED}{_VOWEL_SIGNS}]|_)"
_NUMBER_SEPARATORS = r"[\s().+/\u2010-\u2015-]"
_NOT_PLAIN = re.compile(r"[^\t\n\r -~]+")
_MAY_BE_ESCAPED = re.compile(r"\\[ux][0-9a-fA-F]{2}|%[0-9a-fA-F]{2}|&#?\w{2,8};")
_UNICODE_ESCAPES = re.compile(r"(?:\\{1,8}u[0-9a-fA-F]{4})+")
_BYTE_ESCAPES = re.compile(r"\\{1,8}x(?=[0-9a-fA-F]{2})")
_SHORT_ESCAPES = re.compile(r"\\{1,8}[nrtbf]")


class Excerpt(NamedTuple):
    before: str
    words: str
    after: str

    @property
    def nearby(self) -> str:
        return self.before[-15:] + self.words + self.after[:15]


class Terms:
    def __init__(self, typed: Iterable[str]) -> None:
        self.typed = list(dict.fromkeys(" ".join(term.split()) for term in typed if term.strip()))
        if not self.typed:
            raise Invalid("terms_required", "Give a name or an address to look for.", field="terms")
        if len(self.typed) > MOST_TERMS:
            message = f"There are {len(self.typed)} names and addresses. Give at most {MOST_TERMS} for one person."
            raise Invalid("too_many_terms", message, field="terms")
        self._words: list[list[str]] = []  # a text can match only if it has all of one list, or one of `_numbers`
        self._numbers: list[re.Pattern[str]] = []
        self._patterns: list[re.Pattern[str]] = []
        for position, term in enumerate(self.typed, 1):
            if len(term) > LONGEST_TERM or len(re.sub(_SEPARATOR, "", _folded(term))) < 2:
                # It is named by its position, because an error can end up in a log.
                message = (
                    f"Term {position} must have 2 letters or digits or more, and {LONGEST_TERM} characters at most."
                )
                raise Invalid("bad_term", message, field="terms")
            self.add(term)

    def add(self, term: str) -> None:
        term = _folded(term)
        words = [word for word in re.split(f"{_SEPARATOR}+", term) if word]
        if re.fullmatch(r"[0-9]{7,}", digits := re.sub(_NUMBER_SEPARATORS, "", term)):
            self._numbers.append(re.compile(f"{_NUMBER_SEPARATORS}{{0,3}}".join(digits)))
            pattern = f"(?<![0-9]){self._numbers[-1].pattern}(?![0-9])"
        elif address := re.fullmatch(r"<?(?:mailto:)?([^\s@<]+@[^\s@>]+?)[>.,;]?", term):
            self._words.append(re.findall(r"\w+", address[1]))
            # Neither jo.ann@example.com nor ann@example.com.au is ann@example.com.
            pattern = rf"(?<![a-z0-9]\.){_whole(re.escape(address[1]), address[1])}(?!\.[a-z]{{2}}(?![a-z]))"
        else:
            self._words.append(sorted(words, key=len, reverse=True))
            pattern = "|".join(_spellings(words))
        self._patterns.append(re.compile(pattern))

    def may_be_in(self, raw: str) -> bool:
        """A quick test of a text, or of JSON as it is stored. It is never false for one that `excerpt` would match."""
        if self._has_a_part(raw):
            return True
        is_escaped = ("\\" in raw or "%" in raw or "&" in raw) and _MAY_BE_ESCAPED.search(raw)
        return bool(is_escaped) and self._has_a_part(_unescaped(raw))

    def _has_a_part(self, text: str) -> bool:
        text = _folded(text)
        has_words = any(all(word in text for word in words) for words in self._words)
        return has_words or any(number.search(text) for number in self._numbers)

    def excerpt(self, text: str) -> Excerpt | None:
        """Return the first match with the words around it, or None."""
        if not self.may_be_in(text):
            return None
        # The text as it stands comes first, because `C:\tom` only looks as if it held an escape.
        return self._excerpt(text) or self._excerpt(_SHORT_ESCAPES.sub(" ", _unescaped(text)))

    def _excerpt(self, text: str) -> Excerpt | None:
        folded = _folded(text)
        spans = [found.span() for pattern in self._patterns if (found := pattern.search(folded))]
        if not spans:
            return None
        first, last = min(spans, key=lambda span: (span[0], -span[1]))
        start, end = _unfolded(text, first), _unfolded(text, last)
        before = "…" * (start > _CONTEXT) + text[max(0, start - _CONTEXT) : start]
        after = text[end : end + _CONTEXT] + "…" * (end + _CONTEXT < len(text))
        return Excerpt(*(re.sub(r"[\s\x00\ud800-\udfff]+", " ", part) for part in (before, text[start:end], after)))


def _spellings(words: Sequence[str]) -> list[str]:
    """Return patterns for a name with any punctuation between its words, and in the order "surname, given names"."""
    joined = re.escape(words[0])
    for previous, word in pairwise(words):
        # Short words must stay apart, or "Ann A" would match "Anna".
        stay_apart = min(len(previous), len(word)) < 3 and previous.isascii() and (previous + word).isalpha()
        joined += f"{_SEPARATOR}{{{int(stay_apart)},40}}{re.escape(word)}"
    patterns = [_whole(joined, "".join(words))]
    if len(words) > 1:
        given = f"{_SEPARATOR}{{1,40}}".join(map(re.escape, words[:-1]))
        patterns.append(_whole(rf"{re.escape(words[-1])},\s{{0,40}}{given}", words[-1] + words[-2]))
    return patterns


def _whole(pattern: str, text: str) -> str:
    """Keep the pattern from matching inside a longer word. `text` gives its first and last letter."""
    start = f"(?<!{_LETTER})" if re.match(_LETTER, text[0]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, text[-1]) else ""
    return f"{start}{pattern}{end}"


def _folded(text: str) -> str:
    """Do what `plain` does, but faster on text that is mostly ASCII."""
    return _NOT_PLAIN.sub(lambda found: plain(found[0]), text).lower()


def _unfolded(text: str, position: int) -> int:
    """Return the place in `text` of a position in its folded form."""
    at = 0
    for size in (4096, 64, 1):
        while at < len(text) and (length := len(_folded(text[at : at + size]))) <= position:
            at, position = at + size, position - length
    return min(at, len(text))


def _unescaped(text: str) -> str:
    """Undo the escapes of JSON, Python, URLs and HTML. A tool's result is often such a document inside a string."""
    text = _UNICODE_ESCAPES.sub(lambda found: json.loads('"' + re.sub(r"\\+", r"\\", found[0]) + '"'), text)
    text = _BYTE_ESCAPES.sub("%", text)
    text = re.sub(r"(?:%[0-9a-fA-F]{2})+", lambda found: _unquoted(found[0]), text)
    return re.sub(r"&#?\w{2,8};", lambda found: html.unescape(found[0]), text)


def _unquoted(escapes: str) -> str:
    try:
        return unquote(escapes, errors="strict")
    except UnicodeDecodeError:
        return unquote(escapes, encoding="latin-1")
