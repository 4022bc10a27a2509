"""Makes every HTTP request of notifications: to a checked address, by a deadline, with no proxy or redirect."""

import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from http.client import HTTPException

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError
from urllib3.util import parse_url

from handoffs import clock
from handrail.notifications.transports import addresses, idle_connections
from handrail.notifications.transports.idle_connections import Peer
from handrail.notifications.transports.outcomes import Undelivered

LONGEST_REPLY = 64 * 1024
_TOO_SLOW = "It did not answer in time."


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    cache_control: str = ""


class _NoAnswer(Exception):
    pass


def request(method: str, url: str, headers: Mapping[str, str], body: bytes | None, *, deadline: float) -> Reply:
    """Return a 2xx reply, or raise `Undelivered`. `deadline` is a value of `time.monotonic`."""
    parts = parse_url(url)
    secure = parts.scheme == "https"
    host = (parts.host or "").strip("[]")
    sent = {name: value for name, value in headers.items() if name.lower() != "host"} | {"Host": parts.netloc or ""}
    port = parts.port or (443 if secure else 80)
    # The name is looked up and checked each time, and a kept connection is used only if it leads to such an address.
    peers = [Peer(host, address, port, secure) for address in addresses.resolve(host, port)]
    if kept := idle_connections.take(peers):
        with suppress(_NoAnswer):  # The server may have closed it while it was idle.
            return _exchange(*kept, method, parts.request_uri, sent, body, deadline)
    try:
        return _exchange(*_connect(peers, deadline), method, parts.request_uri, sent, body, deadline)
    except _NoAnswer:
        raise Undelivered("It closed the connection without a proper answer.", rest=True) from None


def _exchange(
    peer: Peer,
    connection: HTTPConnection,
    method: str,
    path: str,
    headers: Mapping[str, str],
    body: bytes | None,
    deadline: float,
) -> Reply:
    # A socket's timeout restarts with each byte, so a very slow reply would never trigger it.
    alarm = threading.Timer(deadline - time.monotonic(), _cut, [connection.sock])
    alarm.daemon = True
    alarm.start()
    is_reusable = False
    try:
        connection.timeout = _left(deadline)
        connection.request(method, path, body, headers, preload_content=False, decode_content=False)
        with connection.getresponse() as response:
            _left(deadline)  # Headers that the deadline cut off would otherwise look complete.
            _require_success(response.status, response.headers.get("Retry-After", ""))
            content = b""
            with suppress(OSError, HTTPError):
                content = response.read(LONGEST_REPLY)
                is_reusable = len(content) < LONGEST_REPLY and response.isclosed() and connection.sock is not None
            return Reply(response.status, content, response.headers.get("Cache-Control", ""))
    except (OSError, HTTPError, HTTPException):
        _left(deadline)
        raise _NoAnswer from None
    finally:
        alarm.cancel()
        if is_reusable:
            idle_connections.keep(peer, connection)
        else:
            connection.close()


def _connect(peers: list[Peer], deadline: float) -> tuple[Peer, HTTPConnection]:
    words = _TOO_SLOW
    for index, peer in enumerate(peers):
        # An address that never answers must leave time to try the next one.
        timeout = _left(deadline) / min(2, len(peers) - index)
        connection = (
            HTTPSConnection(peer.address, peer.port, timeout=timeout, server_hostname=peer.host, ssl_context=_trust())
            if peer.is_secure
            else HTTPConnection(peer.address, peer.port, timeout=timeout)
        )
        try:
            connection.connect()
        except ssl.SSLCertVerificationError:
            words = "Its TLS certificate is not trusted, or is for another name."
        except ssl.SSLError:
            words = "A TLS connection could not be set up."
        except (NewConnectionError, ConnectionError):
            words = "It refused the connection, or could not be reached."
        except (OSError, HTTPError):
            words = _TOO_SLOW
        else:
            return peer, connection
        connection.close()
    raise Undelivered(words, rest=True)


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise Undelivered(_TOO_SLOW, rest=True)
    return left


def _cut(connected: socket.socket) -> None:
    with suppress(OSError):
        # The TLS socket's own `shutdown` would clear state that the reading thread still uses.
        socket.socket.shutdown(connected, socket.SHUT_RDWR)


def _require_success(status: int, retry_after: str) -> None:
    if 300 <= status < 400:
        raise Undelivered(f"It answered {status}. Redirects are not followed: give the final address.")
    if not 200 <= status < 300:
        raise Undelivered(
            f"It answered {status}.",
            rest=status in (429, 502, 503, 504),
            final=status == 410,
            retry_after=min(_seconds(retry_after), 3600),
            status=status,
        )


def _seconds(retry_after: str) -> int:
    """Read a `Retry-After` header, which is a number of seconds or a date."""
    if retry_after.isdecimal():
        return int(retry_after) if len(retry_after) < 9 else 0
    try:
        return max(0, int((parsedate_to_datetime(retry_after) - clock.now()).total_seconds()))
    except (ValueError, TypeError, OverflowError):
        return 0
