"""The health check at /healthz."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from handoffs.models import Project
from handrail.stored_secrets import inventory


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Check the database. The broker is not checked, because this process can serve every request without it."""
    Project.objects.exists()  # a failure here is a 503, as in any view
    if inventory.count_unreadable():
        # Still 200, because the pages on which an admin enters the secrets again must stay reachable.
        problem = "This process lacks the encryption key of some stored secrets. Run `handrail encryption status`."
        return JsonResponse({"status": "degraded", "problem": problem})
    return JsonResponse({"status": "ok"})
