"""Sends a notification to one device through its push service (RFC 8030)."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from email.utils import parseaddr
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from handoffs import clock
from handoffs.digests import digest
from handoffs.models import Person
from handoffs.projects.roles import roles_of
from handrail.notifications.models import Delivery, Device
from handrail.notifications.people import routing
from handrail.notifications.push import validity, wording
from handrail.notifications.transports.outcomes import Gone, NotReached, Undelivered
from handrail.notifications.wording.messages import Flood, Item
from handrail.web.auth import CurrentUser
from handrail.web.inbox_count import waiting_for

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_LIFE = timedelta(days=1)  # how long a push service keeps a message for a device that is off
_TEST_LIFE = timedelta(minutes=5)
_SILENT_FOR = timedelta(minutes=1)  # The rest of a burst updates the first notification without a sound.


def is_set_up() -> bool:
    """Browsers offer push only over TLS and on their own machine."""
    site = urlsplit(settings.PUBLIC_URL or "http://localhost")
    return site.scheme == "https" or site.hostname in LOOPBACK


def reachable(people: Sequence[Person]) -> set[int]:
    return {device.person_id for device in validity.devices_of(people)}


def prepare(delivery: Delivery) -> Callable[[float], str]:
    from handrail.notifications.push import keys

    device = validity.with_sessions(Device.objects.filter(destinations=delivery.destination)).first()
    if device is None or not validity.is_valid(device):
        raise NotReached("The device is signed out.")
    items = [] if delivery.is_test else routing.items_for(delivery)
    notification = _notification(delivery, device, items)
    key = keys.signing_key(device)
    is_urgent = delivery.is_test or any(item.is_escalated or item.review.blocks_agent for item in items)
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Encoding": "aes128gcm",
        "User-Agent": "Handrail",
        "TTL": str(int(_life(items).total_seconds())),
        "Urgency": "high" if is_urgent else "normal",
        "Topic": notification.tag,  # A device that was off gets only the latest message about each project.
    }

    def send(deadline: float) -> str:
        from handrail.notifications.transports import outgoing

        signed = headers | {"Authorization": keys.authorization(key, device.endpoint, _contact())}
        body = keys.encrypt(notification.encode(), device)
        try:
            outgoing.request("POST", device.endpoint, signed, body, deadline=deadline)
        except Undelivered as failure:
            if failure.status in (404, 410):
                raise Gone("The push service no longer knows the device.", final=True) from None
            failure.final = failure.status in (400, 401, 403, 413)  # The same message would be refused again.
            raise
        return "The push service took it."

    return send


def _notification(delivery: Delivery, device: Device, items: list[Item]) -> wording.Notification:
    place = delivery.destination
    waiting = waiting_for(CurrentUser(device.person, roles_of(device.person))).count()
    # The push service reads the tag, so it says nothing of the project. A topic may have 32 characters.
    tag = digest([str(place.pk), delivery.is_test])[:32]
    if delivery.is_test:
        body = "Reviews that wait for you will appear like this."
        return wording.Notification(
            "A test from Handrail", body, reverse("mail_preferences"), tag, waiting, is_test=True
        )
    shows_content = place.project.push_shows_content and validity.is_signed_in(device)
    title, body, path = (wording.with_content if shows_content else wording.without_content)(items, place.project)
    if not validity.is_signed_in(device):
        body = "Sign in to Handrail again to decide."
    follows_another = place.last_tried_at is not None and clock.now() - place.last_tried_at < _SILENT_FOR
    renotify = not follows_another or delivery.attempts > 1 or any(item.is_escalated for item in items)
    return wording.Notification(title, body, path, tag, waiting, renotify)


def _life(items: list[Item]) -> timedelta:
    """A message is not worth delivering once its last review has expired."""
    lives = [
        item.review.expires_at - clock.now() if item.review.expires_at and not isinstance(item, Flood) else LONGEST_LIFE
        for item in items
    ]
    return max(min(max(lives, default=_TEST_LIFE), LONGEST_LIFE), timedelta(0))


def _contact() -> str:
    """The address at which a push service can reach whoever runs this installation."""
    if settings.PUBLIC_URL.startswith("https://"):
        return str(settings.PUBLIC_URL)
    return f"mailto:{parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}"
