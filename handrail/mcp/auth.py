"""Who may speak MCP. The door puts each request to this view first, and hands on any refusal as it is."""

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
    """The 401 from which a client finds the browser sign-in."""
    response = responses.fail(request, 401, error.code, error.message)
    metadata = base_url(request) + reverse("mcp_metadata")
    invalid = "" if error.code == "key_required" else 'error="invalid_token", '
    response["WWW-Authenticate"] = f'Bearer {invalid}resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
    return response


def _trusts(origin: str, request: HttpRequest, caller: Caller) -> bool:
    """Desktop apps send no origin, or one in a scheme of their own. A hosted app may send its site's."""
    try:
        parts = urlsplit(origin)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https"):
        return not origin or bool(parts.scheme)
    return parts.hostname in (*LOOPBACK, urlsplit(base_url(request)).hostname, urlsplit(caller.app_url).hostname or "")
