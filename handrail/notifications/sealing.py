"""Seals of a destination's address and signing secret. Its events hold them, so that `verify` notices a change."""

import secrets
from typing import Any

from handoffs.digests import digest
from handoffs.models import Project
from handrail.notifications.models import Destination


def seal_address(place: Destination) -> dict[str, str]:
    """Give the address a new salt, which the caller must save with it.

    Every agent can read events, and an address can be as short as a topic's name. The salt keeps them from guessing it.
    """
    place.salt = secrets.token_hex(16) if place.url else ""
    return {"address_seal": address_seal(place)}


def address_seal(place: Destination) -> str:
    return digest([place.salt, place.url])


def seal_secret(place: Destination) -> dict[str, str]:
    return {"secret_seal": digest(place.secret)}


def seal_all(project: Project) -> list[dict[str, Any]]:
    """Describe the project's channels and webhooks as they are now. What cannot be decrypted gets no seal."""
    described = []
    for place in project.destinations.filter(person=None).order_by("created_at"):
        facts = {name: getattr(place, name) for name in ("kind", "name", "place", "event_types", "paused", "after_seq")}
        if "url" not in place.unreadable:
            facts |= seal_address(place)
            place.save(update_fields=["salt"])
        if "secret" not in place.unreadable:
            facts |= seal_secret(place)
        described.append({"id": str(place.pk), **facts})
    return described
