"""Django middleware that sends API calls straight to their view, skipping the session, CSRF and message middleware."""

from collections.abc import Callable
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.urls import resolve

_PAGES = ("/api/v1/", "/api/v1/docs")


def skip_browser_middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def answer(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/v1/") or request.path_info in _PAGES:
            return get_response(request)
        route = request.resolver_match = resolve(request.path_info)
        return cast(HttpResponse, route.func(request, **route.kwargs))

    return answer
