"""How long handoffs waited for people: for their own review, or behind a loop or a sign-off."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from django.db.models import OuterRef, Q, Subquery

from handoffs.document import Kind
from handoffs.flags import FLAGS
from handoffs.models import Event, Handoff, Status
from handoffs.text import fold
from handrail.insights.figures import Bar, Figure, Figures, bars
from handrail.insights.routes import NOBODY
from handrail.insights.window import Row, Window, as_text

_BANDS = {
    "Under a minute": 0,
    "1 to 10 minutes": 60,
    "10 to 60 minutes": 600,
    "1 to 4 hours": 3600,
    "4 to 24 hours": 4 * 3600,
    "A day or more": 24 * 3600,
}


@dataclass
class Waited:
    label: str
    figure: Figure
    seconds: list[float] = field(default_factory=list)

    def add(self, row: Row, seconds: float) -> None:
        self.figure.seqs.append(row.seq)
        self.seconds.append(seconds)

    @property
    def median(self) -> str:
        return in_words(median(self.seconds))

    @property
    def longest(self) -> str:
        return in_words(max(self.seconds))

    @property
    def total(self) -> str:
        return in_words(sum(self.seconds))


@dataclass
class Waits:
    overall: Waited
    unfinished: Figure
    bands: list[Bar]
    routes: list[Waited]  # the most time first
    seconds: dict[int, float]  # by `seq`


def waits_in(window: Window, figures: Figures) -> Waits:
    overall = Waited("", figures.of("waited", title="Waited for people"))
    unfinished = figures.of("waiting", title="Still waiting for people")
    bands = [(label, figures.of("band", label, title=f"Waited {label.lower()}")) for label in _BANDS]
    routes: dict[tuple[str, ...], Waited] = {}
    held, starts, waited = _held(window), list(_BANDS.values()), {}
    pending, cards = Status.PENDING, {row.id: card for row, card in window.cards.items()}
    held_rows = window.rows(Q(pk__in=list(held))) if held else []
    rows = {row.seq: row for row in (*held_rows, *window.notable, *window.cards)}
    for _, row in sorted(rows.items(), reverse=True):
        if row.status == pending:
            end = window.now
            unfinished.seqs.append(row.seq)
        elif card := cards.get(row.id):
            end = card.closed_at or window.now
        elif row.id in held:
            end = held[row.id] or window.now
        else:
            continue
        waited[row.seq] = seconds = max(0, (end - row.created_at).total_seconds())
        overall.add(row, seconds)
        bands[bisect_right(starts, seconds) - 1][1].seqs.append(row.seq)
        is_action = row.kind == Kind.ACTION
        key = (fold(row.sender),) if is_action else (fold(row.sender), fold(row.receiver))
        if key not in routes:
            label = f"Actions of {row.sender}" if is_action else f"{row.sender} → {row.receiver or NOBODY}"
            routes[key] = Waited(label, figures.of("waited", *key, title=f"Waited for people: {label}"))
        routes[key].add(row, seconds)
    return Waits(overall, unfinished, bands=bars(bands), routes=_most_first(routes), seconds=waited)


def _most_first(routes: dict[tuple[str, ...], Waited]) -> list[Waited]:
    return sorted(routes.values(), key=lambda route: -sum(route.seconds))


def _held(window: Window) -> dict[str, datetime | None]:
    """Return the handoffs that the event log shows were held, and when each was released or else settled."""
    flagged = (row for row in window.remarked if any(FLAGS[flag["code"]].waits_behind_card for flag in row.flags))
    tasks = {row.task_id for row in flagged if row.status != Status.RECORDED}
    if not tasks:
        return {}
    events = Event.objects.filter(task__in=tasks, type__in=("handoff.held", "handoff.released")).order_by("seq")
    settled = Subquery(Handoff.objects.filter(pk=OuterRef("handoff_id")).values("settled_at"))
    found = events.filter(occurred_at__gte=window.since).values_list(as_text("handoff_id"), "type", "at", settled)
    return {handoff: at if type == "handoff.released" else settled_at for handoff, type, at, settled_at in found}


def in_words(seconds: float) -> str:
    if seconds < 60:
        return f"{int(seconds)} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count)
