"""Validates the types of event that a webhook asks for."""

from collections.abc import Sequence
from difflib import get_close_matches

from handoffs.errors import Invalid
from handoffs.events import EVENT_TYPES
from handoffs.text import shorten


def _by_subject() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for subject, _, name in (each.partition(".") for each in EVENT_TYPES):
        names.setdefault(subject, []).append(name)
    return names


BY_SUBJECT = _by_subject()
CHOICES = {*EVENT_TYPES, *(f"{subject}.*" for subject in BY_SUBJECT)}


def unknown_among(event_types: Sequence[str]) -> list[str]:
    return [each for each in event_types if each not in CHOICES]


def checked(event_types: Sequence[str]) -> list[str]:
    """Return the types without duplicates. Refuse a type that does not exist, since it would never be sent."""
    wanted = list(dict.fromkeys(event_types))
    if problems := [{"message": describe_unknown(each)} for each in unknown_among(wanted)[:10]]:
        raise Invalid("bad_event_type", problems[0]["message"], field="event_types", problems=problems)
    return wanted


def describe_unknown(event_type: str) -> str:
    close = [f"{event_type}.*"] if event_type in BY_SUBJECT else get_close_matches(event_type[:60], CHOICES, 1, 0.75)
    advice = f"Did you mean {close[0]}?" if close else "Write it like review.opened, or review.* for all of a subject."
    return f"“{shorten(event_type, 40)}” is not a type of event. {advice}"
