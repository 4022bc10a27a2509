"""The types of event that a webhook can ask for."""

from collections.abc import Sequence
from difflib import get_close_matches

from handoffs.errors import Invalid
from handoffs.text import shorten

_OF_A_DESTINATION = ("added", "changed", "paused", "resumed", "redelivered", "removed")
BY_SUBJECT: dict[str, tuple[str, ...]] = {
    "handoff": ("received", "held", "released", "approved", "rejected", "expired", "superseded", "withdrawn"),
    "review": ("opened", "changed", "assigned", "escalated", "settled", "expired", "withdrawn"),
    "verdict": ("given",),
    "operation": ("started", "refused", "succeeded", "failed", "doubted", "ruled_out"),
    "task": ("created", "described", "claimed", "edited", "reassigned", "finished", "closed", "reopened", "erased"),
    "decision": ("proposed", "approved", "rejected", "superseded", "withdrawn"),
    "phase": ("signed_off", "sent_back"),
    "phases": ("changed",),
    "comment": ("added",),
    "loop": ("flagged",),
    "readback": ("recorded",),
    "constraint": ("lifted",),
    "memory": ("written",),
    "contract": ("saved", "retired"),
    "policy": ("saved",),
    "project": ("created", "changed", "archived", "restored"),
    "member": ("added", "changed", "removed", "deactivated", "reactivated"),
    "invitation": ("created", "accepted", "revoked"),
    "installation_admin": ("added", "removed"),
    "key": ("created", "revoked"),
    "sign_in": ("reset",),
    "sign_in_link": ("created",),
    "channel": _OF_A_DESTINATION,
    "webhook": (*_OF_A_DESTINATION, "secret_replaced"),
}
ALL = frozenset(f"{subject}.{name}" for subject, names in BY_SUBJECT.items() for name in names)
_CHOICES = ALL | {f"{subject}.*" for subject in BY_SUBJECT}


def unknown_among(event_types: Sequence[str]) -> list[str]:
    return [each for each in event_types if each not in _CHOICES]


def checked(event_types: Sequence[str]) -> list[str]:
    """The types, each once. A type that does not exist is refused, since the webhook would never be sent it."""
    wanted = list(dict.fromkeys(event_types))
    if problems := [{"message": _describe_unknown(each)} for each in unknown_among(wanted)[:10]]:
        raise Invalid("bad_event_type", problems[0]["message"], field="event_types", problems=problems)
    return wanted


def _describe_unknown(event_type: str) -> str:
    close = [f"{event_type}.*"] if event_type in BY_SUBJECT else get_close_matches(event_type[:60], _CHOICES, 1, 0.75)
    advice = f"Did you mean {close[0]}?" if close else "Write it like review.opened, or review.* for all of a subject."
    return f"“{shorten(event_type, 40)}” is not a type of event. {advice}"
