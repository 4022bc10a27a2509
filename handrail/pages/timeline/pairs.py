"""Links each delegation on a timeline with its return."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from handoffs.document import Kind
from handoffs.models import Handoff, Status

_WENT_AHEAD = (Status.APPROVED, Status.RECORDED)


@dataclass(frozen=True)
class Pair:
    text: str
    number: int | None = None  # the number of the other handoff
    headline: str = ""
    tone: str = ""


def pairs_of(handoffs: Sequence[Handoff], numbered: dict[UUID, Handoff]) -> dict[UUID, Pair]:
    """Return a `Pair` for each delegation and return. `numbered` must hold the delegations that these returns close."""
    delegations = [h for h in handoffs if h.kind == Kind.DELEGATION and h.status in _WENT_AHEAD]
    closing = Handoff.objects.filter(closes__in=[h.pk for h in delegations], status__in=(*_WENT_AHEAD, Status.PENDING))
    returns = {
        h.closes: h for h in closing.only("closes", "number", "status", "headline", "paused_by").order_by("number")
    }
    pairs = {h.pk: _return_of(h, returns.get(h.pk)) for h in delegations}
    for handoff in handoffs:
        if handoff.closes and (asked := numbered.get(handoff.closes)):
            pairs[handoff.pk] = Pair("reports on", asked.number, asked.headline)
        elif handoff.kind == Kind.RETURN and handoff.observed:
            pairs[handoff.pk] = Pair("its delegation was not seen")
    return pairs


def _return_of(delegation: Handoff, found: Handoff | None) -> Pair:
    if found and found.status == Status.PENDING:
        waits = "is held by a pause" if found.paused_by else "waits for review"
        return Pair(f"still open: its report {waits} in", found.number, found.headline, "info")
    if found:
        return Pair("returned in", found.number, found.headline)
    if not delegation.awaits_return:
        # A trace can show that a delegation ended without recording a separate return.
        return Pair("ended, with no return recorded")
    return Pair("still open: no return was seen" if delegation.observed else "still open: no return yet", tone="info")
