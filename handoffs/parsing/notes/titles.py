"""Interprets a heading or a label: which field it names, and whether a remark in it changes that."""

import re
from dataclasses import dataclass
from functools import lru_cache

from handoffs.parsing.vocabulary.names import Match, Named, fields_named, forbids, stem_of
from handoffs.parsing.vocabulary.phrases import NEXT_ACTION_ALIASES
from handoffs.parsing.vocabulary.statements import NEGATED
from handoffs.parsing.vocabulary.terms import MAX_TITLE, simple

_NUMBER = re.compile(
    r"^(\W{0,6}?)\(?(?:\d{1,3}(?:\.\d+)*(?:[.)、．）:\ufe0f\u20e3]+|\s)|(?:[ivx]+|[a-z])[.)]\s|[一二三四五六七八九十]+[、.)）．]"
    r"|[①-⑳])",
    re.I,
)
_ASIDE = re.compile(r"[(\[（【]([^()\[\]（）【】]*)[)\]）】]")
_VALUE = re.compile(r":(?!\d)|：|[—–]|\s--?\s")
_PARTLY = re.compile(
    r"\b(?:partial\w*|partly|mostly|almost|nearly|half|incomplete|in progress|in flight|ongoing|wip|pending|todo|to do"
    r"|to be|planned|proposed|tentative|remaining|blocked|broken|failing|failed|skipped|deferred|needs?|needed"
    r"|awaiting|maybe|teilweise|partiel\w*|parcial\w*|en cours|en curso|casi|presque|fast|частично|почти|в процессе"
    r"|в работе)\b|部分|进行中|進行中|一部|途中|진행중|일부"
)
_PAST = re.compile(
    r"\b(?:old|older|previous|prior|earlier|last session|stale|outdated|obsolete|superseded|archived?|history"
    r"|rejected|reverted|abandoned|cancell?ed|dropped|lifted)\b"
)
_PAST_SESSION = re.compile(
    r"(?:old|older|previous|prior|earlier|last|archived|superseded) (?:session|hand ?off|update)"
)
_CLOSED = re.compile(
    r"\b(?:resolved|answered|closed|done|completed?|fixed|resuelt\w+|gelost|erledigt|behoben|resolus?|решен\w*)\b"
    r"|已解决|已解決|已完成|解決済|해결됨"
)
_UNFINISHED_MARK = re.compile(r"[❌✗✘⏳🚧🟡🔄⬜☐]|(?<!\d)\d\d? ?%")
_HANDOFF = re.compile(r"hand ?(?:off|over)|traspaso|ubergabe|passation|передача|交接|引き継ぎ|引継ぎ|인수인계")
_NAMED_BY_REMARKS = ("planned", "open_questions", "decisions", "constraints", "attempted")


@dataclass(frozen=True)
class Meaning:
    field: str = ""  # empty for a section that is not understood
    name: str = ""  # the same for two spellings of one heading
    value: str = ""  # what follows the name, as in `Goal: ship it`
    forbids: bool = False  # its items would mean the opposite without the heading, as under "Do not"
    match: Match = Match.WHOLE
    also: tuple[str, ...] = ()  # its other fields, if it has several, as "Status and next steps" does


def unnumbered(title: str) -> str:
    found = _NUMBER.match(title[:MAX_TITLE])
    return found[1] + title[found.end() :].lstrip() if found else title


def meaning(title: str, *, hands_over: bool = False) -> Meaning:
    return _meaning(title, hands_over) if len(title) <= MAX_TITLE else _meaning.__wrapped__(title, hands_over)


def label_meaning(title: str) -> Meaning:
    """Interpret a label. Most labels name the subject of one item, so a word such as "rules" in one is not enough."""
    said = meaning(title)
    return said if said.match >= Match.PHRASE else Meaning()


@lru_cache(maxsize=8192)
def _meaning(title: str, hands_over: bool) -> Meaning:
    title = unnumbered(" ".join(title.split()))
    bare = title[:MAX_TITLE]
    masked = _ASIDE.sub(lambda aside: " " * len(aside[0]), bare)
    mark = _VALUE.search(masked)
    end = mark.start() if mark else len(bare)
    if not mark and len(title) > MAX_TITLE:
        return Meaning()
    name, value = masked[:end], title[mark.end() :].strip() if mark else ""
    words, asides = simple(name), _ASIDE.findall(bare[:end])
    named = fields_named(name)
    if forbids(name) and not (named and named[0].field in ("attempted", "not_performed")):
        return Meaning("constraints", words, value, forbids=True, match=Match.PHRASE)
    if hands_over and words.replace(" ", "") in NEXT_ACTION_ALIASES:
        named = (Named("allowed_next_action", Match.WHOLE),)
    if not named:
        return _meaning_of_remark([value, *asides]) if not is_past(title) else Meaning()
    field, remarks = named[0].field, " ".join(asides)
    # Text after a colon is content, unless it is a word or two that contradicts the heading, as in "Done: partly".
    if field == "completed" or (field not in ("goal", "summary") and len(value.split()) <= 2):
        remarks += f" {value}"
    if field == "completed" and len(named) == 1 and named[0].match < Match.WHOLE:
        remarks += f" {name}"
    if _contradicts(field, remarks, title):
        return Meaning()
    also = tuple(other.field for other in named[1:])
    return Meaning(field, stem_of(words), value, match=min(each.match for each in named), also=also)


def _meaning_of_remark(remarks: list[str]) -> Meaning:
    """Interpret a title by a later part of it, as in "Billing: next steps" or "Legacy code (do not touch)"."""
    for remark in filter(None, remarks):
        named = fields_named(remark)
        if len(named) == 1 and named[0].match == Match.WHOLE and named[0].field in _NAMED_BY_REMARKS:
            return Meaning(named[0].field, stem_of(simple(remark)), match=Match.PLACED)
        if re.fullmatch(r"(?:do not|don t|never) (?:touch|edit|modify|change|delete|break|use)", simple(remark)):
            return Meaning("constraints", simple(remark), forbids=True, match=Match.PLACED)
    return Meaning()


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
    return any(pattern.search(words) for pattern in (NEGATED, _PARTLY)) or bool(
        _UNFINISHED_MARK.search(title[:MAX_TITLE])
        or re.search(r"\b(?:reverted|abandoned|rejected|superseded)\b", words)
    )


def is_over(title: str, field: str) -> bool:
    """Return whether the title says that its section no longer applies."""
    words = simple(title)
    was_open = field in ("planned", "open_questions", "awaiting_approval", "not_performed")
    # "Next steps (once the review is done)" and "Blockers (from the last session)" still apply.
    if re.search(r"\b(?:once|after|when|until|if|be|from|carried|since)\b", words):
        return False
    return bool(_PAST.search(words) or (was_open and _CLOSED.search(words) and not NEGATED.search(words)))


def is_past(title: str) -> bool:
    """Return whether the title marks an earlier session, like `Handoff (old)` but not `Handoff: retire old API`."""
    remarks = (simple(remark) for remark in _ASIDE.findall(title[:MAX_TITLE]))
    return bool(_PAST_SESSION.match(simple(title))) or any(_PAST.fullmatch(remark) for remark in remarks)


def names_a_handoff(title: str) -> bool:
    return bool(_HANDOFF.search(simple(title)))
