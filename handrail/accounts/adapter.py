"""Where Handrail's rules differ from allauth's."""

from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from handoffs import clock
from handoffs.models import Person
from handrail.accounts import find_person

PROOF_LASTS = timedelta(minutes=5)
_PROVED_AT = "proved_at"


def note_proof(request: HttpRequest) -> None:
    """They have just shown who they are, so they are not asked again at once."""
    request.session[_PROVED_AT] = clock.now().timestamp()


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That username, e-mail address or password is not correct.",
        "enter_current_password": "That is not your current password.",
        "too_many_login_attempts": "Too many failed attempts. Wait five minutes, then try again.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_safe_url(self, url: str) -> bool:
        return url_has_allowed_host_and_scheme(url, None) and url.isprintable()

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("profile")

    def add_message(self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any) -> None:
        # That someone has signed in or out, or has new codes, is plain from the page that they get.
        if "logged_" not in template and "recovery_codes" not in template:
            super().add_message(request, level, template, *args, **kwargs)

    def login(self, request: HttpRequest, user: Person) -> None:
        super().login(request, user)
        note_proof(request)

    def get_reauthentication_methods(self, user: Person) -> list[dict[str, Any]]:
        methods = super().get_reauthentication_methods(user)
        return [method for method in methods if settings.PASSWORDS_ARE_ON or method["id"] != "reauthenticate"]

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        request = context.request
        if app == "allauth.account":
            return False
        if clock.now().timestamp() - request.session.get(_PROVED_AT, 0) < PROOF_LASTS.total_seconds():
            return False
        # Someone with neither a password nor a second factor has nothing to be asked for.
        return bool(self.get_reauthentication_methods(request.user))

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        # allauth's key holds the Host header, which would give each spelling of the host its own five attempts.
        name = credentials.get("username", "")
        if person := find_person(name):
            # Failures count against one password, so a new one ends the lock however it was set.
            return f"password:{person.pk}:{person.password}"
        return "name:" + Person.normalize_username(name).casefold()
