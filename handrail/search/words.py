"""Tokenizing for search. Words are split and normalized here, so that both databases find the same results."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from handoffs.text import HIDDEN, lazy_pattern

MOST_TERMS = 12
_LONGEST = 40  # characters of a word; the rest is ignored
_SHORTEST_PREFIX = 3
_JOINED_UP_TO = 2000  # characters

# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, so they are indexed by pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u1049\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U000323af"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_JOINT = "[-_./@:+'’\u2010]"
_RUN = lazy_pattern(f"([{_UNSPACED}]+)|{_LETTER}+(?:{_JOINT}{_LETTER}+)*")
_ASCII_RUN = lazy_pattern(f"[a-z0-9]+(?:{_JOINT}[a-z0-9]+)*")  # the same in `plain` ASCII text, and three times as fast
_JOINTS = lazy_pattern(_JOINT)
# A number with its digits in groups: 1,200 or 1'200 or 1.200 or 1 200, and the Indian 1,20,000.
_SEPARATORS = ",'’. "
_GROUPED = {
    mark: lazy_pattern(f"[1-9](?<!{_LETTER}.)[0-9]{{0,2}}{lakhs}(?:[{mark}][0-9]{{3}})+(?!{_LETTER})")
    for mark, lakhs in (dict.fromkeys(_SEPARATORS, "") | {",": "(?:,[0-9]{2})*"}).items()
}
_MAY_BE_GROUPED = lazy_pattern(f"[0-9][{_SEPARATORS}][0-9]{{3}}")
# Accents, Hebrew points, Arabic vowel marks, joiners and variation selectors.
_IGNORED = lazy_pattern("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u200c\u200d\ufe00-\ufe0f]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if HIDDEN.match(letter):
            return " " if letter.isspace() else ""
        folded = _IGNORED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", letter).casefold()))
        folded = folded.translate(_PLAIN)
        if len(self) < 20_000:
            self[code] = folded
        return folded


_FOLDING = _Folding()


def plain(text: str) -> str:
    """Remove case and accents. This works one character at a time, so a match can be mapped back to the original."""
    return text.translate(_FOLDING)


def ungrouped(text: str, separators: str = _SEPARATORS) -> str:
    """Remove these thousands separators from the numbers in the text, so that `1,200.50` becomes `1200.50`."""
    for mark in separators if _MAY_BE_GROUPED.search(text) else ():
        text = _GROUPED[mark].sub(lambda number: "".join(filter(str.isdecimal, number[0])), text)
    return text


def tokens_in(texts: Iterable[str]) -> Iterator[str]:
    """Yield the index tokens of the texts, possibly with repeats.

    `order-123` gives both words and a token for the joined pair. `1,200` also gives `1200`.
    """
    forms = (form for each in map(plain, _in_chunks(texts)) for form in dict.fromkeys([each, ungrouped(each)]))
    return chain.from_iterable(map(_tokens, forms))


def _tokens(text: str) -> list[str]:
    if text.isascii():
        runs: dict[str, str | None] = dict.fromkeys(_ASCII_RUN.findall(text))
    else:
        runs = {found[0]: found[1] for found in _RUN.finditer(text)}
    tokens = []
    for run, unspaced in runs.items():
        if unspaced:
            tokens += [run[n : n + 2] for n in range(len(run))]
        elif run.isalnum():
            tokens.append(run[:_LONGEST])
        else:
            parts = _parts(run)
            tokens += [*parts, *_joined(parts)]
    return tokens


def _in_chunks(texts: Iterable[str]) -> Iterator[str]:
    """Join short texts with line breaks, since each text that is tokenized alone has a cost of its own."""
    joined = ""
    for text in texts:
        if len(joined) + len(text) > _JOINED_UP_TO:
            yield joined
            joined = ""
        joined += f"{text}\n"
    yield joined


def _parts(run: str) -> list[str]:
    return [part[:_LONGEST] for part in _JOINTS.split(run)]


def _joined(parts: list[str]) -> list[str]:
    return [f"·{first}·{second}" for first, second in pairwise(parts)]


@dataclass(frozen=True)
class Term:
    token: str
    is_prefix: bool


@dataclass(frozen=True)
class Query:
    terms: list[Term]  # an index entry must contain them all
    patterns: list[re.Pattern[str]]  # one for each word typed, to find it in `plain` text
    is_cut: bool


def plain_query(typed: str) -> str:
    """Normalize a query. Spaces and full stops in numbers are kept, since they may be word breaks or decimal points."""
    return ungrouped(plain(typed), ",'’")


def read_query(typed: str) -> Query:
    """Parse a search query. There is no query syntax: anything that is not part of a word counts as a space."""
    runs = list(dict.fromkeys((found[0], bool(found[1])) for found in _RUN.finditer(plain_query(typed))))
    terms, patterns = list[Term](), []
    for run, is_unspaced in runs[:MOST_TERMS]:
        if is_unspaced:
            terms += [Term(first + second, False) for first, second in pairwise(run)] or [Term(run, True)]
            patterns.append(re.compile(re.escape(run)))
            continue
        parts = _parts(run)
        # A number is never a prefix: order 123 is not order 1234. Korean is decomposed into letters, so two syllables
        # are long enough for a prefix.
        is_prefix = not parts[-1].isdecimal() and (len(parts) > 1 or len(run) >= _SHORTEST_PREFIX)
        *whole, last = _joined(parts) or parts
        terms += [*(Term(token, False) for token in whole), Term(last, is_prefix)]
        patterns.append(_pattern(parts, is_prefix))
    # Terms beyond the limit are not looked up in the index, but the patterns still check them.
    return Query(list(dict.fromkeys(terms))[: 2 * MOST_TERMS], patterns, len(runs) > MOST_TERMS)


def _pattern(parts: list[str], is_prefix: bool) -> re.Pattern[str]:
    pieces = [_in_any_grouping(part) if part.isdecimal() else re.escape(part) for part in parts]
    if parts[0].isdecimal():
        pieces[0] = f"{pieces[0][0]}(?<!{_LETTER}.){pieces[0][1:]}"
    else:
        # Putting the lookbehind after the word lets the regex engine skip straight to the word.
        pieces[0] += f"(?<!{_LETTER}.{{{len(parts[0])}}})"
    tails = (f"{_LETTER}*" if len(part) == _LONGEST else "" for part in parts)
    whole = _JOINT.join(piece + tail for piece, tail in zip(pieces, tails, strict=True))
    return re.compile(whole + (f"{_LETTER}*" if is_prefix else f"(?!{_LETTER})"))


def _in_any_grouping(digits: str) -> str:
    """Return a pattern for these digits that allows a thousands separator anywhere before the last three."""
    return "".join(f"{digit}[{_SEPARATORS}]?" for digit in digits[:-3]) + digits[-3:]
