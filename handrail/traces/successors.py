"""Finds the receiver of an ADK transfer that names none. It is the next agent to run, whose span may arrive last."""

from datetime import datetime

from django.db.models import Q

from handrail.traces.ancestors import SpanTree, Wait
from handrail.traces.models import NEXT_AGENT, Span
from handrail.traces.spans.facts import AGENT, TRANSFER

_NEARBY = 50
_LONGEST_PAUSE = 50_000_000  # in nanoseconds: the longest pause between two agents that rules out a third between them


def successor(transfer: Span, trail: SpanTree, *, patient_until: datetime, now: datetime) -> Span | None:
    """Return the span of the agent that took over, or None if the transfer had no effect. May raise `Wait`."""
    sender = trail.agent_above(transfer)
    if sender is None:
        return None
    later = trail.beside(transfer).filter(start__gte=transfer.end).exclude(pk=transfer.pk).order_by("start", "-end")
    # Older versions of ADK run the receiver inside the sender's span.
    places = Q(parent_id=sender.parent_id, start__gte=sender.end) | Q(
        parent_id__in=(sender.span_id, transfer.parent_id)
    )
    found = next(iter(later.filter(places, role=AGENT)[:1]), None)
    if found is None:
        raise Wait(NEXT_AGENT)
    between = list(later.filter(start__lt=found.start)[:_NEARBY])
    if any(other.role == TRANSFER and other.parent_id == transfer.parent_id for other in between):
        return None  # it was blocked, and the sender tried again
    if found.parent_id != sender.parent_id:
        return found
    if now < patient_until and not _follows_at_once(sender, found, between, trail):
        raise Wait(NEXT_AGENT, patient_until)
    return found


def _follows_at_once(sender: Span, found: Span, between: list[Span], trail: SpanTree) -> bool:
    """Return whether `found` directly follows `sender`, so that no agent with a late span can have run between."""
    if found.agent == sender.agent:
        return False
    if any(other.start >= sender.end and other.parent_id and not trail.parent(other) for other in between):
        return False
    shortest_turn = min(sender.end - sender.start, found.end - found.start)
    if found.start - sender.end <= min(shortest_turn // 2, _LONGEST_PAUSE):
        return True
    parent = trail.parent(sender)
    return parent is not None and parent.arrived_at == sender.arrived_at == found.arrived_at
