"""The page that sets and lifts pauses. `?agent=`, `?tool=` and `?task=` fill in its form."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from decisions.pauses import setting
from decisions.pauses.warnings import recent_names, warnings_about
from handoffs.errors import NotFound, Refused
from handoffs.models import Project, Role
from handoffs.parsing import scalars
from handrail.pages.navigation import pause_banner
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, NameField, NumberField, ReasonForm, TextField, go_back

HELD_SHOWN = 10
MOST_LINKS = 8  # More other projects than this are offered in a list to choose from.


class PauseForm(ReasonForm):
    agent = NameField()
    tool = NameField()
    task = TextField(scalars.task_ref)


class RejectionForm(ReasonForm):
    up_to = NumberField()


@page("GET", "POST")
def pauses(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    if request.method != "POST":
        if other := request.GET.get("project"):  # from the list of the person's other projects
            return redirect("pauses", request.current_user.enter(other).slug)
        return _render(request, project, request.GET.dict())
    try:
        pause, _ = setting.set_pause(project, by=request.current_user.actor, **PauseForm(request.POST).cleaned())
    except FORM_ERRORS as error:
        return _render(request, project, request.POST.dict(), error)
    messages.success(request, f"Paused {pause.scope}.")
    here = reverse("pauses", args=[slug])
    return redirect(here) if warnings_about(project, pause) else go_back(request, here)


@page("GET")
def banner(request: PageRequest) -> HttpResponse:
    """The banner alone, which an open page fetches when a pause is set or lifted."""
    context = {
        "current_user": request.current_user,
        "pause_banner": pause_banner(request.current_user, request.GET.get("project", "")),
        "back_here": request.GET.get("back") or "/",
    }
    return render(request, "pauses/banner.html", context)


@page("POST")
def lift(request: PageRequest, slug: str, pause_id: UUID) -> HttpResponse:
    project = request.current_user.enter(slug)
    try:
        pause = setting.lift_pause(project, str(pause_id), by=request.current_user.actor)
        messages.success(request, f"Lifted the pause on {pause.scope}.")
    except NotFound:
        messages.success(request, "That pause had been lifted already.")
    return go_back(request, reverse("pauses", args=[slug]))


@page("POST")
def reject_held(request: PageRequest, slug: str, pause_id: UUID) -> HttpResponse:
    project, actor = request.current_user.enter(slug), request.current_user.actor
    try:
        data = RejectionForm(request.POST).cleaned()
        count = setting.reject_held(project, str(pause_id), by=actor, reason=data["reason"], up_to=data["up_to"] or 0)
    except (*FORM_ERRORS, NotFound) as error:
        return _render(request, project, {}, error)
    messages.success(request, f"Rejected {count:,} request{'s' * (count != 1)}. The pause still stands.")
    return redirect("pauses", slug)


def _render(request: PageRequest, project: Project, form: dict[str, Any], error: Refused | None = None) -> HttpResponse:
    names, standing = recent_names(project), []
    for pause in project.standing_pauses:
        held = setting.held_by(project, pause).filter(seq__lte=project.last_seq)
        standing.append(
            {
                "pause": pause,
                "count": held.count(),
                "held": held.select_related("task").defer("document").order_by("seq")[:HELD_SHOWN],
                "warnings": warnings_about(project, pause, names),
            }
        )
    roles = request.current_user.roles.items()
    others = [other for other, role in roles if other.pk != project.pk and role.covers(Role.REVIEWER)]
    context = {
        "others": others,
        "has_many_others": len(others) > MOST_LINKS,
        "form": form,
        "standing": standing,
        "names": names,
        "notice": error.message if error else "",
    }
    return render(request, "pauses/pauses.html", context, status=status_of(error) if error else 200)
