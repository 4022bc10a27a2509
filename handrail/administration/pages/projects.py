"""The list of projects, and making a new one."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from decisions.policy.presets import STARTS
from decisions.policy.saving import start_project
from handoffs.errors import Invalid
from handoffs.models import Project
from handoffs.parsing import scalars
from handoffs.projects.management import slug_for
from handoffs.projects.roles import require_installation_admin
from handrail.administration.pages.forms import show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import MENDABLE, typed

_MEANINGS = {
    "review": "Nothing moves until a person approves it",
    "route": "For chat products: transfers go ahead, and need no evidence",
    "watch": "All is allowed and flagged, and nothing is held",
}


@page("GET", "POST")
def projects(request: PageRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        require_installation_admin(request.current_user.actor, "create a project")
        try:
            project = _create(request)
        except MENDABLE as refused:
            error = refused
        else:
            messages.success(request, f"Created {project.name}.")
            return redirect("connect", project.slug)
    starts = [(name, start.title, _MEANINGS[name]) for name, start in STARTS.items()]
    return show(request, "projects", {"starts": starts}, error, at=request.path)


def _create(request: PageRequest) -> Project:
    name, policy = typed(request, "name", scalars.name), typed(request, "policy")
    if not name:
        raise Invalid("name_required", "A project needs a name.")
    if policy not in STARTS:
        raise Invalid("bad_policy", "Choose one of the starting policies.")
    slug = typed(request, "slug") or slug_for(name)
    return start_project(slug, name=name, policy=policy, by=request.current_user.actor)
