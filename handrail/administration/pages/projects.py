"""The page that lists projects and creates new ones."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect

from decisions.policy.presets import OFFERED
from decisions.policy.saving import start_project
from decisions.suggestions.allowances import with_allowance
from handoffs.models import Project
from handoffs.projects.management import slug_for
from handoffs.projects.roles import require_installation_admin
from handrail.administration.pages.forms import NewProjectForm, show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import FORM_ERRORS
from handrail.web.forms.allowance import AllowanceForm

PAGE_LENGTH = 50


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
    held, wanted = request.current_user.held, request.GET.get("q", "").strip()
    found = [(project, held[project]) for project in request.current_user.projects_named(wanted)]
    context = {
        "starts": OFFERED,
        "listing": Paginator(found, PAGE_LENGTH).get_page(request.GET.get("page")),
        "has_filter": wanted or len(held) > PAGE_LENGTH,
    }
    return show(request, "projects", context, error, at=request.path)


def _create(request: PageRequest) -> Project:
    data = NewProjectForm(request.POST).cleaned()
    slug = data["slug"] or slug_for(data["name"])
    # The tool is filled in from the start, so the other fields say whether the step was taken.
    is_asked = data["policy"] == "support" and any(request.POST.get(name, "").strip() for name in ("limit", "currency"))
    source = with_allowance(OFFERED["support"].source, AllowanceForm(request.POST).allowance()) if is_asked else ""
    return start_project(slug, name=data["name"], policy=data["policy"], source=source, by=request.current_user.actor)
