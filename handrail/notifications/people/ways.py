"""The table of the ways to reach a person. A row is all that routing, quiet hours and the account page need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Protocol, cast

from django.utils.module_loading import import_string

from handoffs.models import Person, Project
from handrail.notifications.gathering import GATHER
from handrail.notifications.models import Device, Kind, Preference, Scope

ACKNOWLEDGE_SECONDS = 600  # how long RFC 5321 (4.5.3.2.6) lets a mail server take to acknowledge a message


class Transport(Protocol):
    """The functions that a way's module has."""

    def is_set_up(self) -> bool:
        """Whether this installation has the way at all."""

    def reachable(self, people: Sequence[Person]) -> set[int]:
        """Return the ids of those who can be reached this way."""

    @property
    def prepare(self) -> Callable[..., Callable[[float], str]]:
        """Take a `Delivery`, read what it needs, and return a function that sends it by a deadline.

        `routing.items_for` gives the reviews to tell of. The returned function runs on a thread of its own and must
        not use the database. It returns the outcome in words, or raises `Undelivered`.
        """


@dataclass(frozen=True)
class Way:
    kind: Kind
    label: str
    module: str  # the dotted path of its `Transport`, which is imported on first use
    hint: str  # what the account page says to a person who cannot be reached this way yet
    at_once: int  # how many attempts one process may have under way
    default_scope: Scope = Scope.ALL
    delay: timedelta = timedelta(0)  # how long the first message waits for more reviews
    gap: timedelta | None = None  # the least time between two messages about one project; None for the person's pace
    extra_seconds: int = 0  # how much longer than HANDRAIL_DELIVERY_TIMEOUT an attempt may take
    has_devices: bool = False  # whether each of a person's devices is a destination of its own
    only_if_able: bool = True  # whether it leaves out a card that names the person but that they cannot approve
    project_switch: str = ""  # if a project must turn it on, the dotted path of a function that says whether it has

    @property
    def transport(self) -> Transport:
        return cast(Transport, import_module(self.module))

    def is_in_use(self) -> bool:
        return (not self.has_devices or Device.objects.exists()) and self.transport.is_set_up()

    def is_on_in(self, project: Project) -> bool:
        return not self.project_switch or bool(import_string(self.project_switch)(project))

    def scope_in(self, preference: Preference) -> str:
        return preference.scope if self.kind == Kind.MAIL else preference.scopes.get(self.kind, self.default_scope)


# They are tried in this order, unless a person chooses another.
WAYS: dict[str, Way] = {
    way.kind: way
    for way in (
        Way(
            Kind.SLACK,
            "Direct messages in Slack",
            "handrail.slack.direct",
            hint="Type /handrail in Slack to link your account.",
            at_once=4,
            default_scope=Scope.MINE,  # The other cards are in their channels.
            gap=timedelta(seconds=10),
            project_switch="handrail.slack.direct.is_on_in",
        ),
        Way(
            Kind.PUSH,
            "Push notifications",
            "handrail.notifications.push.sending",
            hint="None of your devices has them yet.",
            at_once=16,
            gap=timedelta(seconds=10),
            has_devices=True,
        ),
        Way(
            Kind.MAIL,
            "E-mail",
            "handrail.notifications.transports.mail",
            hint="You have no e-mail address here. Add one in your profile.",
            at_once=3,  # Mail servers allow few connections.
            delay=GATHER,
            extra_seconds=ACKNOWLEDGE_SECONDS,
            only_if_able=False,
        ),
    )
}


def in_order(preference: Preference) -> list[Way]:
    """Return every way in the person's order. One that they have never ranked comes after those that they have."""
    return [WAYS[kind] for kind in dict.fromkeys([*preference.order, *WAYS]) if kind in WAYS]


def in_use() -> list[Way]:
    return [way for way in WAYS.values() if way.is_in_use()]
