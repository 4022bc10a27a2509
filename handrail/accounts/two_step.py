"""allauth's pages for an authenticator app and recovery codes. They are imported on use, since they load WebAuthn."""

from collections.abc import Callable

from allauth.mfa.utils import is_mfa_enabled
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from handrail.accounts.reauthentication import record_authentication
from handrail.web.auth import PageRequest, page


def _allauth(view: str, request: HttpRequest) -> HttpResponse:
    response: HttpResponse = import_string(f"allauth.mfa.{view}")(request)
    return response


def _requiring_two_step(view: str, *methods: str) -> Callable[..., HttpResponse]:
    @page(*methods)
    def guarded(request: PageRequest) -> HttpResponse:
        return _allauth(view, request) if is_mfa_enabled(request.user) else redirect("mfa_index")

    return guarded


@page("GET")
def index(request: PageRequest) -> HttpResponse:
    return _allauth("base.views.index", request)


@page("GET", "POST")
def set_up(request: PageRequest) -> HttpResponse:
    if is_mfa_enabled(request.user):
        return redirect("mfa_index")
    response = _allauth("totp.views.activate_totp", request)
    if is_mfa_enabled(request.user):
        record_authentication(request)  # Otherwise the recovery codes page would ask for another code.
    return response


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def ask_for_code(request: HttpRequest) -> HttpResponse:
    # allauth would treat a form without `code` as a security key's response.
    if request.method == "POST" and "code" not in request.POST:
        return redirect("mfa_authenticate")
    return _allauth("base.views.authenticate", request)


reauthenticate = _requiring_two_step("base.views.reauthenticate", "GET", "POST")
turn_off = _requiring_two_step("totp.views.deactivate_totp", "GET", "POST")
recovery_codes = _requiring_two_step("recovery_codes.views.view_recovery_codes", "GET")
new_recovery_codes = _requiring_two_step("recovery_codes.views.generate_recovery_codes", "GET", "POST")
