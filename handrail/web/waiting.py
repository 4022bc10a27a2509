"""The header by which a view asks `handrail.server.long_poll` to hold its response until something changes."""

from dataclasses import dataclass

HEADER = "x-handrail-wait"


@dataclass(frozen=True)
class Wait:
    project_id: int
    seq: int  # the project's last event when the answer was made
    subject: str  # a handoff's or review's id; empty for any event
    seconds: float

    def encode(self) -> str:
        return f"{self.project_id},{self.seq},{self.subject},{self.seconds}"

    @classmethod
    def decode(cls, header: bytes) -> list["Wait"]:
        """A page waits on each of its person's projects, and joins them with semicolons."""
        parts = (each.split(",") for each in header.decode().split(";"))
        return [cls(int(project), int(seq), subject, float(seconds)) for project, seq, subject, seconds in parts]
