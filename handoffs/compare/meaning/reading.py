"""Reads a statement as clauses of tokens: markers, quantities, names and the words that say what it is about."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Literal

from handoffs.compare.meaning import thesaurus
from handoffs.compare.meaning.markers import BY_CHARACTER, first_words, phrases
from handoffs.compare.meaning.numerals import NUMBER, SPELT, clock_time, value_of
from handoffs.compare.tokens import tidy
from handoffs.text import lazy_pattern

Kind = Literal["marker", "word", "code", "number", "unit", "date", "pause"]

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u3400-\u9fff]", "ru": "[\u0400-\u04ff]"}
_SCRIPT = lazy_pattern("|".join(_SCRIPTS.values()))
_PART = r"[A-Za-z0-9_*~]"
_TOKEN = lazy_pattern(
    # Code is anything in backticks, an address, a path, an option, or a name with a digit or an underscore.
    # A rate such as km/h is not a path.
    r"(?P<code>`[^`\n]{1,200}`"
    r"|(?<![\w/])(?:[a-z]\w*://|[~.]{0,2}/(?=[A-Za-z_.*])|--(?=[a-z])|\.(?=[a-z]{2}))[!#-&*+\--:=?-_a-z~]*[\w/*]"
    rf"|(?![a-z]{{1,3}}/[a-z]{{1,3}}\b(?![/.]\w))[A-Za-z*]{_PART}*+(?:(?:[/@]|\.(?=[A-Za-z0-9*]{{2}})){_PART}++(?:-{_PART}++)*+)++/?"
    r"|[A-Za-z]++(?:-[A-Za-z]++)*+[-_]?\d[A-Za-z0-9_-]*+(?:\.\d++)*+|[A-Za-z]++_[A-Za-z0-9_]++|[A-Za-z](?:\+\+|#))"
    r"|(?P<day>\b\d{4}-\d\d-\d\d\b)"
    r"|(?P<clock>(?<![\d.])\d\d?(?:(?::\d\d)? ?(?i:[ap]\.m\.|[ap]m\b)|:\d\d(?!\d)))"
    rf"|(?P<number>{NUMBER})"
    rf"|(?P<word>[{_CJK}]|[^\W\d_{_CJK}]++(?:['’]t\b)?|[%$€£¥&→≤≥]|[<>]=?|°[CF])"
    r"|(?P<pause>[,;:.!?()\n。、—]|(?<= )-+(?= ))"
)
_JOINED = lazy_pattern(r"(?i)\b(e|re|de|pre|co|sub|un|non)-(?=[a-z]{3})")
_BITS = lazy_pattern(r"(?<![A-Za-z])([KMG])b\b")
_CONTRACTED = {"can't": "can", "won't": "will", "shan't": "shall"}
_SHORT_UNITS = {"s": "second", "h": "hour", "d": "day", "m": "m", "g": "g", "l": "l", "c": "celsius", "f": "fahrenheit"}
_SECONDS: dict[str, Decimal | int] = {
    "ms": Decimal("0.001"),
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 604_800,
}
_MEASURES: tuple[dict[str, Decimal | int], ...] = (
    _SECONDS,
    {"month": 1, "quarter": 3, "year": 12},
    {"mg": Decimal("0.001"), "g": 1, "kg": 1000, "t": 10**6},
)
_OPENS_A_CONDITION = ("WITHOUT", "IF", "UNTIL", "BEFORE", "AFTER", "EXCEPT")
_AS_A_LIMIT = {"BEFORE": "MAX", "AFTER": "MIN"}  # before a date or a time of day
_RELATIVE = ("that", "which", "who")
LONGEST = 600  # Callers do not read a statement of more characters than this.
_LONGEST_PHRASE = 10


@dataclass(eq=False)
class Token:
    kind: Kind
    value: str
    text: str  # as it was written
    is_name: bool = False  # whether it is capitalised where an ordinary word would not be
    measure: str = ""  # a number with its unit, in a form that makes 24 hours equal to one day


@dataclass(eq=False)
class Clause:
    tokens: list[Token] = field(default_factory=list)
    is_aside: bool = False  # whether it is a reason, or is in brackets

    @cached_property
    def markers(self) -> frozenset[str]:
        return frozenset(token.value for token in self.tokens if token.kind == "marker")

    @cached_property
    def content(self) -> list[Token]:
        return [token for token in self.tokens if token.kind not in ("marker", "pause")]

    @property
    def is_denied(self) -> bool:
        """Whether it forbids. Two negations, as in "never without", make a requirement."""
        return bool(self.markers & {"NOT", "INSTEAD"}) != ("WITHOUT" in self.markers)


@dataclass(frozen=True)
class Reading:
    language: str
    clauses: list[Clause]
    words: list[str]  # all that it says, in lower case and without punctuation

    @cached_property
    def content(self) -> list[Token]:
        return [token for clause in self.clauses for token in clause.content]


@lru_cache(maxsize=512)
def read(text: str) -> Reading:
    """The result is shared between callers, so it must not be changed."""
    text = _BITS.sub(r"\1bit", _JOINED.sub(r"\1", tidy(text))).replace(" no-", " without ")
    found = [(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(text)]
    language = _language(text, [written.casefold() for _, written in found])
    tokens = _with_measures(_tokens(_uncontracted(found), language, is_shouted=text.isupper() or text.istitle()))
    if text.count("~~") > 1:
        tokens.insert(0, Token("marker", "VOID", "~~"))
    return Reading(language, _clauses(tokens), [written.casefold() for kind, written in found if kind != "pause"])


def _language(text: str, words: list[str]) -> str:
    if not text.isascii() and _SCRIPT.search(text):
        return next(language for language, script in _SCRIPTS.items() if re.search(script, text))
    singles = [(word,) for word in words]
    return max(("en", "de", "es", "fr"), key=lambda language: sum(map(phrases(language).__contains__, singles)))


def _uncontracted(found: list[tuple[str, str]]) -> list[tuple[str, str]]:
    spelt = []
    for kind, written in found:
        if kind == "word" and (word := written.casefold()).endswith("n't"):
            spelt += [(kind, _CONTRACTED.get(word, word[:-3])), (kind, "not")]
        else:
            spelt.append((kind, written))
    return spelt


def _tokens(found: list[tuple[str, str]], language: str, *, is_shouted: bool) -> list[Token]:
    words, tokens, at = [written.casefold() for _, written in found], list[Token](), 0
    while at < len(found):
        (kind, written), length = found[at], 1
        after_number = bool(tokens) and tokens[-1].kind == "number"
        if kind != "word":
            tokens += _literal(kind, written, language)
        elif after_number and words[at] in _SHORT_UNITS and words[at + 1 : at + 2] != ["."]:
            tokens.append(Token("unit", _SHORT_UNITS[words[at]], written))
        elif language == "en" and words[at] in SPELT:
            tokens.append(Token("number", str(SPELT[words[at]]), written))
        else:
            begins = not tokens or (tokens[-1].kind == "pause" and tokens[-1].value != ",")
            length, meant = _phrase(words, at, language, is_capitalised=written[0].isupper(), begins=begins)
            written = ("" if language in BY_CHARACTER else " ").join(each for _, each in found[at : at + length])
            is_name = language != "de" and not is_shouted and written[int(begins) :] != written[int(begins) :].lower()
            tokens += [_token(each, written, is_name) for each in meant]
        at += length
    return tokens


def _phrase(
    words: list[str], at: int, language: str, *, is_capitalised: bool, begins: bool
) -> tuple[int, tuple[str, ...]]:
    """Return the length of the longest known phrase that begins here, and what it stands for."""
    word = words[at]
    if language == "en":
        if word == "may" and is_capitalised and (not begins or "".join(words[at + 1 : at + 2])[:1].isdigit()):
            return 1, ("%5",)
        if word in ("ok", "okay") and words[at - 1 : at] in (["s"], ["an"], ["the"]):
            return 1, (thesaurus.root("approval"),)
        if word == "per" and begins:
            return 1, ("REASON",)
        if word in ("sat", "sun", "mar", "march", "dec", "mon", "wed") and not is_capitalised:
            return 1, (word,)
        for length in (3, 2) if thesaurus.root(word) in thesaurus.BEGIN_COMPOUNDS else ():
            if len(roots := tuple(map(thesaurus.root, words[at : at + length]))) > 1 and roots in thesaurus.COMPOUNDS:
                return len(roots), ("_".join(roots),)
    if word in first_words(language):
        for length in range(min(_LONGEST_PHRASE, len(words) - at), 0, -1):
            if meant := phrases(language).get(tuple(words[at : at + length])):
                return length, tuple(each if each != "change" else thesaurus.root(each) for each in meant)
    if language == "ja" and "\u3040" <= word <= "\u309f":  # Hiragana is mostly grammar.
        return 1, ()
    return 1, (thesaurus.root(word) if language == "en" else word,)


def _token(meant: str, written: str, is_name: bool) -> Token:
    kinds: dict[str, Kind] = {"=": "number", "@": "unit", "%": "date"}
    if len(meant) > 1 and meant[0] in kinds:
        return Token(kinds[meant[0]], meant[1:], written)
    return Token("marker", meant, written) if meant.isupper() else Token("word", meant, written, is_name)


def _literal(kind: str, written: str, language: str) -> list[Token]:
    if kind == "day":
        year, month, day = (str(int(part)) for part in written.split("-"))
        return [Token("number", year, written), Token("date", month, written), Token("number", day, written)]
    if kind in ("clock", "number"):
        return [Token("number", clock_time(written) if kind == "clock" else value_of(written, language), written)]
    if kind == "code":
        return [Token("code", written.strip("`*").casefold().removeprefix("./").rstrip("/") or written, written)]
    return [Token("pause", written, written)]


def _with_measures(tokens: list[Token]) -> list[Token]:
    """Join a number of several words into one token, and give each number its measure."""
    joined: list[Token] = []
    for token in tokens:
        last = joined[-1] if joined and joined[-1].kind == "number" and _is_decimal(joined[-1].value) else None
        if last and token.kind == "number" and token.text.casefold() in SPELT:
            so_far, more = Decimal(last.value), Decimal(token.value)
            if more >= 100 or (so_far >= 20 and last.text.isalpha()):
                last.value = f"{(so_far * more if more >= 100 else so_far + more).normalize():f}"
                continue
        if token.value == "0.5" and re.fullmatch(r"\d+ AND SKIP", " ".join(each.value for each in joined[-3:])):
            del joined[-2:]  # "four and a half"
            joined[-1].value += ".5"
            continue
        if last and token.kind == "unit":
            for index, factors in enumerate(_MEASURES):
                if token.value in factors:
                    last.measure = token.measure = (
                        f"{index}:{(Decimal(last.value) * factors[token.value]).normalize():f}"
                    )
        joined.append(token)
    return joined


def _is_decimal(value: str) -> bool:
    return len(value) < 20 and value.isascii() and value.removeprefix("-").replace(".", "", 1).isdigit()


def _clauses(tokens: list[Token]) -> list[Clause]:
    clauses, in_brackets = [Clause()], False
    meaningful = [token for token in _with_relative_negations(tokens) if token.value != "SKIP"]
    for token, following in zip_longest(meaningful, meaningful[1:]):
        upcoming = following.value if following and following.kind == "marker" else ""
        if token.kind == "pause":
            if token.value in "()":
                in_brackets = token.value == "("
            is_condition = any(each.value in _OPENS_A_CONDITION for each in clauses[-1].tokens[:1])
            turns = upcoming in ("NOT", "AND") and not is_condition
            if token.value not in ",、:" or turns or (clauses[-1].is_aside and not in_brackets):
                clauses.append(Clause(is_aside=in_brackets or token.value[0] in "-—"))
                continue
        elif token.kind == "marker":
            if token.value in _AS_A_LIMIT and following and (following.kind == "date" or ":" in following.value[1:]):
                token.value = _AS_A_LIMIT[token.value]
            is_new_rule = token.value == "AND" and (upcoming in ("NOT", "MUST") or _forbids_already(clauses[-1]))
            if token.value in ("REASON", "INSTEAD", "BUT") or is_new_rule:
                clauses.append(Clause(is_aside=in_brackets or token.value == "REASON"))
        clauses[-1].tokens.append(token)
    return [clause for clause in clauses if clause.tokens]


def _with_relative_negations(tokens: list[Token]) -> list[Token]:
    """Read "files that are not signed" as "files without", since that "not" denies only a part of its clause."""
    for index, token in enumerate(tokens):
        if token.value == "NOT" and any(each.text in _RELATIVE for each in tokens[max(index - 2, 0) : index]):
            token.value = "WITHOUT"
    return tokens


def _forbids_already(clause: Clause) -> bool:
    """Whether a clause has ended in its negation, as "leave it alone" does. What follows is then not denied."""
    return any(token.value == "NOT" for token in clause.tokens[-2:]) and len(clause.tokens) > 2
