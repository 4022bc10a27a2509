"""Quiet hours, which follow the clock on the person's wall through daylight saving changes."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from handrail.notifications.models import Preference

_MINUTE = timedelta(minutes=1)


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def end_of(preference: Preference, moment: datetime) -> datetime | None:
    """Return when the quiet hours that cover this moment end, or None if it is not in quiet hours."""
    start, end = preference.quiet_from, preference.quiet_until
    if start is None or end is None:
        return None
    minute = moment.astimezone(UTC).replace(second=0, microsecond=0)
    found = _first_minute_outside(start, end, preference.time_zone, minute)
    return found if found > minute else None


@lru_cache(maxsize=1024)
def _first_minute_outside(start: time, end: time, zone_name: str, minute: datetime) -> datetime:
    # Stepping through real time needs no special case for an end that the clocks skip or repeat.
    zone = _zone(zone_name)
    while _is_between(minute.astimezone(zone).time(), start, end):
        minute += _MINUTE
    return minute


def _is_between(now: time, start: time, end: time) -> bool:
    return start <= now < end if start <= end else now >= start or now < end


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):  # A backup can come from a machine that knows newer zones.
        return UTC
