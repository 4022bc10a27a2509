"""Decides which devices may still be sent to.

A device belongs to the session in which it was turned on. That is checked before each message, so whatever ends the
session also ends the device. A session that only ran out is different, since nobody chose to end it: its device is
told for a while longer, without content, so that its owner learns that they must sign in again.
"""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db.models import OuterRef, QuerySet, Subquery

from handoffs import clock
from handoffs.models import Person
from handrail.notifications.models import Device

AFTER_EXPIRY = timedelta(days=30)


def devices_of(people: Sequence[Person]) -> list[Device]:
    return [each for each in with_sessions(Device.objects.filter(person__in=people)) if is_valid(each)]


def with_sessions(devices: QuerySet[Device]) -> QuerySet[Device]:
    """Load what `is_valid` and `is_signed_in` read."""
    expiry = Session.objects.filter(pk=OuterRef("session_key")).values("expire_date")
    return devices.select_related("person").annotate(session_ends=Subquery(expiry)).order_by("created_at", "id")


def is_valid(device: Device) -> bool:
    ends = vars(device)["session_ends"]
    has_session = ends is not None and clock.now() < ends + AFTER_EXPIRY
    # A new password or secret key ends a session without deleting its row. Django notices that by the same hash.
    return has_session and device.person.is_active and device.auth_hash == device.person.get_session_auth_hash()


def is_signed_in(device: Device) -> bool:
    return bool(clock.now() < vars(device)["session_ends"])
