"""The Prometheus endpoint at /metrics."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from handrail.web.errors.responses import fail


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return fail(request, 404, "metrics_off", "Metrics are off. Set HANDRAIL_METRICS_TOKEN to turn them on.")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        return fail(request, 401, "bad_token", "Send `Authorization: Bearer` with the value of HANDRAIL_METRICS_TOKEN.")

    from handrail.server.monitoring import collectors

    follower = request.META.get("asgi.scope", {}).get("state", {}).get("follower")
    return HttpResponse(collectors.as_text(waiters=follower.waiting if follower else 0), collectors.CONTENT_TYPE)
