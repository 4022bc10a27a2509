"""The OAuth consent page, where a person allows an app to act for them."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from csp.decorators import csp_replace
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render

from handoffs.errors import Refused
from handoffs.models import Role
from handoffs.projects.roles import require_person
from handrail.connected_apps import connections
from handrail.connected_apps.models import Connection
from handrail.mcp.oauth import documents
from handrail.mcp.oauth.clients import LOOPBACK, Client, destination, find_client
from handrail.mcp.oauth.protocol import OAuthError, check_resource, single
from handrail.web.auth import PageRequest, page
from handrail.web.errors import problems
from handrail.web.forms import Form, NameField, StringField
from handrail.web.links import base_url


class ConsentForm(Form):
    answer = StringField()
    project = StringField()
    access = StringField()
    agent = NameField()

    def clean_agent(self) -> str:
        if not self.cleaned_data["agent"]:
            raise ValidationError("Give the agent a name. It goes on everything that the app sends.", "agent_required")
        return str(self.cleaned_data["agent"])


@dataclass(frozen=True)
class _App:
    client: Client
    redirect_uri: str

    def reply(self, request: PageRequest, **answer: str) -> str:
        state = {"state": request.GET["state"]} if "state" in request.GET else {}
        query = urlencode({**answer, **state, "iss": base_url(request)})
        return f"{self.redirect_uri}{'&' if '?' in self.redirect_uri else '?'}{query}"


# Browsers apply `form-action` to every redirect that follows a form post, and an app's callback may redirect anywhere.
@csp_replace({"form-action": None})
@page("GET", "POST")
def authorize(request: PageRequest) -> HttpResponse:
    app = _app(request)
    context: dict[str, Any] = {"app_name": app.client.name, "destination": destination(app.redirect_uri)}
    returns_to = urlsplit(app.redirect_uri)
    context |= {"host": app.client.host, "is_local": returns_to.scheme != "https" or returns_to.hostname in LOOPBACK}
    try:
        challenge = _challenge(request)
    except OAuthError as error:
        # Show a link instead of redirecting. Anyone can register an address, so this would be an open redirect.
        back = app.reply(request, error=error.code, error_description=error.message)
        return render(request, "mcp/refused.html", context | {"reason": error.message, "back": back}, status=400)

    scopes = request.GET.get("scope", "").split()
    asks_to_write = "write" in scopes or "read" not in scopes
    projects = {project: role.covers(Role.REVIEWER) for project, role in request.current_user.roles.items()}
    offers_writing = asks_to_write and any(projects.values())
    initial = {"agent": _agent_name(app.client.name), "access": "write" if offers_writing else "read"}
    context |= {"projects": projects.items(), "asks_to_write": asks_to_write, "offers_writing": offers_writing}
    if request.method != "POST":
        return render(request, "mcp/consent.html", context | {"form": initial})
    form = ConsentForm(request.POST)
    form.full_clean()  # The agent's name is checked last, in `_allow`, because denying needs no name.
    if form.cleaned_data["answer"] != "allow":
        return _redirect(app.reply(request, error="access_denied"))
    try:
        code = _allow(request, form, app, challenge, asks_to_write=asks_to_write)
    except Refused as error:
        context |= {"form": request.POST, "error": error.message}
        return render(request, "mcp/consent.html", context, status=problems.status_of(error))
    return _redirect(app.reply(request, code=code))


def _app(request: PageRequest) -> _App:
    """Validate the client and its redirect URI. Nothing may be sent to that URI until both are known to be good."""
    client_id = single(request.GET, "client_id")
    client = documents.described_client(client_id) if documents.is_address(client_id) else find_client(client_id)
    if client is None:
        message = "This app is not registered here. Remove Handrail from the app, and add it again."
        raise OAuthError("invalid_client", message)
    only = client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""
    redirect_uri = single(request.GET, "redirect_uri") or only
    if not client.returns_to(redirect_uri):
        message = "This app asked to send you to an address that it has not registered, so it was not connected."
        raise OAuthError("invalid_request", message)
    return _App(client, redirect_uri)


def _challenge(request: PageRequest) -> str:
    if single(request.GET, "response_type") != "code":
        raise OAuthError("unsupported_response_type", "`response_type` must be code.")
    challenge, method = single(request.GET, "code_challenge"), single(request.GET, "code_challenge_method")
    if method != "S256" or not re.fullmatch(r"[A-Za-z0-9_-]{43}", challenge):
        raise OAuthError("invalid_request", "PKCE is required: a `code_challenge` whose method is S256.")
    check_resource(request, request.GET)
    return challenge


def _allow(request: PageRequest, form: ConsentForm, app: _App, challenge: str, *, asks_to_write: bool) -> str:
    project = request.current_user.enter(form.cleaned_data["project"])
    can_write = asks_to_write and form.cleaned_data["access"] == "write"
    if can_write:
        require_person(project, request.current_user.actor, Role.REVIEWER, "let an app write")
    connection = Connection(
        person=request.current_user.person,
        project=project,
        agent=form.cleaned()["agent"],
        can_write=can_write,
        app_name=app.client.name,
        client_hash=app.client.hash,
        redirect_uri=app.redirect_uri,
        code_challenge=challenge,
    )
    return connections.consent(connection)


def _agent_name(app_name: str) -> str:
    """Suggest an agent name from the app's name: `Claude Code (handrail)` gives `claude-code`."""
    return "-".join(re.findall(r"\w+", app_name.partition("(")[0].lower())[:3]) or "assistant"


def _redirect(address: str) -> HttpResponse:
    """Build a redirect by hand, because Django's redirect classes refuse custom schemes such as cursor://."""
    return HttpResponse(status=302, headers={"Location": address})
