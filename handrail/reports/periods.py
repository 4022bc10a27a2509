"""A report's period, and the part of the event log that it covers."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

from decisions.audit.verify import Head
from handoffs.models import Project
from handrail.audit.times import BEGINNING, END, seqs_between


@dataclass
class Period:
    """From `since` until just before `until`, up to the last event that existed when the project was loaded."""

    project: Project
    since: datetime = BEGINNING
    until: datetime = END

    @classmethod
    def of_days(cls, project: Project, first: date, last: date) -> "Period":
        return cls(project, _midnight(first), _midnight(last + timedelta(days=1)))

    @property
    def first_day(self) -> date:
        return self.since.date()

    @property
    def last_day(self) -> date:
        return (self.until - timedelta.resolution).date()

    @property
    def head(self) -> Head:
        return Head.of(self.project)

    @cached_property
    def seqs(self) -> tuple[int, int]:
        """The lowest and highest `seq` that a row of the period can have."""
        return seqs_between(self.project, self.since, self.until)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)
