"""The window: the set of handoffs that one view of the Insights page counts."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Subquery, TextField
from django.db.models.functions import Cast

from decisions.models import ReviewKind
from handoffs.models import Project
from handoffs.models.handoffs import SEEN_TWICE

# The page's time grows with the handoffs that it counts, so it counts the larger number only when asked to.
MOST_HANDOFFS, MOST_IF_ASKED = 5_000, 20_000
PERIODS: dict[str, tuple[str, timedelta | None]] = {
    "24h": ("24 hours", timedelta(days=1)),
    "7d": ("7 days", timedelta(days=7)),
    "30d": ("30 days", timedelta(days=30)),
    "90d": ("90 days", timedelta(days=90)),
    "all": ("All", None),
}


def as_text(column: str | Subquery) -> Cast:
    return Cast(column, TextField())


class Row(NamedTuple):
    """A handoff without its document. Its id, time and JSON stay as text, since few rows need them parsed."""

    id: str
    seq: int
    task_id: int
    kind: str
    sender: str
    receiver: str
    status: str
    created: str
    problems_json: str
    flags_json: str

    @property
    def created_at(self) -> datetime:
        moment = datetime.fromisoformat(self.created)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    @property
    def problems(self) -> list[dict[str, Any]]:
        return [] if self.problems_json == "[]" else json.loads(self.problems_json)

    @property
    def flags(self) -> list[dict[str, Any]]:
        return [] if self.flags_json == "[]" else json.loads(self.flags_json)


class Card(NamedTuple):
    """A handoff's own review."""

    handoff_id: str
    state: str
    closed_at: datetime | None
    edit: dict[str, Any]


@dataclass
class Window:
    project: Project
    period: str
    # A figure's link includes these two values, so that its list does not change as time passes or handoffs arrive.
    now: datetime
    last_seq: int
    counts_more: bool = False

    @property
    def most(self) -> int:
        return MOST_IF_ASKED if self.counts_more else MOST_HANDOFFS

    @property
    def query(self) -> str:
        """The parameters that choose this period and this limit."""
        return f"period={self.period}{'&more=1' if self.counts_more else ''}"

    @property
    def since(self) -> datetime:
        length = PERIODS[self.period][1]
        return self.now - length if length else datetime.min.replace(tzinfo=UTC)

    @cached_property
    def _beyond(self) -> tuple[int, datetime] | None:
        """The `seq` and time of the newest handoff beyond the limit.

        The limit goes by arrival, which is indexed.
        """
        newest = self.project.handoffs.filter(seq__lte=self.last_seq).order_by("-seq")
        seq = newest.values_list("seq", flat=True)[self.most : self.most + 1]
        return next(((found, newest.values_list("created_at", flat=True).get(seq=found)) for found in seq), None)

    @property
    def first_seq(self) -> int:
        return self._beyond[0] + 1 if self._beyond else 0

    @property
    def cut_at(self) -> datetime | None:
        """When the newest handoff beyond the limit arrived, or None if the limit does not shorten the period."""
        return self._beyond[1] if self._beyond and self._beyond[1] >= self.since else None

    @cached_property
    def rows(self) -> list[Row]:
        """The handoffs in the window, newest first."""
        found = self.project.handoffs.filter(seq__range=(self.first_seq, self.last_seq), occurred_at__gte=self.since)
        plain = ("seq", "task_id", "kind", "sender", "receiver", "status")
        columns: list[str | Cast] = [as_text("id"), *plain, *map(as_text, ("created_at", "problems", "flags"))]
        return list(map(Row._make, found.exclude(SEEN_TWICE).order_by("-seq").values_list(*columns)))

    @cached_property
    def remarked(self) -> list[Row]:
        """The few rows that have a problem or a flag."""
        return [row for row in self.rows if row.flags_json != "[]" or row.problems_json != "[]"]

    @cached_property
    def cards(self) -> dict[str, Card]:
        found = self.project.reviews.filter(seq__gte=self.first_seq, kind=ReviewKind.HANDOFF)
        return {row[0]: Card(*row) for row in found.values_list(as_text("handoff_id"), *Card._fields[1:])}
