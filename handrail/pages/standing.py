"""The pages that list standing approvals with their uses, and revoke them."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from decisions.models import StandingApproval
from decisions.policy.evaluation import conditions_in_words
from decisions.policy.rules import When
from decisions.standing import covering, granting
from handoffs.models import Project, Role
from handrail.web.auth import PageRequest, page
from handrail.web.forms import go_back
from handrail.web.labels import Label
from handrail.web.paging import page_of

PAGE = 50
_STATES = {
    "active": Label("Active", "good"),
    "expired": Label("Expired"),
    "used_up": Label("Used up"),
    "revoked": Label("Revoked"),
}


@dataclass(frozen=True)
class Row:
    standing: StandingApproval
    conditions: str  # empty if they were erased
    label: Label
    has_lost_right: bool


@page("GET")
def standing_approvals(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    has_ended, active = "ended" in request.GET, StandingApproval.in_state("active")
    rows = _rows(project).filter(~active if has_ended else active).order_by("-seq")
    listing = page_of(request, rows, PAGE)
    context = {"listing": listing, "rows": [_row(project, each) for each in listing], "has_ended": has_ended}
    return render(request, "standing/list.html", context)


@page("GET")
def standing_approval(request: PageRequest, slug: str, standing_id: UUID) -> HttpResponse:
    project = request.current_user.enter(slug)
    standing = get_object_or_404(_rows(project), pk=standing_id)
    uses = standing.approved.select_related("handoff__task").order_by("-number")
    listing = page_of(request, uses, PAGE)
    return render(request, "standing/one.html", {"row": _row(project, standing), "listing": listing})


@page("POST")
def revoke(request: PageRequest, slug: str, standing_id: UUID) -> HttpResponse:
    found = get_object_or_404(_rows(request.current_user.enter(slug)), pk=standing_id)
    standing = granting.revoke(found, by=request.current_user.actor)
    messages.success(request, f"{standing.ref} {'is revoked' if standing.revoked_by else 'had ended already'}.")
    return go_back(request, reverse("standing_approvals", args=[slug]))


def _rows(project: Project) -> QuerySet[StandingApproval]:
    return project.standing_approvals.select_related("only_task")


def _row(project: Project, standing: StandingApproval) -> Row:
    conditions = conditions_in_words(When.model_validate(standing.when)) if standing.when else ""
    has_lost_right = standing.state == "active" and covering.role_of_maker(project, standing) in (None, Role.VIEWER)
    return Row(standing, conditions, _STATES[standing.state], has_lost_right)
