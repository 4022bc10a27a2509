"""What the OAuth endpoints share: their metadata documents, scopes and error class."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from handoffs.errors import Unreadable
from handrail.web.links import base_url

SCOPES = ["read", "write"]
GRANT_TYPES = ["authorization_code", "refresh_token"]
AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]


class OAuthError(Unreadable):
    """An error whose `code` is one that OAuth defines."""


def oauth_endpoint(view: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorate a view that OAuth clients post to, so that it returns errors in OAuth's format.

    The view reads no cookie, so it needs no CSRF protection.
    """

    @wraps(view)
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except OAuthError as error:
            body = {"error": error.code, "error_description": error.message}
            if error.code == "invalid_client":
                return JsonResponse(body, status=401, headers={"WWW-Authenticate": 'Basic realm="Handrail"'})
            return JsonResponse(body, status=400)

    return csrf_exempt(never_cache(sensitive_post_parameters()(require_POST(answer))))


def single(parameters: QueryDict, name: str) -> str:
    if len(parameters.getlist(name)) > 1:
        raise OAuthError("invalid_request", f"`{name}` was sent more than once.")
    return parameters.get(name, "")


def resource_url(request: HttpRequest) -> str:
    return base_url(request) + reverse("mcp")


def check_resource(request: HttpRequest, parameters: QueryDict) -> None:
    """Refuse a `resource` that is not this server, because tokens are valid only for its /mcp."""
    ours = {_plain(resource_url(request)), _plain(base_url(request))}
    if any(resource and _plain(resource) not in ours for resource in parameters.getlist("resource")):
        raise OAuthError("invalid_target", f"This server gives access only to {resource_url(request)}.")


def _plain(url: str) -> str:
    url = url.lower().rstrip("/") + "/"
    return url.replace(":443/" if url.startswith("https:") else ":80/", "/", 1)


@require_safe
def describe_resource(request: HttpRequest) -> HttpResponse:
    """Serve the protected resource metadata (RFC 9728)."""
    return JsonResponse(
        {
            "resource": resource_url(request),
            "resource_name": "Handrail",
            "authorization_servers": [base_url(request)],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def describe_server(request: HttpRequest) -> HttpResponse:
    """Serve the authorization server metadata (RFC 8414)."""
    base = base_url(request)
    names = ("authorization", "token", "registration", "revocation")
    endpoints: dict[str, Any] = {f"{name}_endpoint": base + reverse(f"oauth_{name}") for name in names}
    return JsonResponse(
        {
            "issuer": base,
            **endpoints,
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "client_id_metadata_document_supported": settings.MCP_CLIENT_DOCUMENTS,
            "authorization_response_iss_parameter_supported": True,
        }
    )
