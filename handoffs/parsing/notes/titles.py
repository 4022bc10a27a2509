"""Interprets a heading or a label: which field it names, and whether a remark in it changes that."""

import re
import unicodedata
from dataclasses import dataclass

from handoffs.parsing.notes.vocabulary import FILLERS, HEADINGS, NEXT_ACTION_ALIASES

# Longer text is never treated as a heading's name, and the patterns below see at most this much.
MAX_TITLE = 200

_NUMBER = re.compile(
    r"^(\W{0,6}?)\(?(?:\d{1,3}(?:\.\d+)*(?:[.)、:\ufe0f\u20e3]+|\s)|(?:[ivx]+|[a-z])[.)]\s|[一二三四五六七八九十]+[、.)])",
    re.I,
)
_ASIDE = re.compile(r"[(\[（【]([^()\[\]（）【】]*)[)\]）】]")
_VALUE = re.compile(r":(?!\d)|：|[—–]|\s--?\s")
_EITHER = re.compile(r"[/&+,、·|]| and ", re.I)
_NEGATED = re.compile(
    r"\b(?:not|no|never|non|yet|cannot|\w+n ?t(?<=n t)|(?:do|did|is|was|has|does)nt|un(?:tested|verified|finished|done"
    r"|committed|merged|resolved|confirmed)|nicht|pas|nao)\b|未|没|沒|ない|않|미완"
)
_PARTLY = re.compile(
    r"\b(?:partial\w*|partly|mostly|almost|nearly|half|incomplete|in progress|in flight|ongoing|wip|pending|todo|to do"
    r"|to be|planned|proposed|tentative|remaining|blocked|broken|failing|failed|skipped|deferred|needs?|needed"
    r"|awaiting|maybe|teilweise|partiel\w*|parcial\w*|en cours)\b|部分|进行中|進行中|一部|途中|진행 중|일부"
)
_PAST = re.compile(
    r"\b(?:old|older|previous|prior|earlier|last session|stale|outdated|obsolete|superseded|archived?|history"
    r"|rejected|reverted|abandoned|cancell?ed|dropped|lifted)\b"
)
_PAST_SESSION = re.compile(
    r"(?:old|older|previous|prior|earlier|last|archived|superseded) (?:session|hand ?off|update)"
)
_CLOSED = re.compile(r"\b(?:resolved|answered|closed|done|completed?|fixed)\b")
_UNFINISHED_MARK = re.compile(r"[❌✗✘⏳🚧🟡🔄⬜☐]|(?<!\d)\d\d? ?%")
_UNTESTED = re.compile(
    r"(?:what |things )?(?:(?:has|have|is|was|were|we|i|did) )*(?:not|never|\w+n t) (?:yet |been )*"
    r"(?:tested|test|verified|verify|checked|validated)(?: yet| end to end| manually| locally| in \w+)*"
)
_FORBIDS = re.compile(
    r"(?:(?:files?|things|what|paths|areas) (?:that |you |we )*)?(?:not to|to not|must not|should not|to avoid|do not"
    r"|don t|never)(?: be)?(?: (?:touch|edit|modify|modifi|change|chang|do|assume|break|delete)(?:ed)?(?: \w+){0,2})?"
    r"|don ts|avoid|off limits|out of scope|non goals?|forbidden|禁止事項|禁止事项|금지사항"
)
_HANDOFF = re.compile(r"hand ?(?:off|over)|交接|引き継ぎ|인수인계")


@dataclass(frozen=True)
class Meaning:
    field: str = ""  # empty for a section that is not understood
    name: str = ""  # the same for two spellings of one heading
    value: str = ""  # what follows the name, as in `Goal: ship it`
    forbids: bool = False  # its items would mean the opposite without the heading, as under "Do not"


def simple(title: str) -> str:
    """Return the title as lower-case words, without accents, emoji or punctuation."""
    letters = unicodedata.normalize("NFKD", title[:MAX_TITLE].casefold())
    letters = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u00ad\u200b]", "", letters))
    return " ".join(re.findall(r"[^\W_]+", letters.replace("ℹ", "")))


def _exact(words: str) -> str:
    return words.replace(" ", "")


_FILLERS = frozenset(FILLERS.split())


def _loose(words: str) -> str:
    stems = (word if word in _FILLERS else word.removesuffix("s") for word in words.replace("in this ", "").split())
    return "".join(stem for stem in stems if stem not in _FILLERS)


