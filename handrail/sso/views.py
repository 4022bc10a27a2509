"""The single sign-on views, and the adapter that signs a person in once the provider has identified them."""

from typing import Any, NoReturn

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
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
from handrail.accounts.allauth_internals import allow_get_request
from handrail.accounts.identities import Identity
from handrail.accounts.reauthentication import require_recent_authentication
from handrail.administration import invitations
from handrail.web.auth import PageRequest, page


@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """Redirect to the provider. This is a GET, because the CSP's `form-action` blocks a form's redirect to it."""
    _require_provider()
    from handrail.sso import oidc

    # Each request stores a session and calls the provider, so the rate is limited.
    if not allow_get_request(request, action="sso", rate="120/m/ip"):
        return render(request, "429.html", status=429)
    return oidc.redirect_to_provider(request)


@page("POST")
def connect(request: PageRequest) -> HttpResponse:
    if not settings.OIDC:
        return redirect("profile")
    require_recent_authentication(request)
    from handrail.sso import oidc

    # The CSP blocks a form's redirect to another host, so respond with a page that refreshes to the provider.
    url = oidc.redirect_to_provider(request, connecting=request.current_user.person.pk)["Location"]
    response = render(request, "socialaccount/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    _require_provider()
    from handrail.sso import oidc

    return oidc.handle_callback(request)


def refuse(request: HttpRequest, detail: str, *, status: int = 403, code: str = "") -> NoReturn:
    response = render(request, "socialaccount/refused.html", {"detail": detail, "code": code}, status=status)
    raise ImmediateHttpResponse(response)


class SocialAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Both hooks end the request, so allauth's own sign-up and linking never run."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        extra_data = sociallogin.account.extra_data
        # The address and its `email_verified` claim must come from the same source.
        claims = extra_data["userinfo"] if "email" in extra_data["userinfo"] else extra_data["id_token"]
        identity = Identity.read(sociallogin.account.uid, claims)
        try:
            if connecting := sociallogin.state.get("data"):
                raise ImmediateHttpResponse(_finish_connecting(request, identity, connecting))
            with transaction.atomic():
                known = identities.find_or_connect(identity)
                person = known or _create_account(request, identity)
        except Refused as refusal:
            refuse(request, refusal.message, code=refusal.code)
        if request.user.is_authenticated and request.user != person:
            logout(request)
        # A new user's `next` is their invitation's page, and that invitation has just been used up.
        next_url = sociallogin.state.get("next") if known else None
        raise ImmediateHttpResponse(perform_login(request, person, redirect_url=next_url))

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


def _create_account(request: HttpRequest, identity: Identity) -> Person:
    invitation = invitations.pending_for(request)
    person = identities.create_account(identity, invited=invitation is not None)
    if invitation:
        # The caller's transaction covers both steps, so one invitation creates only one account.
        invitations.accept(invitation, person)
        if invitation.email and not person.email:
            addresses.set_address(person, invitation.email.lower(), confirmed=False)
    return person


def _require_provider() -> None:
    if not settings.OIDC:
        raise NotFound("Single sign-on is not set up on this server.")
