"""Signing in with a password, changing it, and resetting it."""

from collections.abc import Callable
from threading import Thread
from typing import Any

from allauth.account import app_settings, views
from allauth.account.adapter import get_adapter
from allauth.account.forms import LoginForm, ResetPasswordForm
from allauth.account.utils import user_pk_to_url_str
from allauth.core.exceptions import ReauthenticationRequired
from django import forms
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from handoffs.errors import Forbidden
from handoffs.models import Person
from handrail.accounts import addresses, emails
from handrail.accounts.reauthentication import require_recent_authentication
from handrail.notifications.push import devices
from handrail.web.auth import PageRequest, page


class SignInForm(LoginForm):  # type: ignore[misc]
    """Turns an e-mail address into its account's username, so that both share one count of failed attempts."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "spellcheck": "false"})
        self.fields["login"] = forms.CharField(label="Username or e-mail address", max_length=254, widget=widget)
        del self.fields["password"].widget.attrs["placeholder"]

    def clean_login(self) -> str:
        login: str = self.cleaned_data["login"]
        person = addresses.find_by_login(login)
        return person.username if person else login


class ResetForm(ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        return str(self.cleaned_data["email"])

    def save(self, request: HttpRequest, **kwargs: Any) -> None:
        for person in Person.objects.filter(email__iexact=self.cleaned_data["email"], is_active=True):
            key = app_settings.PASSWORD_RESET_TOKEN_GENERATOR().make_token(person)
            path = reverse("account_reset_password_from_key", args=[user_pk_to_url_str(person), key])
            message = emails.build_message(
                "reset", "Reset your Handrail password", to=person.email, person=person, path=path
            )
            # Send in the background, because a delay or an error would reveal that the address has an account.
            Thread(target=emails.send, args=[message], name="reset-mail").start()


def login(request: HttpRequest) -> HttpResponse:
    if request.method not in ("GET", "HEAD"):
        _require_passwords()
    response: HttpResponse = views.login(request)
    return response


@page("GET", "POST")
def change(request: PageRequest) -> HttpResponse:
    return _keeping_device(views.password_change, request) if settings.PASSWORDS_ARE_ON else redirect("profile")


@page("GET", "POST")
def set_first(request: PageRequest) -> HttpResponse:
    if not settings.PASSWORDS_ARE_ON:
        return redirect("profile")
    # A new password could be used to remove the second factor, so the person must authenticate first. The exception
    # is caught here because allauth's middleware would store the form in the session, including the password.
    try:
        require_recent_authentication(request)
    except ReauthenticationRequired:
        return redirect_to_login(request.path, get_adapter().get_reauthentication_methods(request.user)[0]["url"])
    return _keeping_device(views.password_set, request)


@page("GET", "POST")
def reauthenticate(request: PageRequest) -> HttpResponse:
    can_ask = settings.PASSWORDS_ARE_ON and request.current_user.person.has_usable_password()
    return views.reauthenticate(request) if can_ask else redirect("profile")


@never_cache
def reset(request: HttpRequest) -> HttpResponse:
    if not (settings.PASSWORDS_ARE_ON and emails.can_mail()):
        return render(request, "account/way_back_in.html")
    response: HttpResponse = views.password_reset(request)
    return response


@never_cache
def reset_from_link(request: HttpRequest, uidb36: str, key: str) -> HttpResponse:
    _require_passwords()
    response: HttpResponse = views.password_reset_from_key(request, uidb36=uidb36, key=key)
    return response


def _keeping_device(view: Callable[[HttpRequest], HttpResponse], request: PageRequest) -> HttpResponse:
    """Run a view that may set a password. That gives this browser a new session, which its notifications follow."""
    session_key = request.session.session_key
    response = view(request)
    if request.session.session_key != session_key:
        devices.note_new_password(request, request.current_user.person, old_session_key=session_key)
    return response


def _require_passwords() -> None:
    if not settings.PASSWORDS_ARE_ON:
        raise Forbidden("passwords_off", "Passwords are switched off on this server. Use single sign-on.")
