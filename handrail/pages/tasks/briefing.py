"""A briefing, for a person to read or to paste into a chat."""

from django.http import HttpResponse
from django.shortcuts import render

from decisions import briefings
from decisions.briefings import gathering
from handoffs.db.lookups import get_task
from handrail.web.auth import PageRequest, page


@page("GET")
def briefing(request: PageRequest, slug: str, ref: str = "") -> HttpResponse:
    project = request.current_user.enter(slug)
    task = get_task(project, ref) if ref else None
    text = briefings.as_markdown(gathering.for_task(task) if task else gathering.for_project(project))
    return render(request, "tasks/briefing.html", {"task": task, "briefing": text})
