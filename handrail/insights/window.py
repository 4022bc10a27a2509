"""The window: the set of handoffs that one view of the Insights page counts."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Aggregate, Q, TextField
from django.db.models.functions import Cast

from decisions.models import ReviewKind
from handoffs.db.id_lists import id_list
from handoffs.models import Handoff, Project, Status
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


def as_text(column: str) -> Cast:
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
        return _moment(self.created)

    @property
    def problems(self) -> list[dict[str, Any]]:
        return [] if self.problems_json == "[]" else json.loads(self.problems_json)

    @property
    def flags(self) -> list[dict[str, Any]]:
        return [] if self.flags_json == "[]" else json.loads(self.flags_json)


class Card(NamedTuple):
    """A handoff's own review."""

    state: str
    closed: str | None
    edit_json: str

    @property
    def closed_at(self) -> datetime | None:
        return _moment(self.closed) if self.closed else None

    @property
    def is_edited(self) -> bool:
        return self.edit_json != "{}"


class Group(NamedTuple):
    """Handoffs that count in the same way. Most are only counted, so the database groups them and sends no rows."""

    kind: str
    sender: str
    receiver: str
    status: str
    is_remarked: bool
    seqs: list[int]  # newest first


class _Joined(Aggregate):
    """A group's values, separated by commas."""

    function = "group_concat"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="string_agg(%(expressions)s::text, ',')")


def _moment(text: str) -> datetime:
    # SQLite's times have no offset, and are in UTC.
    return datetime.fromisoformat(text if "+" in text else f"{text}+00:00")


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
    def groups(self) -> list[Group]:
        """Every handoff in the window. The group with the newest comes first."""
        found = self.project.handoffs.filter(seq__range=(self.first_seq, self.last_seq), occurred_at__gte=self.since)
        found = found.exclude(SEEN_TWICE).annotate(is_remarked=~Q(flags=[], problems=[]))
        rows = found.values_list(*Group._fields[:-1]).annotate(seqs=_Joined("seq"))
        groups = [Group._make([*same, sorted(map(int, seqs.split(",")), reverse=True)]) for *same, seqs in rows]
        return sorted(groups, key=lambda group: -group.seqs[0])

    @cached_property
    def seqs(self) -> set[int]:
        return {seq for group in self.groups for seq in group.seqs}

    @cached_property
    def notable(self) -> list[Row]:
        """The handoffs that still wait, or have a problem or a flag, newest first."""
        groups = (group for group in self.groups if group.is_remarked or group.status == Status.PENDING)
        seqs = [seq for group in groups for seq in group.seqs]
        return self.rows(Q(project=self.project, seq__in=id_list(seqs))) if seqs else []

    @cached_property
    def remarked(self) -> list[Row]:
        """The few rows that have a problem or a flag."""
        return [row for row in self.notable if row.flags_json != "[]" or row.problems_json != "[]"]

    @cached_property
    def cards(self) -> dict[Row, Card]:
        """The handoffs that have a review of their own, newest first."""
        found = self.project.reviews.filter(seq__gte=min(self.seqs, default=self.last_seq), kind=ReviewKind.HANDOFF)
        rows = found.values_list("state", as_text("closed_at"), as_text("edit"), *_columns("handoff__"))
        cards = ((Row._make(row[3:]), Card._make(row[:3])) for row in rows)
        return dict(sorted((pair for pair in cards if pair[0].seq in self.seqs), key=lambda pair: -pair[0].seq))

    def rows(self, wanted: Q) -> list[Row]:
        """Load those of these handoffs that are in the window, newest first."""
        found = map(Row._make, Handoff.objects.filter(wanted).values_list(*_columns()))
        return sorted((row for row in found if row.seq in self.seqs), key=lambda row: -row.seq)


def _columns(prefix: str = "") -> list[str | Cast]:
    """Return what makes a `Row`."""
    plain = (prefix + name for name in ("seq", "task_id", "kind", "sender", "receiver", "status"))
    return [as_text(f"{prefix}id"), *plain, *(as_text(prefix + name) for name in ("created_at", "problems", "flags"))]
