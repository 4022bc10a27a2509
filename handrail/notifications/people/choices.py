"""Reads the form on a person's Notifications page. A choice that the form did not offer keeps its stored value."""

from copy import deepcopy
from datetime import time
from typing import Any

from django.http import QueryDict

from handoffs.errors import Invalid
from handrail.notifications.models import Kind, Pace, Preference, Scope
from handrail.notifications.people.quiet_hours import time_zones
from handrail.notifications.people.ways import WAYS, Way, in_order
from handrail.web.forms import Form, NumberField, PresenceField, StringField

# The attributes that each choice sets, other than the scopes of the ways.
_ATTRIBUTES = {
    "pace": ["pace"],
    "order": ["order"],
    "uses_all_ways": ["uses_all_ways"],
    "quiet_hours": ["quiet_from", "quiet_until", "time_zone"],
    "escalations_break_quiet": ["escalations_break_quiet"],
}
_LABELS = {"pace": "How often", "order": "Try them in this order", "uses_all_ways": "Use all of them at once"}


class ChoicesForm(Form):
    pace = NumberField()
    order = StringField()  # the kinds of the ways, separated by spaces
    uses_all_ways = PresenceField()
    is_quiet = PresenceField()
    quiet_from = StringField(strip=True)
    quiet_until = StringField(strip=True)
    time_zone = StringField(strip=True)
    escalations_break_quiet = PresenceField()


def field_of(way: Way) -> str:
    return "scope" if way.kind == Kind.MAIL else f"scope_{way.kind}"


def labels() -> dict[str, str]:
    return _LABELS | {field_of(way): way.label for way in WAYS.values()}


def order_in_words(ways: list[Way]) -> str:
    return ", then ".join(way.label for way in ways)


def read(sent: QueryDict, stored: Preference) -> tuple[Preference, list[str]]:
    """Return the choices as they were sent, unchecked, and the names of those that the form offered."""
    data, chosen, offered = ChoicesForm(sent).cleaned(), deepcopy(stored), []
    for way in WAYS.values():
        if (name := field_of(way)) in sent:
            _set_scope(chosen, way, str(sent[name]))
            offered.append(name)
    if "pace" in sent:
        chosen.pace = data["pace"] or 0
        offered.append("pace")
    if "order" in sent:
        chosen.order, chosen.uses_all_ways = data["order"].split(), data["uses_all_ways"]
        offered += ["order", "uses_all_ways"]
    if "time_zone" in sent:
        chosen.escalations_break_quiet = data["escalations_break_quiet"]
        chosen.quiet_from = chosen.quiet_until = None
        if data["is_quiet"]:
            chosen.quiet_from, chosen.quiet_until = _time(data["quiet_from"]), _time(data["quiet_until"])
            chosen.time_zone = _spelt_as_listed(data["time_zone"])
        offered += ["quiet_hours", "escalations_break_quiet"]
    return chosen, offered


def require_valid(chosen: Preference, *, wants_quiet: bool = False) -> None:
    if not {chosen.scope, *chosen.scopes.values()} <= set(Scope.values) or chosen.pace not in Pace.values:
        raise Invalid("bad_choice", "Choose what to be told about, and how often.")
    if not set(chosen.order) <= set(WAYS):
        raise Invalid("bad_choice", "Choose one of the listed orders.")
    if not wants_quiet:
        return
    if chosen.quiet_from is None or chosen.quiet_until is None:
        raise Invalid("bad_time", "Give the start and the end of your quiet hours, such as 22:00 and 07:00.")
    if chosen.quiet_from == chosen.quiet_until:
        raise Invalid("bad_time", "Quiet hours must end at another time than they start. For silence, choose Nothing.")
    if chosen.time_zone not in time_zones():
        raise Invalid("bad_time_zone", "Choose a time zone from the list, such as Europe/Berlin or America/Chicago.")


def in_words(preference: Preference) -> dict[str, Any]:
    """Return each choice in the form's own words, since a warning about a clash quotes them."""
    start, end = preference.quiet_from, preference.quiet_until
    return {
        **{field_of(way): Scope(way.scope_in(preference)).label for way in WAYS.values()},
        "pace": preference.get_pace_display(),
        "order": order_in_words(in_order(preference)),
        "uses_all_ways": preference.uses_all_ways,
        "quiet_hours": f"{start:%H:%M} to {end:%H:%M} in {preference.time_zone}" if start and end else "",
        "escalations_break_quiet": preference.escalations_break_quiet,
    }


def merged(stored: Preference, chosen: Preference, changed: set[str]) -> Preference:
    """Return the stored choices with the changed ones replaced."""
    result = deepcopy(stored)
    for way in WAYS.values():
        if field_of(way) in changed:
            _set_scope(result, way, way.scope_in(chosen))
    for name in changed & set(_ATTRIBUTES):
        for attribute in _ATTRIBUTES[name]:
            setattr(result, attribute, getattr(chosen, attribute))
    return result


def _set_scope(preference: Preference, way: Way, scope: str) -> None:
    if way.kind == Kind.MAIL:
        preference.scope = scope
    else:
        preference.scopes[way.kind.value] = scope


def _time(text: str) -> time | None:
    try:
        found = time.fromisoformat(text.zfill(5) if ":" in text else text)
    except ValueError:
        return None
    return None if found.tzinfo else found.replace(second=0, microsecond=0)


def _spelt_as_listed(zone: str) -> str:
    wanted = zone.replace(" ", "_").lower()
    return next((name for name in time_zones() if name.lower() == wanted), zone)
