"""The page of suggested rules, and the download of verdicts."""

from typing import Any, cast

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from decisions.policy.evaluation import in_words
from decisions.suggestions import finding, offering, writing
from decisions.suggestions.candidates import LEAST_APPROVALS
from decisions.verdict_history import reading
from handoffs.errors import Conflict, NotFound
from handoffs.models import Project
from handrail.web.auth import PageRequest, administered, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import error_context


@page("GET")
def suggestions(request: PageRequest, slug: str) -> HttpResponse:
    return _show(request, administered(request, slug, "see suggested rules"))


@page("POST")
def accept(request: PageRequest, slug: str, key: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    try:
        offering.accept(project, key, request.POST.get("digest", ""), by=request.current_user.actor)
    except (Conflict, NotFound) as error:
        project.refresh_from_db()
        return _show(request, project, error_context(error), status=status_of(error))
    messages.success(request, "The rule is in force. A few of its requests will come up as spot checks.")
    return redirect("suggestions", slug)


@page("POST")
def dismiss(request: PageRequest, slug: str, key: str) -> HttpResponse:
    offering.dismiss(request.current_user.enter(slug), key, by=request.current_user.actor)
    messages.success(request, "Dismissed.")
    return redirect("suggestions", slug)


@page("GET")
def export_verdicts(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    headers = {"Content-Disposition": f'attachment; filename="{project.slug}-verdicts.jsonl"'}
    return cast(HttpResponse, StreamingHttpResponse(reading.export(project), "application/x-ndjson", headers=headers))


def _show(
    request: PageRequest, project: Project, extra: dict[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    count = None if "recount" in request.GET else offering.last_count(project)
    offered, dismissed = offering.offer(project, count)
    context = {
        "counted_at": count.at if count else None,
        "offered": [_previewed(each, project) for each in offered],
        "dismissed": [_previewed(each, project) for each in dismissed],
        "least_approvals": LEAST_APPROVALS,
        "seconds_per_card": finding.SECONDS_PER_CARD,
    }
    return render(request, "policy/suggestions.html", context | (extra or {}), status=status)


def _previewed(suggestion: finding.Suggestion, project: Project) -> dict[str, Any]:
    try:
        draft, obstacle = writing.with_rule(project.policy_source, suggestion.rule, suggestion.index)[0], ""
    except Conflict as error:
        draft, obstacle = "", error.message
    above = suggestion.above
    return {
        "suggestion": suggestion,
        "above": above and (above.name or in_words(above)),
        "draft": draft,
        "obstacle": obstacle,
    }
