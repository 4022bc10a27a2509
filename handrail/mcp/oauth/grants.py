"""Validation of token requests. oauthlib checks each grant, and uses `_Lookups` to read what is stored."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from oauthlib import common, oauth2  # type: ignore[import-untyped]

from handrail.connected_apps import connections
from handrail.connected_apps.models import Token, TokenKind
from handrail.mcp.oauth.clients import Client
from handrail.mcp.oauth.protocol import SCOPES, OAuthError, check_resource, single

_GRANTS = {"authorization_code": oauth2.AuthorizationCodeGrant, "refresh_token": oauth2.RefreshTokenGrant}
# oauthlib turns every parameter into an attribute of its request object, so it is given only these.
_PARAMETERS = ("grant_type", "code", "code_verifier", "redirect_uri", "refresh_token")
NO_GRANT = "The code or refresh token is unknown, used, expired or revoked, or the verifier is wrong. Sign in again."


def token_offered(request: HttpRequest, find_client: Callable[[HttpRequest], Client]) -> Token:
    """Validate a token request, and return the stored code or refresh token that it may exchange."""
    given = {name: value for name in _PARAMETERS if (value := single(request.POST, name))}
    if (grant := _GRANTS.get(given.get("grant_type", ""))) is None:
        raise OAuthError("unsupported_grant_type", f"Send a form whose `grant_type` is {' or '.join(_GRANTS)}.")
    lookups = _Lookups(find_client(request))
    check_resource(request, request.POST)
    try:
        grant(lookups).validate_token_request(common.Request(request.path, "POST", given))
    except oauth2.OAuth2Error as error:
        raise OAuthError(error.error, error.description or NO_GRANT) from None
    return lookups.token


class _Lookups(oauth2.RequestValidator):  # type: ignore[misc]
    """The database lookups that oauthlib needs.

    An instance serves one request, from an already authenticated client.
    """

    token: Token

    def __init__(self, client: Client) -> None:
        self.client = client

    def authenticate_client(self, request: Any) -> bool:
        request.client = self.client
        return True

    def validate_grant_type(self, *_: Any) -> bool:
        return True

    def validate_code(self, client_id: str, code: str, *_: Any) -> bool:
        return self._find(code, TokenKind.CODE)

    def validate_refresh_token(self, refresh_token: str, *_: Any) -> bool:
        return self._find(refresh_token, TokenKind.REFRESH)

    def get_code_challenge(self, *_: Any) -> str:
        return self.token.connection.code_challenge

    def get_code_challenge_method(self, *_: Any) -> str:
        return "S256"

    def get_default_redirect_uri(self, *_: Any) -> str:
        """OAuth 2.1 lets a client omit the redirect URI here, because PKCE ties the code to the original request."""
        return self.token.connection.redirect_uri

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *_: Any) -> bool:
        return redirect_uri == self.token.connection.redirect_uri

    def get_original_scopes(self, *_: Any) -> list[str]:
        return SCOPES

    def _find(self, secret: str, kind: TokenKind) -> bool:
        token = connections.find_token(secret, kind)
        if token is None or token.connection.client_hash != self.client.hash:
            return False
        self.token = token
        return True