_PHRASES = {simple(phrase): field for field, phrases in HEADINGS.items() for phrase in phrases.split(",")}
_EXACT = {_exact(words): field for words, field in _PHRASES.items()}
# Without their filler words these are everyday words ("Open", "What", "Action"), so they must match exactly.
_ONLY_EXACT = {"", "open", "what", "action", "where", "outstanding", "unknown", "state", "task", "phase", "message"}
_LOOSE = {key: field for words, field in _PHRASES.items() if (key := _loose(words)) not in _ONLY_EXACT}


def _field(name: str) -> str:
    words = re.sub(r" for (?:the )?next (?:agent|session)$", "", simple(name))
    if field := _EXACT.get(_exact(words)) or _LOOSE.get(_loose(words)):
        return field
    if _UNTESTED.fullmatch(words):
        return "not_performed"
    if words.startswith("was ist ") and not _NEGATED.search(words) and len(words.split()) == 3:
        return "" if words.endswith(("offen", "erledigt", "fertig", "neu", "passiert", "kaputt")) else "goal"
    fields = {_EXACT.get(_exact(part)) or _LOOSE.get(_loose(part), "") for part in map(simple, _EITHER.split(name))}
    return fields.pop() if len(fields) == 1 else ""


def unnumbered(title: str) -> str:
    found = _NUMBER.match(title[:MAX_TITLE])
    return found[1] + title[found.end() :].lstrip() if found else title


def meaning(title: str, *, hands_over: bool = False) -> Meaning:
    title = unnumbered(" ".join(title.split()))
    bare = title[:MAX_TITLE]
    masked = _ASIDE.sub(lambda aside: " " * len(aside[0]), bare)
    mark = _VALUE.search(masked)
    end = mark.start() if mark else len(bare)
    if not mark and len(title) > MAX_TITLE:
        return Meaning()
    name, value = masked[:end], title[mark.end() :].strip() if mark else ""
    words = simple(name)
    if _FORBIDS.fullmatch(words):
        return Meaning("constraints", words, forbids=True)
    field = "allowed_next_action" if hands_over and _exact(words) in NEXT_ACTION_ALIASES else _field(name)
    remarks = " ".join(_ASIDE.findall(bare[:end]))
    # Text after a colon is content, unless it is a word or two that contradicts the heading, as in "Done: partly".
    if field == "completed" or (field not in ("goal", "summary") and len(value.split()) <= 2):
        remarks += f" {value}"
    if _contradicts(field, remarks, title):
        return Meaning()
    return Meaning(field, _loose(words), value) if field else Meaning()


def _contradicts(field: str, remarks: str, title: str) -> bool:
    words = simple(remarks)
    if field in ("completed", "passed"):
        return is_unfinished(remarks) or bool(_UNFINISHED_MARK.search(title[:MAX_TITLE])) or "?" in title
    if field in ("decisions", "allowed_next_action"):
        return is_unfinished(remarks) and not re.search(r"\b(?:do not|don t)\b.* ?re\w+", words)
    return field != "attempted" and is_over(remarks, field)


def is_unfinished(title: str) -> bool:
    """Return whether the title says that the work is not done, partly done or undone."""
    words = simple(title)
    return any(pattern.search(words) for pattern in (_NEGATED, _PARTLY)) or bool(
        _UNFINISHED_MARK.search(title[:MAX_TITLE])
        or re.search(r"\b(?:reverted|abandoned|rejected|superseded)\b", words)
    )


def is_over(title: str, field: str) -> bool:
    """Return whether the title says that its section no longer applies."""
    words = simple(title)
    was_open = field in ("planned", "open_questions", "awaiting_approval", "not_performed")
    return bool(_PAST.search(words) or (was_open and _CLOSED.search(words) and not _NEGATED.search(words)))


def is_past(title: str) -> bool:
    """Return whether the title marks an earlier session, like `Handoff (old)` but not `Handoff: retire old API`."""
    remarks = (simple(remark) for remark in _ASIDE.findall(title[:MAX_TITLE]))
    return bool(_PAST_SESSION.match(simple(title))) or any(_PAST.fullmatch(remark) for remark in remarks)


def names_a_handoff(title: str) -> bool:
    return bool(_HANDOFF.search(simple(title)))
