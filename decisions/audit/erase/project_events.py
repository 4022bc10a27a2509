"""Blanks events that belong to no task, such as those of a memory value or of a project-wide decision."""

from collections.abc import Callable, Iterable
from typing import Any

from handoffs.digests import digest
from handoffs.models import Event


def rewrite(
    events: Iterable[Event], change: Callable[[Event], dict[str, Any]], *, was_intact: bool = True
) -> dict[str, Any]:
    """Replace each event's data, and return what the event that records the erasure must hold.

    That is the digest of each event's new data, which `verify` then expects in place of the one in the chain. It also
    says whether all was as logged beforehand, or erasing would hide earlier tampering.
    """
    blanked = []
    for event in events:
        was_intact &= digest(event.data) == event.data_digest
        if (left := change(event)) != event.data:
            event.data = left
            event.save(update_fields=["data"])
            blanked.append([event.seq, digest(left)])
    return {"blanked": blanked, "was_intact": was_intact}
