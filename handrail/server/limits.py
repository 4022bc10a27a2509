"""How much memory and time one server process gives to its clients. docs/limits.md states these figures."""

import sys
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

_MB = 1024 * 1024

# The longest wait for a request's headers, for more of its body, or for a reader to take more of a response.
PATIENCE_SECONDS = 30.0
# A body earns one more second for each this many bytes, so a trickle cannot keep its place for ever.
SLOWEST_BYTES_A_SECOND = 8 * 1024
MAX_HEADER_BYTES = 256 * 1024
MOST_PIPELINED = 100  # requests that a connection may send ahead of their answers

# Smaller bodies and responses are never refused for lack of room, so verdicts and pages always get through.
SMALL_BODY = 64 * 1024
SMALL_RESPONSE = _MB
KEYED_BODIES = 64 * _MB
FORM_BODIES = 16 * _MB  # Anyone can send these, so they cannot use the room of senders who have a key.
RESPONSES = 64 * _MB

WAITERS = 20_000  # requests with a key and `?wait=`
WAITING_BROWSERS = 2_000
_OPEN_FILES = 32_768

RETRY_SECONDS = 1
REFUSAL_PAUSE_SECONDS = 0.2
NO_ROOM = "The server is holding as many large requests and responses as it can. Try again."
OVERLOADED = "The server has more requests than it can take, so nothing was done with this one. Try again."
TOO_MANY_WAITERS = "The server is holding as many waiting requests as it can. Try again."


def allow_open_files() -> int:
    """Raise this process's limit on open files, which is often only 1,024, and return it. Each connection needs one."""
    if sys.platform == "win32":
        return _OPEN_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _OPEN_FILES
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    with suppress(ValueError, OSError):  # macOS can refuse a figure that is under the hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


class Budget:
    """A cap on what all requests hold together, and on what those of one owner hold. Only the event loop may use it."""

    def __init__(self, size: int, *, each: int | None = None) -> None:
        self.free = size
        self.each = each or size
        self.held: Counter[Hashable] = Counter()

    def share(self, owner: Hashable = None) -> "Share":
        return Share(self, owner)


@dataclass(slots=True)
class Share:
    """One request's part of a budget. It is given back at the end of a `with` block."""

    budget: Budget
    owner: Hashable
    size: int = 0

    def reserve(self, size: int, *, must: bool = False) -> bool:
        """Raise this share to `size`, and return whether there was room. With `must`, overdraw the budget instead."""
        budget, more = self.budget, size - self.size
        if more <= 0:
            return True
        others = budget.held[self.owner] - self.size
        # An owner's only request may be larger than the owner's part, or it could never be served.
        if not must and (more > budget.free or (others and others + size > budget.each)):
            return False
        budget.free -= more
        budget.held[self.owner] += more
        self.size = size
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.size:
            self.budget.free += self.size
            self.budget.held[self.owner] -= self.size
            if not self.budget.held[self.owner]:
                del self.budget.held[self.owner]
