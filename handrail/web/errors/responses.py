"""Error responses: problem+json for programs, and an HTML page for people."""

import sys
from collections.abc import Callable
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from handoffs.errors import Refused
from handoffs.text import shorten
from handrail.connect import refusals
from handrail.logs import request_id
from handrail.web.errors import database, problems

_HEADINGS = {403: "You cannot do that", 404: "Nothing here", 500: "Something broke", 503: "Try again shortly"}
# These skip the host check, because probes and scrapers call a process by whatever address it has. /healthz reveals
# nothing, and /metrics needs a token.
_FOR_ANY_HOST = ("/healthz", "/metrics")


def fail(request: HttpRequest, status: int, code: str, detail: str, /, **details: Any) -> HttpResponse:
    response: HttpResponse
    if request.path.startswith(("/api/", "/mcp", "/v1/", *_FOR_ANY_HOST)):
        refusals.note(request, code, detail)
        body = problems.problem(status, code, detail, details)
        response = JsonResponse(body, status=status, content_type=problems.CONTENT_TYPE)
    else:
        # Rendered without the request, since the database may be what failed.
        context = {"heading": _HEADINGS.get(status, "That did not work"), "detail": detail, "status": status}
        context |= {
            "code": code,
            "is_inside": not request.path.startswith("/accounts/"),
            "theme": request.COOKIES.get("handrail_theme", ""),
        }
        response = HttpResponse(render_to_string("errors/failure.html", context), status=status)
        response["HX-Retarget"], response["HX-Reswap"], response["HX-Reselect"] = "body", "innerHTML", "main"
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if "retry_after" in details:
        response["Retry-After"] = str(details["retry_after"])
    return response


def explain(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if isinstance(error, Refused):
        return fail(request, problems.status_of(error), error.code, error.message, **error.details)
    if isinstance(error, RequestDataTooBig):
        return fail(request, 413, "too_large", problems.TOO_LARGE)
    if isinstance(error, OperationalError | InterfaceError):
        cause = database.cause_of(error)
        return fail(request, 503, database.CODE, cause.detail, cause=cause.name, retry_after=cause.retry_after)
    return None


class FailureMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            # The host check keeps other sites from reaching a server on localhost by DNS rebinding.
            if request.path not in _FOR_ANY_HOST:
                request.get_host()
        except DisallowedHost:
            detail = "Handrail does not answer to this host name. Set HANDRAIL_URL to the address that people use."
            return fail(request, 400, "unknown_host", detail)
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return fail(request, 400, "bad_address", "The address holds a NUL character.")
        response = self.get_response(request)
        if response.status_code == 405:
            allowed = response.get("Allow", "")
            response = fail(request, 405, "method_not_allowed", f"This address takes only {allowed}.")
            response["Allow"] = allowed
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return explain(request, exception)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return explain(request, exception) or fail(request, 400, "bad_request", "The request is malformed or too big.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return fail(request, 403, "forbidden", "You do not have access to this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return fail(request, 404, "not_found", f"There is nothing at {shorten(request.path)}.")


def too_many_attempts(request: HttpRequest) -> HttpResponse:
    return render(request, "errors/too_many_attempts.html", status=429)


def server_error(request: HttpRequest) -> HttpResponse:
    under = f", under {id}" if (id := request_id.get()) else ""
    detail = f"Handrail failed to handle this. The server's log has the cause{under}."
    # An exception in a middleware comes straight here, and its cause may be that the database is down.
    return explain(request, sys.exception()) or fail(request, 500, "server_error", detail)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = "This form was out of date or came from another site, so nothing was changed. Reload the page."
    return fail(request, 403, "csrf_failed", detail)
