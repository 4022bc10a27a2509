"""Authentication for /mcp. `McpEndpoint` sends each request to this view first, and returns any refusal unchanged."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from handoffs.errors import Forbidden
from handrail.mcp.oauth.clients import LOOPBACK
from handrail.mcp.oauth.protocol import SCOPES
from handrail.web.errors import responses
from handrail.web.errors.problems import Unauthorized
from handrail.web.key_auth import Caller, bearer_token, identify
from handrail.web.links import base_url

_PERSONAL = (
    "This is a personal key, which can give verdicts, and a model must never hold one. "
    "Use an agent key (`handrail key add --agent NAME`), or send no key and sign in through the browser."
)


@csrf_exempt
def admit(request: HttpRequest) -> HttpResponse:
    try:
        token = bearer_token(request)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        caller = identify(token, through_mcp=True)
    except Unauthorized as error:
        return _challenge(request, error)
    if caller.actor.is_person:
        raise Forbidden("personal_key_refused", _PERSONAL)
    if not _trusts(request.headers.get("Origin", ""), request, caller):
        raise Forbidden("bad_origin", "Pages of other sites cannot use /mcp.")
    return JsonResponse({"agent": "" if caller.actor.speaks_for_any else caller.actor.name, "writes": caller.writes})


def _challenge(request: HttpRequest, error: Unauthorized) -> HttpResponse:
    """Return a 401 whose `WWW-Authenticate` header tells the client where to find the browser sign-in."""
    response = responses.fail(request, 401, error.code, error.message)
    metadata = base_url(request) + reverse("mcp_metadata")
    invalid = "" if error.code == "key_required" else 'error="invalid_token", '
    response["WWW-Authenticate"] = f'Bearer {invalid}resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
    return response


def _trusts(origin: str, request: HttpRequest, caller: Caller) -> bool:
    """Return whether a request with this `Origin` may use /mcp.

    Desktop apps send no origin, or one with a custom scheme. A hosted app may send the origin of its own site.
    """
    try:
        parts = urlsplit(origin)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https"):
        return not origin or bool(parts.scheme)
    return parts.hostname in (*LOOPBACK, urlsplit(base_url(request)).hostname, urlsplit(caller.app_url).hostname or "")
