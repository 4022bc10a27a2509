"""How much memory and time one server process gives to slow clients. docs/limits.md states these figures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MB = 1024 * 1024

# The longest wait for a request's headers, for more of its body, or for a reader to take more of a response.
PATIENCE_SECONDS = 30.0
# A body earns one more second for each this many bytes, so a trickle cannot keep its place for ever.
SLOWEST_BYTES_A_SECOND = 8 * 1024
MAX_HEADER_BYTES = 256 * 1024

# Smaller bodies and responses are never refused for lack of room, so verdicts and pages always get through.
SMALL_BODY = 64 * 1024
SMALL_RESPONSE = _MB
KEYED_BODIES = 64 * _MB
FORM_BODIES = 16 * _MB  # Anyone can send these, so they cannot use the room of senders who have a key.
RESPONSES = 64 * _MB

BUSY = "The server is holding as many large requests and responses as it can. Try again."
RETRY_AFTER = {"Retry-After": "2"}


class Budget:
    """A cap on the bytes that all requests together hold in memory. Only the event loop may use it."""

    def __init__(self, size: int) -> None:
        self._free = size

    @contextmanager
    def share(self) -> Iterator[Callable[[int], bool]]:
        """Yield a function that raises one request's share to a size, and returns whether there was room."""
        held = 0

        def reserve(size: int) -> bool:
            nonlocal held
            more = max(size - held, 0)
            if more > self._free:
                return False
            self._free -= more
            held += more
            return True

        try:
            yield reserve
        finally:
            self._free += held
