"""Tokenizes a statement into terms: its words and numbers in a canonical spelling, without filler words."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from handoffs.text import UNSPACED, lazy_pattern

# Marker terms. Text is lower-cased, so no real word can be mistaken for one of these.
NOT, MAX, MIN, BE, PAUSE, PAST = "NOT", "MAX", "MIN", "BE", "PAUSE", "ED"
BOUNDS = frozenset({MAX, MIN, "<", ">"})


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _spellings(table: str) -> dict[str, str]:
    return {word: group.split()[0] for group in table.split(",") for word in group.split()}


LINKS = _word_set("""
    to from in into on at by for with without within of per via before after until during since
    if unless when while except and or but than then""")
_FILLERS = _word_set("an the please kindly must should shall do does that also really simply basically actually")
_BE = _word_set("is are be been being")
_EVERY = _word_set("all every each always")
_LETTERED = _word_set("plan option team group class type tier grade appendix annex exhibit variant server agent")
_TIMES = _spellings("""second seconds sec secs, minute minutes mins, hour hours hr hrs, day days, week weeks,
    month months, year years""")
_CURRENCIES = _spellings("$ usd dollar dollars, € eur euro euros, £ gbp, ¥, sek, nok, dkk, chf, cad, aud, jpy, inr ₹")
_SYNONYMS = {
    **_TIMES,
    **_CURRENCIES,
    **_spellings(f"""{NOT} not no never, {MAX} max maximum ≤, {MIN} minimum ≥, may can, and &, % percent, until till,
        has have, was were, send, write, keep, pay, make, give, take, run, build, show, person people, use using"""),
    **{word: word for word in _word_set("https ftps smtps imaps ldaps rediss news goods means windows this thus")},
}
_PARTICIPLES = {
    **dict(pair.split(":") for pair in _word_set("sent:send written:write kept:keep paid:pay made:make used:use")),
    **dict(pair.split(":") for pair in _word_set("given:give taken:take built:build shown:show")),
}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
COUNTS = {
    **{word: count for count, word in enumerate(_SMALL.split())},
    **{word: 10 * count for count, word in enumerate(_TENS.split(), 2)},
}
SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 9)}
_MONTH = "|".join(_MONTHS)
# Real words that are one typo away from another real word.
_NEAR_WORDS = _word_set("""complaint compliant casual causal marital martial aboard abroad desert dessert discreet
    perfect prefect percept precept corner coroner apprais appris course coarse bought brought thought through thorough
    interest intrastat interstat stationary stationeri stationari proceed preced contend content""")

_TYPOGRAPHY: dict[int, str | None] = {
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff")),
    **dict.fromkeys(map(ord, "‘’ʼ´"), "'"),
    **dict.fromkeys(map(ord, "‐‑‒–−"), "-"),
}
# Unicode's normal form would turn 10² into 102, and 1½ into 11/2.
_RAISED = lazy_pattern("([⁰¹²³⁴-⁹⁻]+)|(?=[¼-¾⅐-⅞])")
_BITS = lazy_pattern(r"(?<![A-Za-z])([KMGT])b(?=ps\b|\b)")
_AMOUNT = rf"(?= ?(?:[-$€£¥]?\d|(?:{'|'.join(COUNTS)})\b))"
_PHRASES = {
    r"\b(?:cannot|can'?t)\b": "can not",
    r"\bwon't\b": "will not",
    r"\bshan't\b": "not",
    r"n't\b|\b(?:do|does|must|should)nt\b": " not",
    r"(?<=\w)'s\b|(?<=\d)(?:st|nd|rd|th)\b": "",
    r"(?<=\be)-(?=mail)|(?<=\bnon)-|(?<=\bpre)-": "",
    r"\b(?:at most|not? more than|not(?: to)? exceed|(?:max|maximum) of)\b|<=": " max ",
    r"\b(?:at least|not? (?:less|fewer) than|minimum of)\b|>=": " minimum ",
    rf"\bup to{_AMOUNT}": "max",
    rf"\b(?:(?:less|fewer) than|under|below){_AMOUNT}": "<",
    rf"\b(?:(?:more|greater) than|over|above){_AMOUNT}": ">",
    r"!=": "≠",
    r"->|=>": "→",
    r"<-(?!\d)": "←",
    r"\bper cent\b": "%",
    r"\bprior to\b": "before",
    r"\bin order to\b": "to",
    r"\ball of\b": "all",
    # "Does not have to" is not "must not".
    r"(?<!not )(?<!n't )(?<!never )(?<!no )\b(?:needs?|has|have|ought) to\b": "must",
    r"^(?:just|you|make sure(?: to)?|be sure to|ensure|remember to)\b": "",
}
_PHRASE = lazy_pattern(r"(?:\b|(?=[-<>=!'nrst]))(?:" + "|".join(f"({phrase})" for phrase in _PHRASES) + ")")
_REPLACEMENTS = ["", *_PHRASES.values()]
_DATE = lazy_pattern(rf"\b(?:(\d\d?) (?:of )?({_MONTH})|({_MONTH})\.? (\d\d?))\b(?![.,:]\d)(?:,? (\d{{4}})\b)?")
_SIGNED_MONEY = lazy_pattern(r"(?<!\w)-([$€£¥])(?=\d)")
_LETTER = rf"[^\W_{UNSPACED}]"
_TOKEN = lazy_pattern(
    r"(?P<address>(?:https?://|(?<![\w/.*])(?:~|\.\.?)?/(?=[a-z_.*])|\*\.|(?<![\w-])--(?=[a-z]))"
    r"[!#-&*+\--:=?-_a-z~]*[a-z0-9/*_=])"
    r"|(?P<number>(?:(?<![\w.%)-])[-+]|(?<![\w.])\.|(?<![\w.])-\.)?\d++(?:[-.,:/]\d++)*+)"
    rf"(?P<unit>{_LETTER}*+)"
    rf"|(?P<word>{_LETTER}++(?:[.@]{_LETTER}++)*+(?:#(?!\w))?)"
    r"|(?P<pause>[,;.!?()。、—]|(?<= )-(?= ))"
    r"|(?P<sign>\S)"
)
_THOUSANDS = lazy_pattern(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = lazy_pattern(r"-?\d{1,18}(?:\.\d{1,18})?")
_MAYBE_THOUSANDS = lazy_pattern(r"-?[1-9]\d{0,2}\.\d{3}")
_INITIALS = lazy_pattern(r"[a-z](?:\.[a-z])+")
_SHORT_SYLLABLE = lazy_pattern(r"[^aeiou]*[aeiouy][^aeiouwxy]")
_VOWEL = lazy_pattern("[aeiouy]")


def tidy(text: str) -> str:
    """Normalize Unicode characters, keeping letter case and line endings."""
    if text.isascii():
        return text
    text = _RAISED.sub(lambda match: f"^{match[1]}" if match[1] else " ", text.translate(_TYPOGRAPHY))
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def is_number(term: str) -> bool:
    return term.lstrip("-")[:1].isdigit()


def read_terms(text: str) -> list[str]:
    """Return the text's terms in order.

    BE marks a form of "be", PAUSE marks punctuation and PAST follows a participle.
    """
    tokens = _money(_count(_tokens(text)))
    terms: list[str] = []
    negated = counted = False
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], PAUSE], strict=False):
        if token == PAUSE:
            negated = counted = False
            terms.append(PAUSE)
        elif counted and after in _TIMES and token in ("a", "an", "each", "every", "/"):
            terms.append("per")
        elif token == "a":
            if before in _LETTERED or after == PAUSE or after in LINKS or after in _BE:
                terms.append(token)
        elif token in _EVERY or token == "any":
            # "Not all" is weaker than "not", and "any approver" is weaker than "approvers".
            if negated != (token == "any") or is_number(after) or after in _TIMES:
                terms.append(token)
        elif token in _BE:
            terms.append(BE)
        elif token == "min":
            terms.append("minute" if is_number(before) else MIN)
        elif token == "no" and after == PAUSE:
            # "No, deploy" forbids nothing.
            terms.append(token)
        elif token not in _FILLERS:
            stems = stem(token) if len(token) < 40 else (token,)
            if stems[0] == NOT:
                negated = True
                if terms[-1:] == ["may"] and before == "can":
                    terms.pop()
            counted = counted or is_number(token)
            terms += stems
    return terms


def plain(terms: list[str]) -> list[str]:
    return [term for term in terms if term not in (BE, PAUSE, PAST)]


def is_typo(first: str, second: str) -> bool:
    """Return whether two long stems differ by a kind of typo that seldom produces another real word.

    A changed letter often does produce one (employer, employee), and so does an addition at either end (typical,
    atypical).
    """
    short, long = sorted((first, second), key=len)
    if not (may_hold_typo(short) and may_hold_typo(long)) or short[0] != long[0]:
        return False
    from rapidfuzz.distance import OSA

    if OSA.distance(short, long) != 1 or (short in _NEAR_WORDS and long in _NEAR_WORDS):
        return False
    at = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    if len(short) == len(long):
        return sorted(short) == sorted(long) or (6 <= len(long) - 1 > at and {short[at], long[at]} == {"a", "e"})
    return long[at] == long[at - 1] or (at < len(short) and (long[at] in "aeiou" or len(long) >= 9))


def may_hold_typo(term: str) -> bool:
    return 6 <= len(term) <= 30 and term.isascii() and term.isalpha()


def _tokens(text: str) -> list[str]:
    text = " ".join(_BITS.sub(r"\1bit", tidy(text)).casefold().split())
    text = _PHRASE.sub(lambda match: _REPLACEMENTS[match.lastindex or 0], text)
    text = _SIGNED_MONEY.sub(r"\1-", _DATE.sub(_date, text))
    tokens = []
    for address, number, unit, word, pause, sign in _TOKEN.findall(text):
        if word:
            tokens.append(word.replace(".", "") if "." in word and _INITIALS.fullmatch(word) else word)
        elif pause:
            tokens.append(PAUSE)
        elif number and unit and (unit == "a" or not unit.isalpha()):
            tokens.append(number + unit)
        elif number:
            tokens += [_number(number), unit] if unit else [_number(number)]
        elif address:
            tokens.append(address)
        elif sign in "%&/‰" or (sign not in "`=|" and unicodedata.category(sign)[0] in "SMLN"):
            tokens.append(sign)
    return tokens


def _date(match: re.Match[str]) -> str:
    day, month = int(match[1] or match[4]), _MONTHS[match[2] or match[3]]
    return f"{match[5] or '0000'}-{month:02}-{day:02}"


def _number(text: str) -> str:
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(digit, digit)) for digit in text)
    if _MAYBE_THOUSANDS.fullmatch(text):
        # 1.000 is one in London and a thousand in Berlin.
        return text
    text = (text.replace(",", "") if _THOUSANDS.fullmatch(text) else text).removeprefix("+")
    whole, point, fraction = text.partition(".")
    if point and whole in ("", "-"):
        whole += "0"
    # Other zeros stay, because version 3.10 is not version 3.1.
    return whole + point + fraction if fraction.strip("0") else whole


def _count(tokens: list[str]) -> list[str]:
    """Convert "twenty-five", "two hundred fifty" and "1.5 million" to digits."""
    counted: list[str] = []
    room = 0  # What a following word may add to the number being read: below 10 after "twenty".
    for token in tokens:
        if token in COUNTS:
            count = COUNTS[token]
            counted.append(str(Decimal(counted.pop()) + count if 0 < count < room else count))
            room = 10 if count >= 20 else 0
        elif token in SCALES and counted and (counted[-1] == "a" or _DECIMAL.fullmatch(counted[-1])):
            so_far, scale = Decimal(1 if counted[-1] == "a" else counted[-1]), SCALES[token]
            # In "two thousand five hundred", only the five is hundreds.
            larger = so_far - so_far % 1000 if scale == 100 else 0
            counted[-1], room = f"{(larger + (so_far - larger) * scale).normalize():f}", scale
        else:
            counted.append(token)
            room = 0
    return counted


def _money(tokens: list[str]) -> list[str]:
    """Write "$1.50" as "1.5 $"."""
    for index in range(1, len(tokens)):
        first, second = tokens[index - 1], tokens[index]
        if first in _CURRENCIES and is_number(second) and not (index > 1 and is_number(tokens[index - 2])):
            first, second = second, first
        if (second in _CURRENCIES or second in _TIMES or second == "%") and is_number(first):
            if "." in first and _DECIMAL.fullmatch(first) and not _MAYBE_THOUSANDS.fullmatch(first):
                first = first.rstrip("0")
            tokens[index - 1], tokens[index] = first, second
    return tokens


@lru_cache(maxsize=8192)
def stem(word: str) -> tuple[str, ...]:
    """Return an English word without its inflection, followed by PAST if it is a participle."""
    if word in _PARTICIPLES:
        return _PARTICIPLES[word], PAST
    if word in _SYNONYMS:
        return (_SYNONYMS[word],)
    if len(word) < 4 or word in LINKS or not (word.isascii() and word.isalpha()):
        return (word,)
    if word.endswith("s") and not word.endswith(("ss", "us", "sis")):
        word = word[:-1]
    past = word.endswith("ed") and not word.endswith("eed")
    root = word[:-2] if past else word.removesuffix("ing")
    if root == word or len(root) < 3 or not _VOWEL.search(root):
        root, past = word, False
    elif root[-1] == root[-2] and root[-1] not in "lsfz" and len(root) > 3:
        root = root[:-1]
    elif _SHORT_SYLLABLE.fullmatch(root):
        root += "e"
    # Keep the final e after one short syllable, where it makes a different word: plan, plane.
    if root.endswith("e") and len(root) > 3 and not _SHORT_SYLLABLE.fullmatch(root[:-1]):
        root = root[:-1]
    elif root.endswith("y") and len(root) > 3 and root[-2] not in "aeiou":
        root = root[:-1] + "i"
    return (root, PAST) if past else (root,)
