"""Dynamic client registration (RFC 7591).

Anyone may register, so nothing is stored: a client's id is its own details, signed.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.core import signing
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import salted_hmac

from handoffs import clock
from handoffs.digests import hash_token
from handoffs.errors import Unreadable
from handoffs.text import shorten
from handrail.mcp.oauth.protocol import AUTH_METHODS, GRANT_TYPES, SCOPES, OAuthError, oauth_endpoint
from handrail.web.json_requests import read_body

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MOST_REDIRECTS, _MOST_CHARACTERS = 10, 1000
# A browser runs or fetches URLs with these schemes itself. It passes any other scheme to an app.
_NOT_APPS = ("javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss")


@dataclass(frozen=True)
class Client:
    client_id: str
    name: str
    redirect_uris: list[str]
    has_secret: bool
    host: str = ""  # that published its metadata document; empty if it registered

    @property
    def hash(self) -> str:
        return hash_token(self.client_id)

    @property
    def secret(self) -> str:
        return salted_hmac("handrail.mcp.client_secret", self.client_id, algorithm="sha256").hexdigest()

    def returns_to(self, uri: str) -> bool:
        return _is_usable(uri) and _on_any_port(uri) in map(_on_any_port, self.redirect_uris)


def find_client(client_id: str) -> Client | None:
    try:
        name, redirect_uris, has_secret, _ = _signer().unsign_object(client_id)
    except signing.BadSignature:
        return None
    return Client(client_id, name, redirect_uris, has_secret)


def destination(uri: str) -> str:
    """Describe where a redirect URI leads, for the consent page. An app can fake its name, but not this."""
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https"):
        # Show the URI and not just its scheme, because some schemes only pass an address on to a browser.
        return f"the app that opens {shorten(uri, 120)}"
    return "an app on your computer" if parts.hostname in LOOPBACK else str(parts.hostname)


@oauth_endpoint
def register(request: HttpRequest) -> HttpResponse:
    try:
        asked = read_body(request)
    except Unreadable as error:
        raise OAuthError("invalid_client_metadata", error.message) from None
    uris = _redirects(asked.get("redirect_uris"))
    name = asked.get("client_name") or ""
    method = asked.get("token_endpoint_auth_method") or "client_secret_basic"
    grants = asked.get("grant_types") or GRANT_TYPES
    if not isinstance(name, str):
        raise OAuthError("invalid_client_metadata", "`client_name` must be text.")
    if method not in AUTH_METHODS:
        raise OAuthError(
            "invalid_client_metadata", f"`token_endpoint_auth_method` is one of {', '.join(AUTH_METHODS)}."
        )
    if not isinstance(grants, list) or "authorization_code" not in grants:
        raise OAuthError("invalid_client_metadata", "`grant_types` must list authorization_code.")
    name, has_secret = shorten(name, 60) or "An unnamed app", method != "none"
    # The random part keeps anyone from learning a client's secret by registering the same details.
    client_id = _signer().sign_object([name, uris, has_secret, secrets.token_urlsafe(12)], compress=True)
    client = Client(client_id, name, uris, has_secret)
    answer = {
        "client_id": client_id,
        "client_id_issued_at": int(clock.now().timestamp()),
        **({"client_secret": client.secret, "client_secret_expires_at": 0} if has_secret else {}),
        "client_name": name,
        "redirect_uris": uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": " ".join(SCOPES),
    }
    return JsonResponse(answer, status=201)


def _signer() -> signing.Signer:
    # The default separator is a colon, which would end the id early in an `Authorization: Basic` header.
    return signing.Signer(salt="handrail.mcp.client_id", sep=".")


def _redirects(uris: Any) -> list[str]:
    if not isinstance(uris, list) or not uris or not all(isinstance(uri, str) for uri in uris):
        raise OAuthError("invalid_redirect_uri", "`redirect_uris` must be a list of addresses.")
    if len(uris) > _MOST_REDIRECTS or sum(map(len, uris)) > _MOST_CHARACTERS:
        limit = f"at most {_MOST_REDIRECTS} addresses, and {_MOST_CHARACTERS:,} characters in all"
        raise OAuthError("invalid_redirect_uri", f"`redirect_uris` takes {limit}.")
    if not all(map(_is_usable, uris)):
        message = "A redirect must use https, http on loopback, or an app's own scheme, with no user name or fragment."
        raise OAuthError("invalid_redirect_uri", message)
    return uris


def _is_usable(uri: str) -> bool:
    """Return whether `uri` may be a redirect URI.

    The rules are strict so that a browser and `urlsplit` agree on the host.
    """
    if not re.fullmatch(r"[A-Za-z][\w+.-]*:[\w\-.~:/?\[\]@!$&'()*+,;=%]+", uri, re.ASCII):
        return False
    try:
        parts = urlsplit(uri)
        if "@" in parts.netloc or parts.port == 0:
            return False
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK
    if parts.scheme == "https":
        return bool(parts.hostname) and "%" not in parts.netloc
    return parts.scheme not in ("", *_NOT_APPS)


def _on_any_port(uri: str) -> str:
    """Remove the port from a loopback URI, because a desktop app listens on whichever port is free (RFC 8252)."""
    return re.sub(r"^(http://(?:localhost|127\.0\.0\.1|\[::1\])):\d+", r"\1", uri)
