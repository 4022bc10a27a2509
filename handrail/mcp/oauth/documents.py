"""Client ID metadata documents: a client's id is an HTTPS address, and the JSON at that address describes the client.

Only the consent page fetches one, so a stranger cannot make Handrail send a request. The token endpoint needs no
document: such a client has no secret, and its codes and tokens are tied to its id.
"""

import re
import threading
import time
from typing import Any
from urllib.parse import unquote

from django.conf import settings

from handoffs.errors import Refused
from handoffs.parsing.json_text import read_json
from handoffs.parsing.text import decode
from handoffs.text import shorten
from handrail.mcp.oauth.clients import Client
from handrail.mcp.oauth.protocol import OAuthError
from handrail.notifications.transports.outcomes import Undelivered

MOST_BYTES = 10_000
MOST_SECONDS = 5.0
MOST_KEPT = 100
KEPT_SECONDS, LONGEST_KEPT_SECONDS = 300, 3600  # the first applies if the answer names no `max-age`
# It is strict so that the host which a person reads is the one that was asked. It has no user name or fragment.
_ADDRESS = re.compile(
    r"https://(?P<host>(?:[\w.-]{1,253}|\[[0-9A-Fa-f:.]+\])(?::(?P<port>\d{1,5}))?)"
    r"(?P<path>/[\w\-.~:/@!$&'()*+,;=%]{1,1000})(?:\?[\w\-.~:/?@!$&'()*+,;=%]{0,1000})?",
    re.ASCII,
)

_kept: dict[str, tuple[Client, float]] = {}  # each with the `time.monotonic` at which it expires, oldest first
_lock = threading.Lock()
_fetching = threading.BoundedSemaphore(2)  # A fetch holds one of the few threads that serve every page.


def is_address(client_id: str) -> bool:
    """A registered client's id is signed data, and never starts like an address."""
    return client_id.lower().startswith(("https://", "http://"))


def described_client(address: str) -> Client:
    if not settings.MCP_CLIENT_DOCUMENTS:
        raise _refusal("This app names itself by an address, which is turned off here. It must register instead.")
    host = _host_of(address)
    if (kept := _kept.get(address)) and kept[1] > time.monotonic():
        return kept[0]
    try:
        body, seconds = _fetch(address)
    except Undelivered as error:
        raise _refusal(f"Handrail could not fetch this app's description from {host}. {error.words}") from None
    try:
        client = _read(body, address, host)
    except ValueError as error:
        raise _refusal(f"The description of this app at {host} cannot be used. {error}") from None
    with _lock:
        _kept.pop(address, None)
        _kept[address] = (client, time.monotonic() + seconds)
        if len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]
    return client


def _host_of(address: str) -> str:
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"] or 443) < 2**16 or {".", ".."} & set(unquote(found["path"]).split("/")):
        raise _refusal(
            "This app's `client_id` must be an https address with a path, in ASCII, "
            "and with no user name, fragment or dots for a folder."
        )
    return found["host"].lower()


def _fetch(address: str) -> tuple[bytes, int]:
    """Return the document, and for how many seconds it may be kept."""
    from urllib3.exceptions import LocationParseError

    from handrail.notifications.transports import outgoing

    if not _fetching.acquire(blocking=False):
        raise Undelivered("Handrail is waiting for other apps' descriptions. Try again in a few seconds.")
    headers, deadline = {"Accept": "application/json", "User-Agent": "Handrail"}, time.monotonic() + MOST_SECONDS
    try:
        reply = outgoing.request("GET", address, headers, None, deadline=deadline)
    except LocationParseError:
        raise Undelivered("Its address is not a valid one.") from None
    finally:
        _fetching.release()
    if time.monotonic() >= deadline:
        raise Undelivered("It did not answer in time.")
    if reply.status != 200:
        raise Undelivered(f"It answered {reply.status}, and not 200.")
    if re.search(r"no-store|no-cache", reply.cache_control, re.IGNORECASE):
        return reply.body, 0
    age = re.search(r'max-age="?([0-9]{1,12})', reply.cache_control, re.IGNORECASE)
    return reply.body, min(int(age[1]), LONGEST_KEPT_SECONDS) if age else KEPT_SECONDS


def _read(body: bytes, address: str, host: str) -> Client:
    """Raise `ValueError` if the document is not valid. No message quotes it, since it may come from a private host."""
    if len(body) > MOST_BYTES:
        raise ValueError(f"It is over the limit of {MOST_BYTES:,} bytes.")
    try:
        document = read_json(decode(body))
    except Refused:
        document = None
    if not isinstance(document, dict):
        raise ValueError("It must be one JSON object.")
    if document.get("client_id") != address:
        raise ValueError("Its `client_id` must be exactly the address that it was fetched from.")
    name = document.get("client_name") or host
    if not isinstance(name, str):
        raise ValueError("Its `client_name` must be text.")
    if not (redirect_uris := _texts(document, "redirect_uris", [])):
        raise ValueError("Its `redirect_uris` must list at least one address.")
    for field, needed in (("grant_types", "authorization_code"), ("response_types", "code")):
        if needed not in _texts(document, field, [needed]):
            raise ValueError(f"Its `{field}` must list {needed}.")
    method = str(document.get("token_endpoint_auth_method") or "none")
    methods = _texts(document, "token_endpoint_auth_methods_supported", [method])
    if any(each.startswith("client_secret") for each in (*document, method, *methods)):
        raise ValueError("It is public, so it cannot hold or ask for a client secret.")
    if "none" not in methods:
        raise ValueError("It must offer the authentication method `none`, since Handrail supports no other for it.")
    return Client(address, shorten(name, 60) or host, redirect_uris, has_secret=False, host=host)


def _texts(document: dict[str, Any], field: str, default: list[str]) -> list[str]:
    value = default if document.get(field) is None else document[field]
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise ValueError(f"Its `{field}` must be a list of texts.")
    return value


def _refusal(message: str) -> OAuthError:
    return OAuthError("invalid_client", message)
