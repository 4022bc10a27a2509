"""The page of a single-use sign-in link. Only its button uses the link up, because mail scanners open links."""

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from handoffs.errors import Conflict, Invalid
from handrail import accounts
from handrail.web.forms import Form, TextField, UnredactedField


class NewAccountForm(Form):
    username = TextField()
    password = UnredactedField()


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    link, error = accounts.find_link(token), ""
    if request.method == "POST":
        try:
            data = NewAccountForm(request.POST).cleaned()
            password = data["password"] if settings.PASSWORDS_ARE_ON else None
            person = accounts.use_link(link, name=data["username"], password=password)
        except (Invalid, Conflict) as refused:
            error = refused.message
        else:
            if request.user.is_authenticated:
                logout(request)
            # Sign in through allauth, so that anyone with a second factor is asked for it.
            response: HttpResponse = perform_login(request, person)
            return response
    return render(request, "account/link.html", {"link": link, "error": error}, status=422 if error else 200)
