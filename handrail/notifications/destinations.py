"""Adds, changes and removes a project's channels and webhooks. Each change logs an event, without the address."""

import base64
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import ip_address
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.encryption import stored_value
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Project
from handoffs.projects.roles import require_admin
from handrail.notifications import sealing
from handrail.notifications.event_types import checked as checked_types
from handrail.notifications.models import Delivery, Destination, Kind, State
from handrail.notifications.transports import addresses
from handrail.notifications.transports.outcomes import Undelivered

MOST = 20  # channels and webhooks in one project
LONGEST_URL = 2000
LONGEST_NAME = 100
NO_PLACE = "nowhere yet"  # shown for one that has no address, if nobody has said where it will send
CHANGEOVER = timedelta(hours=24)
_MANAGE = "change where notifications go"


def add_webhook(
    project: Project, url: str, *, by: Actor, name: str = "", event_types: Sequence[str] = ()
) -> tuple[Destination, str]:
    """Return the webhook and its secret. It is sent later events only: all types, unless `event_types` is given."""
    hook = Destination(kind=Kind.WEBHOOK, url=url, place=_host_of(url), secret=_new_secret())
    hook.event_types = checked_types(event_types)
    return _add(project, hook, name, by), hook.secret


def add_channel(project: Project, url: str, *, by: Actor, name: str = "", only_escalated: bool = False) -> Destination:
    channel = Destination(kind=Kind.CHANNEL, url=url, place=place_of(Kind.CHANNEL, url))
    channel.event_types = channel_types(only_escalated)
    return _add(project, channel, name, by)


def add(project: Project, described: Destination, *, url: str = "", by: Actor) -> Destination:
    """Add one of the kind, name, place and events of an unsaved destination. Without an address, it waits for one."""
    place = Destination(kind=described.kind, url=url, event_types=checked_types(described.event_types), paused=not url)
    place.place = place_of(place.kind, url) if url else described.place
    place.secret = _new_secret() if place.kind == Kind.WEBHOOK else ""
    return _add(project, place, described.name, by)


def place_of(kind: str, url: str) -> str:
    """Check an address, and return what is shown in its place: a webhook's host, or a channel's service."""
    if kind == Kind.WEBHOOK:
        return _host_of(url)
    from handrail.notifications.transports import services

    _require_one_word(url)
    return services.read(url)[0].name


def channel_types(only_escalated: bool) -> list[str]:
    return ["review.escalated"] if only_escalated else ["review.opened", "review.escalated"]


def find(project: Project, destination_id: UUID, *, lock: bool = False) -> Destination:
    rows = project.destinations.select_for_update() if lock else project.destinations.all()
    if place := rows.filter(person=None, pk=destination_id).first():
        return place
    raise NotFound("There is no such channel or webhook in this project.")


def change(
    place: Destination, *, name: str | None = None, event_types: Sequence[str] | None = None, url: str = "", by: Actor
) -> None:
    """Change only the values that are given. Pending deliveries go to the new address."""
    shown = place_of(place.kind, url) if url else ""
    with _managing(place, by) as (place, log):
        before, moved = (place.name, place.event_types), url != "" and ("url" in place.unreadable or url != place.url)
        was_waiting = not place.has_address
        if name is None:
            name = "" if place.name == place.place[:100] else place.name  # A default name follows the address.
        sealed = {}
        if moved:
            place.url, place.place, place.failures, place.rests_until = url, shown, 0, None
            sealed = {"new_address": True, **sealing.seal_address(place)}
            place.save(update_fields=["url", "salt", "place", "failures", "rests_until"])
        place.name = _checked_name(name) or place.place[:100]
        place.event_types = place.event_types if event_types is None else checked_types(event_types)
        if moved or before != (place.name, place.event_types):
            place.save(update_fields=["name", "event_types"])
            _log_change(place, "changed", by, log, event_types=place.event_types, **sealed)
        if moved and was_waiting:
            set_paused(place, False, by=by)


def set_paused(place: Destination, paused: bool, *, by: Actor) -> None:
    """Pause or resume the destination. Events that occur during a pause are never sent."""
    with _managing(place, by) as (place, log):
        if place.paused != paused:
            _require_address(place)
            place.paused, place.after_seq = paused, _log_change(place, "paused" if paused else "resumed", by, log)
            place.save(update_fields=["paused", "after_seq"])


def replace_secret(hook: Destination, *, by: Actor) -> str:
    with _managing(hook, by) as (hook, log):
        if hook.kind != Kind.WEBHOOK:
            raise Invalid("no_secret", "Only a webhook has a signing secret.")
        hook.old_secret, hook.old_secret_until = stored_value(hook, "secret"), log.now + CHANGEOVER
        hook.secret = _new_secret()
        hook.save(update_fields=["secret", "old_secret", "old_secret_until"])
        _log_change(hook, "secret_replaced", by, log, **sealing.seal_secret(hook))
    return hook.secret


