"""The pages for a project's agent keys and for a person's own keys."""

from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from handoffs.db.id_lists import id_list
from handoffs.errors import Forbidden, NotFound
from handoffs.models import Key, Project, Role
from handoffs.projects.keys import create_key, revoke_key
from handoffs.projects.roles import members
from handrail.administration.pages.forms import AgentKeyForm, PersonalKeyForm, show
from handrail.connected_apps.models import Connection
from handrail.web.auth import PageRequest, administered, page
from handrail.web.forms import FORM_ERRORS

_REVOKED_SHOWN = 50


@page("GET", "POST")
def keys(request: PageRequest, slug: str) -> HttpResponse:
    project, token, error = administered(request, slug), "", None
    if request.method == "POST":
        try:
            token = make_agent_key(request, project)
        except FORM_ERRORS as refused:
            error = refused
    context = {"token": token, "people": members(project, Role.VIEWER), "form": request.POST if error else {}}
    return show(request, "keys", context | _list_context(project.keys.all()), error, at=request.path)


@page("POST")
def revoke(request: PageRequest, slug: str, key_id: int) -> HttpResponse:
    _revoke(request, administered(request, slug).keys.filter(pk=key_id))
    return redirect("keys", slug)


@page("GET", "POST")
def personal_keys(request: PageRequest) -> HttpResponse:
    current_user, token, error = request.current_user, "", None
    if request.method == "POST":
        form = PersonalKeyForm(request.POST)
        form.full_clean()
        # An unknown project is a 404, even if the label is wrong too.
        project = current_user.enter(form.cleaned_data["project"])
        try:
            label = form.cleaned()["label"]
            token = create_key(project, person=current_user.person, label=label, by=current_user.actor)
        except (*FORM_ERRORS, Forbidden) as refused:
            error = refused
    context = {
        "token": token,
        "choices": [
            project for project in current_user.held if project.allows_personal_keys and not project.archived_at
        ],
        "form": request.POST if error else {},
    }
    return show(request, "personal_keys", context | _list_context(_own_keys(request)), error, at=request.path)


@page("POST")
def revoke_personal(request: PageRequest, key_id: int) -> HttpResponse:
    _revoke(request, _own_keys(request).filter(pk=key_id))
    return redirect("personal_keys")


def _own_keys(request: PageRequest) -> QuerySet[Key]:
    projects = id_list(project.pk for project in request.current_user.held)
    return Key.objects.filter(person=request.current_user.person, project__in=projects)


def make_agent_key(request: PageRequest, project: Project, *, default_label: str = "") -> str:
    data = AgentKeyForm(request.POST, project).cleaned()
    label, by = data["label"] or default_label, request.current_user.actor
    return create_key(project, agent=data["agent"], works_for=data["works_for"], label=label, by=by)


def _revoke(request: PageRequest, found: QuerySet[Key]) -> None:
    if (key := found.first()) is None:
        raise NotFound("There is no such key.")
    revoke_key(key, by=request.current_user.actor)
    messages.success(request, f"{key.label or key.prefix} no longer works.")


def _list_context(rows: QuerySet[Key]) -> dict[str, Any]:
    rows = rows.select_related("project", "person", "works_for")
    live = rows.filter(revoked_at=None)
    apps = {app.key_id: app for app in Connection.objects.filter(key__in=live)}
    return {
        "live": [(key, apps.get(key.pk)) for key in live.order_by("-pk")],
        "revoked": rows.filter(~Q(revoked_at=None)).order_by("-revoked_at")[:_REVOKED_SHOWN],
    }
