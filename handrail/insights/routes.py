"""Who hands to whom, and how often that loops or fails."""

from dataclasses import dataclass
from functools import cache

from handoffs.document import Kind
from handoffs.flags import is_repetition, warnings_among
from handoffs.models import Status
from handoffs.text import fold
from handrail.insights.figures import Figure, Figures
from handrail.insights.window import Row, Window

NOBODY = "(no receiver)"
_HOPS = {Kind.TRANSFER, Kind.DELEGATION, Kind.RETURN}
_FAILED = {Status.INCOMPLETE, Status.REJECTED, Status.EXPIRED}


@dataclass
class Route:
    ends: tuple[str, str]  # case-folded, since an agent may be spelt differently on each task
    sender: str
    receiver: str
    handoffs: Figure
    looped: Figure
    failed: Figure

    @property
    def trouble(self) -> int:
        return self.looped.count + self.failed.count


def routes_in(window: Window, figures: Figures) -> list[Route]:
    """Return the routes in the window, busiest first."""
    routes: dict[tuple[str, str], Route] = {}
    spellings = {"": NOBODY}
    folded = cache(lambda sender, receiver: (fold(sender), fold(receiver)))
    looping = {row.seq for row in window.remarked if _is_in_a_loop(row)}
    for row in (row for row in window.rows if row.kind in _HOPS):
        ends = folded(row.sender, row.receiver)
        if ends not in routes:
            sender, receiver = spellings.setdefault(ends[0], row.sender), spellings.setdefault(ends[1], row.receiver)
            way = f"from {sender} to {receiver}"
            routes[ends] = Route(
                ends,
                sender,
                receiver,
                figures.of("route", *ends, title=f"Handoffs {way}"),
                figures.of("looped", *ends, title=f"In a loop, {way}"),
                figures.of("failed", *ends, title=f"Incomplete, rejected or expired, {way}"),
            )
        route = routes[ends]
        route.handoffs.rows.append(row)
        if row.seq in looping:
            route.looped.rows.append(row)
        if row.status in _FAILED:
            route.failed.rows.append(row)
    return sorted(routes.values(), key=lambda route: (-route.handoffs.count, route.ends))


def _is_in_a_loop(row: Row) -> bool:
    # A long run without a person raises the same flag, but says nothing about the route.
    return any(map(is_repetition, warnings_among(row.flags)))
