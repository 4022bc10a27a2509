"""Parses dates and times in any unambiguous format.

The message of each `ValueError` completes the sentence "`field` …".
"""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone

from handoffs.text import shorten

_MONTH_NAMES = "January February March April May June July August September October November December"
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS, _DAYS = _MONTH_NAMES.split(), _DAY_NAMES.split()
_MAX_LENGTH = 100

_COMPACT = re.compile(r"\d{4}(\d{4}|-?W\d\d-?\d)([T ]\d[\d:.,+Z-]*)?|\d{4}-\d\d-\d\dT\d\d(\d\d){0,2}(Z|[+-][\d:]+)?")
_TIME = re.compile(
    r"""(?:(?<=\d)T|(?<![\d:.+])(?<!\d-))
    (?P<hour>\d\d?)
    (?: :(?P<minute>\d\d) (?::(?P<second>\d\d) (?:[.,](?P<fraction>\d+))?)? | (?:\.(?P<dotted>\d\d))?(?=\ ?[AP]\.?M\b))
    (?!\d) (?:\ ?(?P<half>[AP])\.?M\b\.?)?
    (?:\ ?\(?(?:Z|UTC|GMT|UT)(?![A-Z])\)?)?
    (?:\ ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d/.-])(?:\ \([A-Z ]+\)|\ UTC$|\[[A-Z_/]+\])?)?""",
    re.VERBOSE,
)
_FILLERS = {"AT", "ON", "OF", "THE", "UTC", "GMT", "Z"}
_UNKNOWN = "which is not a date. Write it as 2027-01-15, or with a time as 2027-01-15T09:00:00Z."


class _Unclear(Exception):
    """An ambiguous or unrecognized date. Its text follows the quoted value in the error message."""


def read_moment(text: str) -> datetime:
    """Parse a time, and return it in UTC. A time with no zone is taken as UTC, and a date alone as midnight."""
    try:
        return _read(text).astimezone(UTC)
    except OverflowError:
        raise ValueError(f"is “{shorten(text, 40)}”, {_UNKNOWN}") from None


def read_date(text: str) -> date:
    """Return the date as it was written, ignoring any time and zone after it."""
    return _read(text).date()


def _read(text: str) -> datetime:
    try:
        return _parse(text)
    except _Unclear as error:
        complaint = str(error)
    except ValueError:
        complaint = "and there is no such day or time. Check it, and write it as 2027-01-15 or 2027-01-15T09:00:00Z."
    raise ValueError(f"is “{shorten(text, 40)}”, {complaint}")


def _parse(text: str) -> datetime:
    text = " ".join(text.split())
    if len(text) > _MAX_LENGTH:
        raise _Unclear(_UNKNOWN)
    # Word processors turn hyphens into dashes.
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).upper())
    if _COMPACT.fullmatch(text):
        parsed = datetime.fromisoformat(text)
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    clock = _TIME.search(text)
    if clock is None:
        return datetime.combine(_day(text), time(), UTC)
    before, after = text[: clock.start()], text[clock.end() :]
    zone = re.match(r" ?\(?([A-Z]{1,4}T|MSK|[A-Z]+/[A-Z_]+)\b", after)
    if zone and zone[1] not in _FILLERS and not _named(zone[1], _MONTHS + _DAYS):
        raise _Unclear(
            f"and zone names such as {zone[1]} are not read, since many stand for several zones. "
            "Give the offset, as in 2027-01-15T09:00:00-06:00."
        )
    # An offset that is separated from its time would otherwise be read as a number in the date.
    if re.search(r"\+|(^| )-\d", f"{before} {after}"):
        raise _Unclear(_UNKNOWN)
    return datetime.combine(_day(f"{before} {after}"), _time(clock))


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if clock["half"] == "P" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    if int(clock["minutes"] or 0) > 59:
        raise ValueError
    return time(
        hour,
        int(clock["minute"] or clock["dotted"] or 0),
        int(clock["second"] or 0),
        int((clock["fraction"] or "")[:6].ljust(6, "0")),
        timezone(-offset if clock["sign"] == "-" else offset),
    )


def _named(word: str, names: list[str]) -> int:
    """Return the 1-based position of the name that `word` spells or abbreviates, or 0 if there is none."""
    return next((n for n, name in enumerate(names, 1) if len(word) >= 3 and name.upper().startswith(word)), 0)


def _day(text: str) -> date:
    text = re.sub(r"(?<=\d)(ST|ND|RD|TH)\b|[年月日년월일]", " ", text)
    numbers, month, weekday = [], 0, 0
    for word in re.findall(r"[0-9]+|[^0-9 ,./-]+", text):
        if word[0] in "0123456789":
            numbers.append(word)
        elif not month and _named(word, _MONTHS):
            month = _named(word, _MONTHS)
        elif not weekday and _named(word, _DAYS):
            weekday = _named(word, _DAYS)
        elif word not in _FILLERS:
            raise _Unclear(_UNKNOWN)
    day = _from_numbers(numbers, month)
    if weekday and weekday != day.isoweekday():
        raise _Unclear(f"but {day.isoformat()} is a {_DAYS[day.weekday()]}. Correct the day or the date.")
    return day


def _from_numbers(numbers: list[str], month: int) -> date:
    if len(numbers) != (2 if month else 3):
        if len(numbers) == (1 if month else 2):
            raise _Unclear("which lacks a day, a month or a year. Write all three, as in 2027-01-15.")
        raise _Unclear(_UNKNOWN)
    if all(len(number) <= 2 for number in numbers):
        raise _Unclear("whose year is unclear. Write it with four digits, as in 2027-01-15.")
    year_first = len(numbers[0]) == 4
    year, rest = (numbers[0], numbers[1:]) if year_first else (numbers[-1], numbers[:-1])
    if len(year) != 4 or any(len(number) > 2 for number in rest):
        raise _Unclear(_UNKNOWN)
    if month:
        return date(int(year), month, int(rest[0]))
    first, second = map(int, rest)
    if year_first or second > 12 or first == second:
        return date(int(year), first, second)
    day_first = date(int(year), second, first)
    if first > 12:
        return day_first
    raise _Unclear(
        f"which may be {first} {_MONTHS[second - 1]} or {second} {_MONTHS[first - 1]}. "
        f"Write {day_first.isoformat()} or {date(int(year), first, second).isoformat()}."
    )
