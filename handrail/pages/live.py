"""The long-polling endpoint that tells a browser when something has changed. One request serves all of its tabs."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from handoffs.digests import digest
from handoffs.models import Person
from handoffs.projects.roles import roles_of
from handrail.pages.navigation import pauses_version
from handrail.web.auth import CurrentUser
from handrail.web.inbox_count import waiting_for
from handrail.web.waiting import HEADER, Wait

# This is under the 30 s after which some proxies drop an idle request.
HOLD_SECONDS = 25


@never_cache
@require_safe
def live(request: HttpRequest) -> HttpResponse:
    """Return the latest event number of each project. The response is held while `seen` equals its `version`."""
    if not isinstance(request.user, Person):
        return JsonResponse({"trouble": "signed-out"}, status=401)
    current_user = CurrentUser(request.user, roles_of(request.user))
    heads = {str(project.pk): project.last_seq for project in current_user.roles}
    version = digest([current_user.person.pk, heads])[:16]
    response = JsonResponse(
        {
            "version": version,
            "heads": heads,
            "waiting": waiting_for(current_user).count(),
            "pauses": pauses_version(current_user),
            "person": current_user.person.pk,
            # Signing in again changes the CSRF token, and forms that are already open need the new one.
            "token": get_token(request),
        }
    )
    if heads and request.GET.get("seen") == version:
        waits = (Wait(project.pk, project.last_seq, "", HOLD_SECONDS) for project in current_user.roles)
        response[HEADER] = ";".join(wait.encode() for wait in waits)
    return response
