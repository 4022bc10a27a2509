"""Finds the part of the event log that covers a span of time, without an index of times."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta

from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Event, Project

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
END = datetime(3000, 1, 1, tzinfo=UTC)
# Events are numbered in the order of their times, unless a clock was set back or two servers' clocks differ. The demo
# also backdates its events. So the range of numbers is widened by both of these, and each row's own time decides.
SPARE_TIME = timedelta(hours=1)
SPARE_EVENTS = 2_000

_TIME = CompiledQuery(
    lambda: Event.objects.filter(project=Param("project"), seq__gte=Param("seq")).order_by("seq").values_list("at")[:1]
)


def seqs_between(project: Project, since: datetime, until: datetime) -> tuple[int, int]:
    """Return the lowest and highest `seq` that a row written between these times can have."""
    first = _first_seq_at(project, min(max(since, BEGINNING), END) - SPARE_TIME) - SPARE_EVENTS
    last = _first_seq_at(project, min(until, END) + SPARE_TIME) - 1 + SPARE_EVENTS
    return max(first, 1), min(last, project.last_seq)


def _first_seq_at(project: Project, moment: datetime) -> int:
    return bisect_left(range(project.last_seq + 1), moment, lo=1, key=lambda seq: _time_of(project, seq))


def _time_of(project: Project, seq: int) -> datetime:
    return next((at for (at,) in _TIME.values(project=project, seq=seq)), END)
