"""Readers of single values. Each takes a value and its path (for error messages), and returns a plain value."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.dates import read_moment
from handoffs.parsing.text import unix_lines
from handoffs.parsing.values import as_written, plain
from handoffs.text import HIDDEN, shorten

Reader = Callable[[Any, str], Any]
MAX_NAME = 200
_SHORT_KEY = 40
_ROUTES = re.compile(r"/(timeline|briefing|finish|signoffs|questions|comments|constraints/\d+/lift)$")
_BETWEEN_WORDS = re.compile(r"[\s_\-\ufeff\u200b]+")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def wrong(place: str, complaint: str) -> Unreadable:
    return Unreadable("invalid_field", f"`{place}` {complaint}", field=place)


def fold_key(key: str) -> str:
    """Normalize a key, so that `taskRef`, `Task-Ref` and `task ref` are the same."""
    return _fold_short_key(key) if len(key) <= _SHORT_KEY else _fold_key(key)


def _fold_key(key: str) -> str:
    return _BETWEEN_WORDS.sub("", key).casefold()


_fold_short_key = lru_cache(1024)(_fold_key)  # Documents use the same few keys again and again.


def text(value: Any, place: str) -> str:
    if not isinstance(value, str):
        if value is None:
            return ""
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, dict | list):
            raise wrong(place, f"must be text, not {'a list' if isinstance(value, list) else 'an object'}.")
    found = str(value).replace("\r\n", "\n").strip()
    return found if not HIDDEN.match(found) or HIDDEN.sub("", found).strip() else ""


def prose(value: Any, place: str) -> str:
    """Read text, which may be given as a list of lines."""
    if isinstance(value, list):
        return "\n".join(filter(None, (text(line, f"{place}[{n}]") for n, line in enumerate(value))))
    return text(value, place)


def verbatim(value: Any, place: str) -> str:
    """Read text without changing it, because it may have a hash."""
    return str(value) if isinstance(value, str) else text(value, place)


def page(value: Any, place: str) -> str:
    """Read text without changing anything but its line endings."""
    return unix_lines(verbatim(value, place))


def name(value: Any, place: str) -> str:
    found = text(value, place)
    if len(found) > MAX_NAME:
        raise wrong(place, f"is {len(found):,} characters long; the limit is {MAX_NAME}.")
    if not found.isprintable() and any(unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in found):
        raise wrong(place, "must be one line, without tabs or control characters.")
    return found


def path_name(value: Any, place: str) -> str:
    """Read a name that will be part of a URL."""
    found = name(value, place)
    if {".", ".."} & set(found.split("/")):
        raise wrong(place, "cannot be `.` or `..`, or have one between slashes: no link could reach it.")
    return found


def task_ref(value: Any, place: str) -> str:
    found = path_name(value, place)
    if ending := _ROUTES.search(found):
        raise wrong(place, f"cannot end in `{ending[0]}`, which would read as one of a task's routes.")
    return found


def choice(spellings: dict[str, tuple[str, ...]]) -> Reader:
    """Return a reader that accepts one of a few words. `spellings` maps each word to its other spellings."""
    known = {fold_key(other): word for word, others in spellings.items() for other in (word, *others)}

    def read(value: Any, place: str) -> str:
        found = text(value, place)
        word = fold_key(unicodedata.normalize("NFKC", found).removesuffix("."))
        if found and word not in known:
            raise wrong(place, f"is “{shorten(found, 40)}”. Use one of: {', '.join(spellings)}.")
        return known.get(word, "")

    return read


_yes_or_no = choice({"true": ("yes", "on", "1"), "false": ("no", "off", "0")})


def boolean(value: Any, place: str) -> bool | None:
    return {"true": True, "false": False}.get(_yes_or_no(value, place))


def confidence(value: Any, place: str) -> float | None:
    found = text(value, place)
    if not found:
        return None
    try:
        number = float(found.removesuffix("%").replace(",", ".")) / (100 if found.endswith("%") else 1)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise wrong(place, f"is “{shorten(found, 40)}”. Send a number from 0 to 1.")
    return number


def moment(value: Any, place: str) -> str:
    """Read a time in any unambiguous format, and return it as ISO 8601 in UTC."""
    found = text(value, place)
    if not found:
        return ""
    try:
        parsed = _unix_time(found) or read_moment(found)
    except ValueError as error:
        raise wrong(place, str(error)) from None
    if not 1970 <= parsed.year < 3000:
        raise wrong(place, f"is “{shorten(found, 40)}”. Send a time from 1970 to 2999.")
    return parsed.isoformat().replace("+00:00", "Z")


def _unix_time(found: str) -> datetime | None:
    # Ten digits of seconds span 2001 to 2286. Other lengths are more likely dates written without separators.
    if re.fullmatch(r"[1-9][0-9]{9}(\.[0-9]+)?", found):
        return _EPOCH + timedelta(seconds=float(found))
    if re.fullmatch(r"[1-9][0-9]{12}(\.[0-9]+)?", found):
        return _EPOCH + timedelta(milliseconds=float(found))
    return None


def mapping(value: Any, place: str) -> dict[str, Any]:
    """Read an object, treating everything that looks like a number as one."""
    return dict(plain(_object(value, place)))


def record(value: Any, place: str) -> dict[str, Any]:
    """Read an object, keeping a YAML number such as `1.10` as text because it may be a version."""
    return dict(as_written(_object(value, place)))


def _object(value: Any, place: str) -> dict[str, Any]:
    if value is None or value == "" or value == []:
        return {}
    if not isinstance(value, dict):
        raise wrong(place, 'must be an object, such as {"name": "value"}.')
    return value


def anything(value: Any, place: str) -> Any:
    return plain(value)
