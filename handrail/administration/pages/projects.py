"""The page that lists projects and creates new ones."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from decisions.policy.presets import STARTS
from decisions.policy.saving import start_project
from handoffs.models import Project
from handoffs.projects.management import slug_for
from handoffs.projects.roles import require_installation_admin
from handrail.administration.pages.forms import NewProjectForm, show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import FORM_ERRORS

_POLICY_SUMMARIES = {
    "review": "Nothing moves until a person approves it",
    "route": "For chat products: transfers go ahead, and need no evidence",
    "watch": "Everything goes ahead, and problems are only flagged",
}


@page("GET", "POST")
def projects(request: PageRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        require_installation_admin(request.current_user.actor, "create a project")
        try:
            project = _create(request)
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(request, f"Created {project.name}.")
            return redirect("connect", project.slug)
    starts = [(name, start.title, _POLICY_SUMMARIES[name]) for name, start in STARTS.items()]
    return show(request, "projects", {"starts": starts}, error, at=request.path)


def _create(request: PageRequest) -> Project:
    data = NewProjectForm(request.POST).cleaned()
    slug = data["slug"] or slug_for(data["name"])
    return start_project(slug, name=data["name"], policy=data["policy"], by=request.current_user.actor)
