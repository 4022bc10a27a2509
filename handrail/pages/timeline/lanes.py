"""One lane for each agent, and each handoff as a mark between two of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from os.path import commonprefix

from django.template.loader import render_to_string

from handoffs.document import Kind
from handoffs.models import Handoff, Status

MAX_LANES = 16
# Roughly how many characters a lane heading shows when upright, and when slanted (with more than four lanes).
_UPRIGHT, _SLANTED = 10, 16


@dataclass(frozen=True)
class Hop:
    """Where a handoff's mark goes, in percent of the lanes' width."""

    start: str
    end: str
    head: str  # right, left or cross; square for an action, ring for a note
    dashed: bool


@lru_cache(maxsize=1024)
def drawn(hop: Hop) -> str:
    """Render a hop's mark. It is cached because a page has many marks, but few distinct ones."""
    return render_to_string("tasks/hop.html", {"hop": hop})


def headings_for(names: Sequence[str]) -> list[str]:
    """Shorten names that would be truncated to the same text by removing what they share: `cus…billing`, `cus…tech`."""
    visible, headings = _SLANTED if len(names) > 4 else _UPRIGHT, []
    for name in names:
        alike = [other for other in names if other[:visible] == name[:visible]]
        shared = commonprefix(alike) if len(alike) > 1 and len(name) > visible else ""  # noqa: RUF071
        # Keep the word in which the names begin to differ, or its last letters if it is long.
        last_word = re.split(r"[\W_]|(?<=[a-z])(?=[A-Z])", shared)[-1]
        kept = len(last_word) if len(last_word) <= 3 or name == shared else 3
        headings.append(f"{name[:3]}…{name[len(shared) - kept :]}" if len(shared) - kept > 4 else name)
    # With three or more names, some may still start alike. A leading number always tells them apart.
    seen = Counter(heading[:visible] for heading in headings)
    return [f"{n} {text}" if seen[text[:visible]] > 1 else text for n, text in enumerate(headings, start=1)]


class Lanes:
    def __init__(self, agents: Sequence[str], handoffs: Sequence[Handoff]) -> None:
        """An agent keeps its lane from page to page, unless the task has more agents than there are lanes."""
        here = dict.fromkeys(agent for handoff in handoffs for agent in (handoff.sender, handoff.receiver) if agent)
        names = list(dict.fromkeys([*agents, *here]))
        if len(names) > MAX_LANES:
            names = [name for name in names if name in here]
        self.count = min(len(names), MAX_LANES)
        self._places = {name: (min(n, self.count - 1) + 0.5) * 100 / self.count for n, name in enumerate(names)}
        shown = names if len(names) <= MAX_LANES else [*names[: MAX_LANES - 1], f"{len(names) - MAX_LANES + 1} others"]
        self.named = [(name, f"{self._places[agent]:.1f}%") for name, agent in zip(shown, names, strict=False)]
        self.headings = list(zip(shown, headings_for(shown), strict=True))

    def hop(self, handoff: Handoff) -> Hop:
        start = self._places.get(handoff.sender, 50)
        end = self._places.get(handoff.receiver, start)
        if handoff.kind in (Kind.ACTION, Kind.NOTE):
            end, head = start, "square" if handoff.kind == Kind.ACTION else "ring"
        else:
            if end == start:  # to nobody yet, or to itself
                end = start + 40 / max(self.count, 1)
            head = "right" if end > start else "left"
            if handoff.status in (Status.INCOMPLETE, Status.REJECTED):
                end, head = (start + end) / 2, "cross"
        went_ahead = handoff.status in (Status.APPROVED, Status.RECORDED)
        return Hop(f"{start:.1f}%", f"{end:.1f}%", head, dashed=not went_ahead and head != "cross")

    def span(self, handoffs: Sequence[Handoff]) -> tuple[str, str]:
        """Return the left edge and the width of a box around these handoffs' lanes."""
        places = [self._places.get(name, 50) for h in handoffs for name in (h.sender, h.receiver or h.sender)]
        margin = min(35 / max(self.count, 1), 6)
        return f"{min(places) - margin:.1f}%", f"{max(places) - min(places) + 2 * margin:.1f}%"
