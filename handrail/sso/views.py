"""The pages of single sign-on, and what happens once the provider has said who someone is."""

from typing import Any, NoReturn

from allauth.account.internal.flows.reauthentication import raise_if_reauthentication_required
from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.core.internal import ratelimit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from handoffs.errors import NotFound, Refused
from handoffs.models import Person
from handoffs.text import shorten
from handrail.accounts import addresses, identities
from handrail.accounts.identities import Identity
from handrail.administration import invitations
from handrail.web.auth import PageRequest, page


@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """Reached by a link: browsers hold a form's redirects to the CSP's `form-action`, which names no other host."""
    _need_provider()
    from handrail.sso import oidc

    # Each one stores a session and calls the provider.
    if not ratelimit.consume(request, app="handrail", action="sso", config={"sso": "120/m/ip"}, limit_get=True):
        return render(request, "429.html", status=429)
    return oidc.leave(request)


@page("POST")
def connect(request: PageRequest) -> HttpResponse:
    if not settings.OIDC:
        return redirect("profile")
    raise_if_reauthentication_required(request, app="")
    from handrail.sso import oidc

    # This must be a form, so it ends on a page of ours, which goes on by itself.
    url = oidc.leave(request, connecting=request.current_user.person.pk)["Location"]
    response = render(request, "socialaccount/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    _need_provider()
    from handrail.sso import oidc

    return oidc.come_back(request)


def refuse(request: HttpRequest, detail: str, *, status: int = 403, code: str = "") -> NoReturn:
    response = render(request, "socialaccount/refused.html", {"detail": detail, "code": code}, status=status)
    raise ImmediateHttpResponse(response)


class Arrivals(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Both hooks end the request, so allauth's own sign-up and linking never run."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        told = sociallogin.account.extra_data
        # An address, and whether it is verified, must come from the same place.
        claims = told["userinfo"] if "email" in told["userinfo"] else told["id_token"]
        identity = Identity.read(sociallogin.account.uid, claims)
        try:
            if connecting := sociallogin.state.get("data"):
                raise ImmediateHttpResponse(_finish_connecting(request, identity, connecting))
            with transaction.atomic():
                known = identities.recognise(identity)
                person = known or _welcome(request, identity)
        except Refused as refusal:
            refuse(request, refusal.message, code=refusal.code)
        if request.user.is_authenticated and request.user != person:
            logout(request)
        # A newcomer came from their invitation, which is now used.
        wanted = sociallogin.state.get("next") if known else None
        raise ImmediateHttpResponse(perform_login(request, person, redirect_url=wanted))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: Exception | None = None, **kwargs: Any
    ) -> NoReturn:
        from handrail.sso import oidc

        if exception:
            oidc.fail(request, exception)
        if "state" not in kwargs["extra_context"]:
            refuse(request, "This attempt took too long, or began in another browser.", status=400)
        reason = shorten(request.GET.get("error_description") or request.GET.get("error", "no reason"))
        refuse(request, f"It was cancelled, or the provider refused it ({reason}).")


def _finish_connecting(request: HttpRequest, identity: Identity, person_id: int) -> HttpResponse:
    if not isinstance(request.user, Person) or request.user.pk != person_id:
        refuse(request, "You are no longer signed in to the account that asked for this.")
    identities.connect(request.user, identity)
    messages.success(request, "Single sign-on is connected.")
    return redirect("profile")


def _welcome(request: HttpRequest, identity: Identity) -> Person:
    invitation = invitations.pending_for(request)
    person = identities.admit(identity, invited=invitation is not None)
    if invitation:
        # In the same transaction, so that one invitation makes one account.
        invitations.accept(invitation, person)
        if invitation.email and not person.email:
            addresses.set_address(person, invitation.email.lower(), confirmed=False)
    return person


def _need_provider() -> None:
    if not settings.OIDC:
        raise NotFound("Single sign-on is not set up on this server.")
