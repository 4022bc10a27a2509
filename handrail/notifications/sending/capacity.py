"""Shares one process's attempts among destinations, so that slow ones cannot use them all."""

from collections import Counter, defaultdict
from typing import NamedTuple
from uuid import UUID

from handrail.notifications.models import Kind
from handrail.notifications.people.ways import WAYS

# Each kind has its own limit, so a hanging mail server delays no webhook.
AT_ONCE: dict[str, int] = {Kind.WEBHOOK: 64, Kind.CHANNEL: 8, **{kind: way.at_once for kind, way in WAYS.items()}}


class Pool(NamedTuple):
    """The destinations that compete for the same attempts."""

    kind: str
    is_failing: bool


class Capacity:
    """Counts the attempts under way. Destinations that are failing may have a third of their kind's limit."""

    def __init__(self) -> None:
        self._busy: dict[Pool, Counter[UUID]] = defaultdict(Counter)

    def add(self, pool: Pool, destination_id: UUID) -> None:
        self._busy[pool][destination_id] += 1

    def remove(self, pool: Pool, destination_id: UUID) -> None:
        self._busy[pool] -= Counter([destination_id])

    def free(self, pool: Pool) -> int:
        limit = AT_ONCE[pool.kind]
        working, failing = (self._busy[Pool(pool.kind, is_failing)].total() for is_failing in (False, True))
        free = limit - working - failing
        return min(free, max(1, limit // 3) - failing) if pool.is_failing else free

    def room_for(self, pool: Pool, destination_id: UUID) -> int:
        """Return how many more attempts the destination may have.

        Those that are busy share two thirds of the limit equally, which leaves room for one that is idle to start.
        """
        busy = self._busy[pool]
        share = max(1, AT_ONCE[pool.kind] * 2 // 3 // (len(busy) + (destination_id not in busy)))
        return max(0, min(self.free(pool), share - busy[destination_id]))
