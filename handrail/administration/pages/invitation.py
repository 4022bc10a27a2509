"""The page that accepts an invitation. Only its button uses the invitation up, because mail scanners open links."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from handoffs.errors import Conflict
from handoffs.models import Person, Role
from handrail.accounts.reauthentication import record_authentication
from handrail.administration import invitations
from handrail.administration.joining import join
from handrail.administration.models import Invitation
from handrail.administration.pages.forms import AcceptInvitationForm
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, error_context


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def invitation(request: HttpRequest, token: str | None = None) -> HttpResponse:
    found, error = invitations.find_and_remember(request, token), None
    person = request.user if isinstance(request.user, Person) else None
    if request.method == "POST":
        try:
            _accept(request, found, person)
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(request, f"You have joined {found.project.name}.")
            return redirect("tasks", found.project.slug) if found.role == Role.VIEWER else redirect("inbox")
    context = {
        "invitation": found,
        "person": person,
        "adds_nothing": person and invitations.adds_nothing(found, person),
    }
    status = status_of(error) if error else 200
    return render(request, "administration/invitation.html", context | error_context(error), status=status)


def _accept(request: HttpRequest, found: Invitation, person: Person | None) -> None:
    data = AcceptInvitationForm(request.POST).cleaned()
    if data["shown"] not in (None, found.pk):
        raise Conflict("stale", "You have opened another invitation since, which is this one. Read it, then accept.")
    if person:
        invitations.accept(found, person)
    else:
        person = join(found, name=data["username"], password=data["password"])
        login(request, person, backend=settings.AUTHENTICATION_BACKENDS[0])
        record_authentication(request)
