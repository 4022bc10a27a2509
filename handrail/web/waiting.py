"""The header by which a view asks `handrail.server.long_poll` to hold its response until something changes."""

import threading
from dataclasses import dataclass

from django.http import HttpRequest

HEADER = "x-handrail-wait"
# Whether a wait's subject has changed or, if the change is still being committed, an event that is set once it is.
Change = bool | threading.Event
WOKEN = "handrail.woken"  # the key of the `Change` in the ASGI scope of a request that has waited
_LONGEST_COMMIT = 0.25  # seconds. After a slower or a failed one, the request finds nothing new and waits again.


def wait_for_commit(request: HttpRequest) -> None:
    """Call this before a request that may have been woken reads its subject."""
    if isinstance(change := request.META.get("asgi.scope", {}).get(WOKEN), threading.Event):
        change.wait(_LONGEST_COMMIT)


@dataclass(frozen=True)
class Wait:
    project_id: int
    seq: int  # the project's last event when the response was built
    subject: str  # a handoff's or review's id; empty for any event
    seconds: float

    def encode(self) -> str:
        return f"{self.project_id},{self.seq},{self.subject},{self.seconds}"

    @classmethod
    def decode(cls, header: bytes) -> list["Wait"]:
        """Parse the header.

        It can hold several waits, separated by semicolons, since a page waits on several projects.
        """
        parts = (each.split(",") for each in header.decode().split(";"))
        return [cls(int(project), int(seq), subject, float(seconds)) for project, seq, subject, seconds in parts]
