"""Django middleware that spares API calls the work that only pages need."""

from collections.abc import Callable
from typing import cast

from csp.middleware import CSPMiddleware
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import resolve

from handrail.web.lazy_loading import load

PAGE_URLS = "handrail.page_urls"
_PAGES = ("/api/v1/", "/api/v1/docs")


class ContentSecurityPolicyMiddleware(CSPMiddleware):
    """Gives JSON a fixed policy that allows nothing. django-csp would build the pages' policy for each response."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if not response.get("Content-Type", "").startswith("application/json"):
            return super().process_response(request, response)
        response.setdefault("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
        return response


def skip_browser_middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Send API calls straight to their view, past the session, CSRF and message middleware."""

    def answer(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/v1/"):
            request.urlconf = PAGE_URLS
            return get_response(request)
        load(settings.ROOT_URLCONF)
        if request.path_info in _PAGES:
            return get_response(request)
        route = request.resolver_match = resolve(request.path_info)
        return cast(HttpResponse, route.func(request, **route.kwargs))

    return answer
