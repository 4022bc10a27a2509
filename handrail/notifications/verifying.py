"""Compares a project's channels and webhooks with their events. `decisions.audit.verify` finds this by its name."""

from typing import Any

from django.db.models import Q

from decisions.audit.verify.rows import Break, Row, comparing, read, unlogged
from decisions.audit.verify.setup import Setup
from handoffs.encryption import MissingKey, decrypt
from handoffs.events import types_that_verify
from handrail.notifications import sealing
from handrail.notifications.models import Destination, Kind

Logged = dict[str, tuple[Any, Row]]  # for each fact about a destination, its value and the event that last set it

_COLUMNS = "id kind person_id name place event_types paused after_seq url salt secret"
_CALLED = {
    "kind": "kind",
    "name": "name",
    "place": "address",
    "event_types": "list of events",
    "paused": "being paused",
    "after_seq": "first event to send",
}


def check(setup: Setup) -> None:
    logged = _follow(setup)
    shared = Q(person=None) | Q(kind__in=[Kind.CHANNEL, Kind.WEBHOOK])
    for row in read(setup.scope.of(Destination).filter(shared).order_by("created_at"), _COLUMNS):
        if row.person_id or str(row.id) not in logged:
            raise unlogged(f"The {row.kind} {row.name}")
        _check_destination(row, logged.pop(str(row.id)))
    for facts in logged.values():
        raise Break(f"{_name(facts)} was deleted: event {facts['kind'][1].seq} records it.")


def _follow(setup: Setup) -> dict[str, Logged]:
    logged = {
        place["id"]: {name: (value, setup.event) for name, value in place.items()}
        for place in setup.recorded.get("destinations", [])
    }
    for event in setup.changes(types_that_verify("destination")):
        if event.type.endswith(".removed"):
            logged.pop(event.data["id"], None)
        elif event.type.endswith(".added") or event.data["id"] in logged:
            facts = logged.setdefault(event.data["id"], {})
            facts |= {name: (value, event) for name, value in _set_by(event).items()}
    return logged


def _set_by(event: Row) -> dict[str, Any]:
    """Every event repeats the row's name and place, so those count only in the events that set them."""
    kind, _, what = event.type.partition(".")
    match what:
        case "added":
            return {"kind": kind, "paused": False, "after_seq": event.seq, **event.data}
        case "changed" if event.data.get("new_address"):
            # During an upgrade, a process of the earlier release can still change an address without sealing it.
            return {"address_seal": None, **event.data}
        case "changed":
            return {name: event.data[name] for name in ("name", "event_types")}
        case "paused" | "resumed":
            return {"paused": what == "paused", "after_seq": event.seq}
        case "secret_replaced":
            return {"secret_seal": event.data.get("secret_seal")}
    return {}


def _check_destination(row: Row, facts: Logged) -> None:
    with comparing(_name(facts)) as same:
        for name, called in _CALLED.items():
            value, event = facts[name]
            same(event, **{called: (getattr(row, name), value)})
        # Nothing is sent with what cannot be decrypted, and a restore without the key must leave the log intact.
        seal, event = facts.get("address_seal", (None, event))
        if seal and (url := _decrypted(row.url)) is not None:
            same(event, address=(sealing.address_seal(Destination(url=url, salt=_decrypted(row.salt) or "")), seal))
        seal, event = facts.get("secret_seal", (None, event))
        if seal and (secret := _decrypted(row.secret)) is not None:
            same(event, signing_secret=(sealing.seal_secret(Destination(secret=secret))["secret_seal"], seal))


def _decrypted(stored: str) -> str | None:
    """Return None if the key is missing. A value that is damaged has been changed."""
    try:
        return decrypt(stored)
    except MissingKey as error:
        if error.code == "damaged_secret":
            raise ValueError from None
        return None


def _name(facts: Logged) -> str:
    return f"The {facts['kind'][0]} {facts['name'][0]}"
