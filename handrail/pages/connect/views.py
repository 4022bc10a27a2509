"""The Connect page, and the part of it that says what has arrived."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from handoffs.errors import Invalid, Unreadable
from handoffs.models import Project, Role
from handoffs.projects.roles import members, require_person
from handrail.administration.pages.keys import make_agent_key
from handrail.connect import refusals
from handrail.connect.ways import ways
from handrail.traces import unread
from handrail.traces.activity import activity
from handrail.web.auth import PageRequest, page
from handrail.web.forms import error_context
from handrail.web.links import base_url

DEFAULT_LABEL = "Made on the Connect page"
GROUPINGS = {
    "attribute": "its `handrail.task_ref` attribute",
    "conversation": "its conversation or thread",
    "team": "its team",
    "trace": "its trace, since no span named a task or a conversation",
}


@page("GET", "POST")
def connect(request: PageRequest, slug: str) -> HttpResponse:
    project, key = request.current_user.enter(slug), ""
    context = _arrivals(request, project) | {"people": members(project, Role.VIEWER), "label": DEFAULT_LABEL}
    if request.method == "POST":
        require_person(project, request.current_user.actor, Role.ADMIN, "make a key")
        try:
            key = make_agent_key(request, project, default_label=DEFAULT_LABEL)
        except (Invalid, Unreadable) as error:
            context |= error_context(error)
    context |= {"key": key, "ways": ways(url=base_url(request), key=key or "YOUR_KEY")}
    return render(request, "connect/page.html", context, status=422 if "mistakes" in context else 200)


@page("GET")
def arrivals(request: PageRequest, slug: str) -> HttpResponse:
    return render(request, "connect/arrivals.html", _arrivals(request, request.current_user.enter(slug)))


def _arrivals(request: PageRequest, project: Project) -> dict[str, Any]:
    refusals.save()
    handoffs, spans = project.handoffs.select_related("task").order_by("seq"), activity(project)
    return {
        "first": handoffs.first(),
        "last": handoffs.last(),
        "refused": refusals.latest(project),
        "keyless": refusals.latest(None) if request.current_user.administers else [],
        "spans": spans,
        "unread": unread.latest(project),
        "grouped": [(task, GROUPINGS[task.grouped_by]) for task in spans.tasks],
    }
