"""Who hands to whom, and how often that loops or fails."""

from dataclasses import dataclass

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
    looping = {row.seq for row in window.remarked if _is_in_a_loop(row)}
    for group in (group for group in window.groups if group.kind in _HOPS):
        ends = fold(group.sender), fold(group.receiver)
        if ends not in routes:
            sender, receiver = map(spellings.setdefault, ends, (group.sender, group.receiver))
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
        route.handoffs.seqs += group.seqs
        route.looped.seqs += looping.intersection(group.seqs)
        if group.status in _FAILED:
            route.failed.seqs += group.seqs
    return sorted(routes.values(), key=lambda route: (-route.handoffs.count, route.ends))


def _is_in_a_loop(row: Row) -> bool:
    # A long run without a person raises the same flag, but says nothing about the route.
    return any(map(is_repetition, warnings_among(row.flags)))
