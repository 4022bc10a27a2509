"""The limit on how often one key may write."""

import math
import threading
import time
from collections import defaultdict, deque

from django.conf import settings

from handrail.web.errors.problems import TooMany


class WriteCounter:
    """Counts each key's writes in the last minute. The counts are per process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._times: defaultdict[str, deque[float]] = defaultdict(deque)

    def count(self, key: str) -> None:
        limit, now = settings.RATE_LIMIT, time.monotonic()
        if not limit:
            return
        with self._lock:
            times = self._times[key]
            while times and times[0] <= now - 60:
                times.popleft()
            if len(times) >= limit:
                wait = math.ceil(times[0] + 60 - now)
                message = f"This key has made {limit:,} writes in a minute. Try again in {wait} s."
                raise TooMany("rate_limited", message, retry_after=wait)
            times.append(now)


writes = WriteCounter()