def enter_again(place: Destination, *, url: str, secret: str, by: Actor) -> str:
    """Replace what cannot be decrypted. If a webhook needs a secret and none is given, make one and return it."""
    with _managing(place, by) as (place, log):
        if not (lost := place.unreadable):
            raise Conflict("readable", f"The secrets of this {place.kind} can be read again, so nothing was changed.")
        if "url" in lost:
            _require_one_word(url)
            change(place, url=url, by=by)
        _end_backoff(place)
        place.deliveries.filter(due_at__gt=log.now, attempts__gt=0).update(due_at=log.now)
        if "secret" in lost and not secret:
            return replace_secret(place, by=by)
        if "secret" in lost:
            if not re.fullmatch(r"whsec_[A-Za-z0-9+/]{43}=", secret):
                message = "Give the whole signing secret: whsec_ and 44 more characters. Or leave it empty."
                raise Invalid("bad_secret", message, field="secret")
            place = find(log.project, place.pk)
            place.secret = secret
            place.save(update_fields=["secret"])
            _log_change(place, "secret_replaced", by, log, **sealing.seal_secret(place))
    return ""


def remove(place: Destination, *, by: Actor) -> None:
    with _managing(place, by, even_if_archived=True) as (place, log):
        _log_change(place, "removed", by, log)
        find(log.project, place.pk, lock=True).delete()


def send_test(place: Destination, *, by: Actor) -> None:
    with _managing(place, by) as (place, log):
        _require_address(place)
        if not place.deliveries.filter(due_at__isnull=False, event_seq=None, reviews__isnull=True).exists():
            # The early due time puts the test ahead of other deliveries, since someone is waiting for it.
            place.deliveries.create(created_at=log.now, due_at=place.created_at)
        _end_backoff(place)


def failed(place: Destination) -> QuerySet[Delivery]:
    """Return the deliveries that have failed or are waiting for a retry, except tests."""
    rows = place.deliveries.filter(Q(state=State.FAILED) | Q(state=State.PENDING, attempts__gt=0))
    return rows.exclude(event_seq=None, reviews__isnull=True)


def redeliver(place: Destination, delivery_id: int | None, *, by: Actor) -> int:
    """Send one delivery again now or, with no id, all that have failed or await a retry. Return how many."""
    with _managing(place, by) as (place, log):
        if place.paused:
            raise Conflict("paused", f"This {place.kind} is paused. Resume it first.")
        _end_backoff(place)
        rows = failed(place) if delivery_id is None else place.deliveries.filter(pk=delivery_id)
        # A new `created_at` keeps them from being pruned.
        if count := rows.update(state=State.PENDING, due_at=log.now, created_at=log.now):
            _log_change(place, "redelivered", by, log, count=count)
        return count


@contextmanager
def _managing(
    place: Destination, by: Actor, *, even_if_archived: bool = False
) -> Iterator[tuple[Destination, UnitOfWork]]:
    with project_transaction(place.project_id, even_if_archived=even_if_archived) as log:
        require_admin(log.project, by, _MANAGE)
        yield find(log.project, place.pk), log


def _add(project: Project, place: Destination, name: str, by: Actor) -> Destination:
    place.name = _checked_name(name) or place.place[:100]
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, _MANAGE)
        if log.project.destinations.filter(person=None).count() >= MOST:
            raise Conflict("too_many", f"A project can have {MOST} channels and webhooks. Remove one first.")
        place.project, place.created_at = log.project, log.now
        details = {**sealing.seal_address(place), **sealing.seal_secret(place), "paused": place.paused}
        place.after_seq = _log_change(place, "added", by, log, event_types=place.event_types, **details)
        place.save(force_insert=True)
    return place


def _log_change(place: Destination, what: str, by: Actor, log: UnitOfWork, **details: Any) -> int:
    data = {"id": str(place.pk), "name": place.name, "place": place.place, **details}
    return log.append(f"{place.kind}.{what}", by, data).seq


def _require_address(place: Destination) -> None:
    if not place.has_address:
        raise Conflict("no_address", f"This {place.kind} has no address yet. Enter one first.")


def _end_backoff(place: Destination) -> None:
    Destination.objects.filter(pk=place.pk).update(rests_until=None)


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _checked_name(name: str) -> str:
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise Invalid("bad_name", f"A name is one line of at most {LONGEST_NAME} characters.", field="name")
    if "://" in name:
        raise Invalid("bad_name", "The name is shown and logged, so it cannot hold an address.", field="name")
    return name.strip()


def _require_one_word(url: str) -> None:
    if not url or len(url) > LONGEST_URL or not url.isprintable() or " " in url or "\\" in url:
        message = f"Give one address, without spaces or backslashes, of at most {LONGEST_URL} characters."
        raise Invalid("bad_url", message, field="url")


def _host_of(url: str) -> str:
    """Return the URL's host. A private IP address is refused now; a host name is resolved and checked on each send."""
    from urllib3.util import parse_url

    _require_one_word(url)
    try:
        parts = parse_url(url)
        if parts.scheme not in ("http", "https") or not parts.host or parts.port == 0:
            raise ValueError
    except ValueError:
        raise Invalid("bad_url", "The address must look like https://example.com/hook.", field="url") from None
    host = parts.host.strip("[]")
    try:
        addresses.require_allowed(host, parts.port or (443 if parts.scheme == "https" else 80), [ip_address(host)])
    except ValueError:
        pass
    except Undelivered as refusal:
        raise Invalid("private_address", refusal.words, field="url") from None
    return parts.netloc or host
