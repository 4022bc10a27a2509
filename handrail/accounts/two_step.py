"""allauth's pages for an authenticator app and recovery codes. They are imported on use, since they load WebAuthn."""

from collections.abc import Callable

from allauth.mfa.utils import is_mfa_enabled
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from handrail.accounts.adapter import note_proof
from handrail.web.auth import PageRequest, page


def _allauth(view: str, request: HttpRequest) -> HttpResponse:
    response: HttpResponse = import_string(f"allauth.mfa.{view}")(request)
    return response


def _once_set_up(view: str, *methods: str) -> Callable[..., HttpResponse]:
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
        note_proof(request)  # or the recovery codes would ask for a second code
    return response


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def ask_for_code(request: HttpRequest) -> HttpResponse:
    # allauth takes any other form for a security key's.
    if request.method == "POST" and "code" not in request.POST:
        return redirect("mfa_authenticate")
    return _allauth("base.views.authenticate", request)


ask_again = _once_set_up("base.views.reauthenticate", "GET", "POST")
turn_off = _once_set_up("totp.views.deactivate_totp", "GET", "POST")
recovery_codes = _once_set_up("recovery_codes.views.view_recovery_codes", "GET")
new_recovery_codes = _once_set_up("recovery_codes.views.generate_recovery_codes", "GET", "POST")
