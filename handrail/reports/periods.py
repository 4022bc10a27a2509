"""A report's period, and the part of the event log that it covers."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

from decisions.audit.verify import Head
from handoffs.models import Project

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
END = datetime(3000, 1, 1, tzinfo=UTC)
# Events are numbered in the order of their times, unless a clock was set back or two servers' clocks differ. The demo
# also backdates its events. So the range of numbers is widened by both of these, and each row's own time decides.
SPARE_TIME = timedelta(hours=1)
SPARE_EVENTS = 2_000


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
        """The lowest and highest `seq` that a row of the period can have. No index of times is needed to find them."""
        first = self._first_seq_at(self.since - SPARE_TIME) - SPARE_EVENTS
        last = self._first_seq_at(self.until + SPARE_TIME) - 1 + SPARE_EVENTS
        return max(first, 1), min(last, self.project.last_seq)

    def _first_seq_at(self, moment: datetime) -> int:
        return bisect_left(range(self.project.last_seq + 1), moment, lo=1, key=self._time_of)

    def _time_of(self, seq: int) -> datetime:
        return self.project.events.filter(seq__gte=seq).order_by("seq").values_list("at", flat=True).first() or END


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)
