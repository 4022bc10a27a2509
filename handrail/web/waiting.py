"""The header by which a view asks `handrail.server.long_poll` to hold its response until something changes."""

from dataclasses import dataclass

HEADER = "x-handrail-wait"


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
