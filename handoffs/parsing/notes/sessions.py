"""Finds the latest part of a note that several sessions have added to."""

import re

from handoffs.parsing.notes.outline import Section
from handoffs.parsing.notes.titles import is_past, names_a_handoff
from handoffs.parsing.vocabulary.terms import MAX_TITLE, simple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_TIME = r"(?:[t ,(]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)? ?(?P<half>[ap]m)?)?"
_DATES = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"\b(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        rf"\b{_DAY}\.?[ -]{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]
# A date such as 01/02/2026 marks a session, but is too ambiguous to sort by.
_AMBIGUOUS_DATE = re.compile(r"\b\d\d?[/.-]\d\d?[/.-]\d{4}\b")
_SESSION = r"(?:session|sessao|sesion|sitzung|hand ?off|update|сессия|会话|セッション|세션)"
_NUMBERED = re.compile(rf"\b{_SESSION} ?(\d{{1,3}})\b")
_LATEST = re.compile(rf"\b(?:latest|current|this|most recent|newest) {_SESSION}|\b(?:latest|current)$|最新")


def _date(title: str) -> tuple[int, ...]:
    for pattern in _DATES:
        if found := pattern.search(" ".join(title[:MAX_TITLE].casefold().split())):
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"]) + 1
            day = (int(found["year"]), month, int(found["day"]))
            if not found["hour"]:
                return day
            hour = int(found["hour"]) % 12 + 12 * (found["half"] == "pm") if found["half"] else int(found["hour"])
            return (*day, hour, int(found["minute"]))
    return ()


def _dated(section: Section) -> tuple[int, ...]:
    stamps = (block.text for block in section.blocks[:5] if simple(block.title) in ("date", "updated", "last updated"))
    return _date(section.title) or _date(next(stamps, ""))


def _numbered(section: Section) -> tuple[int, ...]:
    found = _NUMBERED.search(simple(section.title))
    return (int(found[1]),) if found else ()


def is_session(title: str) -> bool:
    words = simple(title)
    marked = _NUMBERED.search(words) or _AMBIGUOUS_DATE.search(title[:MAX_TITLE])
    named = re.fullmatch(rf"(?:(?:latest|current|this|previous|prior|earlier|last) )?{_SESSION}", words)
    return bool(marked or named or _date(title) or names_a_handoff(title))


def latest(sections: list[Section]) -> Section | None:
    """Return the latest section, or None if that is unclear.

    This goes by headings and dates, because some notes add at the top and some at the bottom. Position only settles a
    tie, where the other dates show which way the note grows.
    """
    sections = [section for section in sections if not is_past(section.title)]
    marked = [section for section in sections if _LATEST.search(simple(section.title))]
    if len(sections) <= 1 or len(marked) == 1:
        return next(iter(marked or sections), None)
    direction = 0
    for order in (_dated, _numbered):
        keys = [order(section) for section in sections]
        if all(keys):
            # A date with no time cannot be ordered against a time on the same day.
            last = max(keys)
            direction = _direction(keys) or direction
            sections = [section for section, key in zip(sections, keys, strict=True) if key == last[: len(key)]]
            if len(sections) == 1:
                return sections[0]
    return (sections[-1] if direction > 0 else sections[0]) if direction else None


def _direction(keys: list[tuple[int, ...]]) -> int:
    """Return 1 if the keys rise throughout, -1 if they fall throughout, and otherwise 0."""
    days = [key[:3] for key in keys]
    return (days == sorted(days)) - (days == sorted(days, reverse=True))
