"""Normalizes text, and finds lists of terms in it."""

import re
import unicodedata
from functools import cached_property

from handoffs.text import lazy_pattern

# Longer text is never treated as a heading's name, and the patterns for headings see at most this much.
MAX_TITLE = 200

# Chinese and Japanese have no spaces between words, and in Korean they are often left out.
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_IS_CJK = lazy_pattern(f"[{CJK}]")
_CJK_SPACE = lazy_pattern(f"(?<=[{CJK}]) (?=[{CJK}])")
_LETTER = "[a-zа-я0-9]"


def has_cjk(text: str) -> bool:
    return _IS_CJK.search(text) is not None


def unaccented(text: str) -> str:
    """Return the text in lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.replace("ℹ", "").casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u00ad\u200b]", "", letters))


def simple(title: str) -> str:
    """Return the title as lower-case words, without accents, emoji or punctuation."""
    return _CJK_SPACE.sub("", " ".join(re.findall(r"[^\W_]+", unaccented(title[:MAX_TITLE]))))


class Terms:
    """Comma-separated terms, to be found as whole words in text that has been through `simple`.

    In a term, `*` stands for any ending, `…` for up to three words and `a|b` for either word. A leading `^` or a
    trailing `$` ties the term to the start or the end of the text.
    """

    def __init__(self, terms: str) -> None:
        self.terms = [term.strip() for term in terms.split(",") if term.strip()]

    @cached_property
    def source(self) -> str:
        return _either(self.terms)

    @cached_property
    def _all(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def search(self, words: str) -> re.Match[str] | None:
        return self._all.search(words)

    def match(self, words: str) -> re.Match[str] | None:
        return self._all.match(words)

    def is_all_of(self, words: str) -> bool:
        return self._all.fullmatch(words) is not None

    def removed_from(self, words: str) -> str:
        return " ".join(self._all.sub(" ", words).split())


def _either(terms: list[str]) -> str:
    """Return a pattern for any of the terms. It tries the longest first, so that a match covers all it can."""
    terms = sorted(terms, key=len, reverse=True)
    spaced = "|".join(_pattern(term) for term in terms if not has_cjk(term))
    unspaced = "|".join(_pattern(term) for term in terms if has_cjk(term))
    return "|".join(filter(None, (spaced and f"(?<!{_LETTER})(?:{spaced})(?!{_LETTER})", unspaced))) or "(?!)"


def _pattern(term: str) -> str:
    words = re.split(r"[\s'-]+", unaccented(term.strip("^$")))  # this spells `…` as three dots
    if has_cjk(term):
        body = " ?".join(".{0,8}?" if word == "..." else f"(?:{word})" for word in words)
    else:
        body = "".join(r"(?:\w+ ){0,3}?" if word == "..." else f"(?:{word}) " for word in words)
        body = body.removesuffix(" ").replace("*", r"\w*")
    return "^" * term.startswith("^") + body + "$" * term.endswith("$")
