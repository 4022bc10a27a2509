"""The token and revocation endpoints."""

import base64
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare

from handoffs.actors import SYSTEM
from handrail.connected_apps import connections
from handrail.connected_apps.models import TokenKind
from handrail.mcp.oauth import documents
from handrail.mcp.oauth.clients import Client, find_client
from handrail.mcp.oauth.protocol import SCOPES, OAuthError, oauth_endpoint, single


@oauth_endpoint
def give_tokens(request: HttpRequest) -> HttpResponse:
    from handrail.mcp.oauth import grants

    token = grants.token_offered(request, _client)
    if (tokens := connections.exchange(token)) is None:
        raise OAuthError("invalid_grant", grants.NO_GRANT)
    return JsonResponse(
        {
            "token_type": "Bearer",
            "access_token": tokens[0],
            "refresh_token": tokens[1],
            "expires_in": int(connections.LASTS[TokenKind.ACCESS].total_seconds()),
            "scope": " ".join(SCOPES) if token.connection.can_write else "read",
        }
    )


@oauth_endpoint
def revoke_token(request: HttpRequest) -> HttpResponse:
    """Revoke a connection when its app signs out (RFC 7009). An unknown token is not an error."""
    client = _client(request)
    if not (secret := single(request.POST, "token")):
        raise OAuthError("invalid_request", "Send the `token` to revoke.")
    token = connections.find_token(secret, TokenKind.ACCESS, TokenKind.REFRESH)
    if token and token.connection.client_hash == client.hash:
        connections.revoke(token.connection, by=SYSTEM)
    return JsonResponse({})


def _client(request: HttpRequest) -> Client:
    client_id, secret = single(request.POST, "client_id"), single(request.POST, "client_secret")
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            client_id, secret = map(unquote, base64.b64decode(credentials).decode().split(":", 1))
        except ValueError:
            raise OAuthError("invalid_client", "The `Authorization` header is not Basic's id:secret.") from None
    if documents.is_address(client_id):
        if secret:
            raise OAuthError("invalid_client", "A client whose id is an address has no secret. Send none.")
        return Client(client_id, name="", redirect_uris=[], has_secret=False)
    client = find_client(client_id)
    if client is None or (client.has_secret and not constant_time_compare(secret, client.secret)):
        raise OAuthError("invalid_client", "This client is not registered here, or its secret is wrong.")
    return client
