"""The limit on how often one key may write. It holds for all the processes that share a database.

A key's minute begins with its first write. Each process takes that minute's writes from the database in blocks, and
counts them down in memory, so most writes cost no statement and neither does a refusal.
"""

import math
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from handoffs import clock
from handrail.models import RateWindow
from handrail.web.errors.problems import TooMany

_MINUTE = timedelta(minutes=1)
_BLOCKS = 50  # in a minute's limit. What a process has taken and not used is lost to the others.


@dataclass
class _Lease:
    """The writes that this process may still grant to one key."""

    ends_at: datetime
    left: int = 0
    is_last: bool = False  # The database has no more for this minute.


class WriteCounter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._leases: dict[str, _Lease] = {}

    def count(self, key: str) -> None:
        """Count one write, or raise `TooMany`. Call this outside any transaction."""
        if not (limit := settings.RATE_LIMIT):
            return
        while True:
            now = clock.now()
            with self._lock:
                if (lease := self._leases.get(key)) and _is_current(lease.ends_at, now):
                    if lease.left:
                        lease.left -= 1
                        return
                    if lease.is_last:
                        wait = min(math.ceil((lease.ends_at - now).total_seconds()), 60)
                        message = f"This key has made {limit:,} writes in a minute. Try again in {wait} s."
                        raise TooMany("rate_limited", message, retry_after=wait)
            self._add(key, _take_block(key, limit, now), now)

    def _add(self, key: str, block: _Lease, now: datetime) -> None:
        with self._lock:
            held = self._leases.get(key)
            if held and held.ends_at == block.ends_at:  # Another thread may have taken a block too.
                held.left += block.left
                held.is_last |= block.is_last
            else:
                self._leases = {name: lease for name, lease in self._leases.items() if lease.ends_at > now}
                self._leases[key] = block


def _is_current(ends_at: datetime, now: datetime) -> bool:
    return now < ends_at < now + 2 * _MINUTE  # An end that is far ahead dates from before the clock was set back.


def _take_block(key: str, limit: int, now: datetime) -> _Lease:
    with transaction.atomic():
        windows = RateWindow.objects.select_for_update()
        window, _ = windows.get_or_create(key_hash=key, defaults={"ends_at": now + _MINUTE})
        if not _is_current(window.ends_at, now):
            window.ends_at, window.taken = now + _MINUTE, 0
        size = max(min(math.ceil(limit / _BLOCKS), limit - window.taken), 0)
        window.taken += size
        window.save()
    return _Lease(window.ends_at, size, is_last=window.taken >= limit)


writes = WriteCounter()
