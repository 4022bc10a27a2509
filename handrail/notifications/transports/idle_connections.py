"""Keeps HTTP connections open between requests, since a TLS handshake costs more than the rest of a delivery."""

import threading
import time
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from urllib3.connection import HTTPConnection

KEEP_SECONDS = 1.5  # less than the two seconds after which the least patient common servers close one


class Peer(NamedTuple):
    host: str  # the name that its certificate was checked against
    address: str
    port: int
    is_secure: bool


_idle: list[tuple[Peer, "HTTPConnection", float]] = []
_lock = threading.Lock()


def keep(peer: Peer, connection: "HTTPConnection") -> None:
    with _lock:
        _idle.append((peer, connection, time.monotonic()))


def take(peers: list[Peer]) -> "tuple[Peer, HTTPConnection] | None":
    """Return the most recently used connection to one of these."""
    close_old()
    with _lock:
        for index in reversed(range(len(_idle))):
            if _idle[index][0] in peers:
                return _idle.pop(index)[:2]
    return None


def close_old() -> None:
    with _lock:
        while _idle and time.monotonic() - _idle[0][2] > KEEP_SECONDS:
            _idle.pop(0)[1].close()
