"""The allauth account adapter, which holds the rules where Handrail differs from allauth."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from handoffs.models import Person
from handrail.accounts.allauth_internals import FailedLoginKeyMixin
from handrail.accounts.reauthentication import authenticated_recently, record_authentication
from handrail.notifications.push import devices


class AccountAdapter(FailedLoginKeyMixin, DefaultAccountAdapter):  # type: ignore[misc]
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
        # The next page already shows that someone has signed in, signed out or made new recovery codes.
        if "logged_" not in template and "recovery_codes" not in template:
            super().add_message(request, level, template, *args, **kwargs)

    def login(self, request: HttpRequest, user: Person) -> None:
        super().login(request, user)
        record_authentication(request)
        devices.note_sign_in(request, user)

    def logout(self, request: HttpRequest) -> None:
        devices.note_sign_out(request)
        super().logout(request)

    def get_reauthentication_methods(self, user: Person) -> list[dict[str, Any]]:
        methods = super().get_reauthentication_methods(user)
        return [method for method in methods if settings.PASSWORDS_ARE_ON or method["id"] != "reauthenticate"]

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        request = context.request
        if app == "allauth.account":
            return False
        if authenticated_recently(request):
            return False
        # Someone with neither a password nor a second factor cannot be asked to authenticate again.
        return bool(self.get_reauthentication_methods(request.user))
