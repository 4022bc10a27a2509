"""Adds and removes a person's devices, and keeps each tied to the session of its browser."""

import re
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from handoffs import clock
from handoffs.digests import digest
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person
from handoffs.projects.roles import roles_of
from handrail.notifications import destinations
from handrail.notifications.models import Delivery, Destination, Device, Kind
from handrail.notifications.people import routing
from handrail.notifications.push import sending, validity

MOST = 10  # devices of one person
COOKIE = "handrail_device"  # It outlasts the session, so that the browser is known at the next sign-in.


def add(request: HttpRequest, person: Person, *, endpoint: str, p256dh: str, auth: str, name: str) -> str:
    """Turn notifications on in this request's browser. Return the value for its cookie."""
    from handrail.notifications.push import keys

    if not sending.is_set_up():
        raise Conflict("no_push", "Push notifications need HANDRAIL_URL to start with https://.")
    _require_push_address(endpoint)
    if not keys.are_usable(p256dh, auth):
        raise Invalid("bad_keys", "The browser's keys for push notifications are not valid. Turn them on again.")
    token = secrets.token_urlsafe(32)
    device = Device(person=person, endpoint=endpoint, p256dh=p256dh, auth=auth, name=name, browser=digest(token))
    device.session_key, device.auth_hash = request.session.session_key or "", person.get_session_auth_hash()
    device.push_key_id = keys.offered().pk
    with transaction.atomic():
        Person.objects.select_for_update(no_key=True).get(pk=person.pk)
        # A browser has one subscription, so whatever it had before is replaced, whoever that belonged to.
        same = [each.pk for each in Device.objects.all() if each.is_readable and each.endpoint == endpoint]
        earlier = list(Device.objects.filter(Q(pk__in=same) | _in_browser_of(request)))
        if len([each for each in validity.devices_of([person]) if each not in earlier]) >= MOST:
            raise Conflict("too_many", f"You can have {MOST} devices. Remove one first.")
        remove(earlier)
        device.save(force_insert=True)
    return token


def remove(devices: Iterable[Device]) -> None:
    """Remove the devices. What they were still to be told, such as a night's reviews, goes to the next way."""
    for device in devices:
        with transaction.atomic():
            # The lock keeps new deliveries from being added to a destination while it is deleted.
            places = Destination.objects.filter(device=device).select_for_update()
            waiting = Delivery.objects.filter(destination__in=list(places), due_at__isnull=False, reviews__isnull=False)
            untold = list(waiting.select_related("destination__project"))
            Device.objects.filter(pk=device.pk).delete()
            for delivery in untold:
                routing.pass_on(delivery.destination, delivery.reviews)


def remove_ended() -> None:
    remove([each for each in validity.with_sessions(Device.objects.all()) if not validity.is_valid(each)])


def send_test(device: Device) -> None:
    # Every delivery belongs to a project, though a test says nothing of it.
    project = next((each for each in roles_of(device.person) if not each.archived_at), None)
    if project is None:
        raise Conflict("no_project", "You are in no active project, so nothing can be sent to you yet.")
    place, _ = project.destinations.get_or_create(person=device.person, kind=Kind.PUSH, device=device)
    if not place.deliveries.filter(due_at__isnull=False, reviews__isnull=True).exists():
        place.deliveries.create(created_at=clock.now(), due_at=place.created_at)


def is_this_browser(device: Device, request: HttpRequest) -> bool:
    return device.session_key == request.session.session_key


def note_sign_in(request: HttpRequest, person: Person) -> None:
    """Carry this browser's device over to its owner's new session, or remove it if someone else has signed in."""
    if COOKIE in request.COOKIES:
        for device in validity.with_sessions(Device.objects.filter(browser=digest(request.COOKIES[COOKIE]))):
            if device.person == person and validity.is_valid(device):
                _tie(device, request, person)
            else:
                remove([device])


def note_sign_out(request: HttpRequest) -> None:
    remove(Device.objects.filter(_in_browser_of(request)))


def note_new_password(request: HttpRequest, person: Person, *, old_session_key: str | None) -> None:
    """Keep the device of the browser that changed the password, since it stays signed in. Remove the others."""
    for device in Device.objects.filter(person=person):
        if device.session_key == old_session_key:
            _tie(device, request, person)
        else:
            remove([device])


def _tie(device: Device, request: HttpRequest, person: Person) -> None:
    if request.session.session_key is None:
        request.session.save()
    tie = {"session_key": request.session.session_key, "auth_hash": person.get_session_auth_hash()}
    Device.objects.filter(pk=device.pk).update(**tie)


def _in_browser_of(request: HttpRequest) -> Q:
    return Q(browser=digest(request.COOKIES.get(COOKIE, ""))) | Q(session_key=request.session.session_key or "")


def _require_push_address(endpoint: str) -> None:
    destinations.place_of(Kind.WEBHOOK, endpoint)
    try:
        parts = urlsplit(endpoint)
        is_secure = parts.scheme == "https" or parts.hostname in sending.LOOPBACK
        # A VAPID token names the service by its host, and the library takes no IPv6 address or empty port there.
        if not (is_secure and endpoint.isascii() and re.fullmatch(r"[\w.-]+(:\d+)?", parts.netloc)):
            raise ValueError
    except ValueError:
        raise Invalid("bad_url", "A push service's address must look like https://push.example.com/abc.") from None
