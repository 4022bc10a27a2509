"""The queue of spot checks, one check with its evidence, and each rule's error rate."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.models import Review, SpotCheck, SpotCheckState
from decisions.policy import display, stops
from decisions.spot_checks import marking
from decisions.spot_checks.error_rates import error_rates
from handoffs.errors import NotFound
from handoffs.models import Project
from handoffs.text import shorten
from handrail.pages.cards.handoff import handoff_card
from handrail.pages.cards.heading import heading_of
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, ReasonForm, StringField

SHOWN = 20


class MarkForm(ReasonForm):
    verdict = StringField()


@page("GET")
def overview(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    context = {
        "rates": error_rates(project),
        "open_count": _newest(project, SpotCheckState.OPEN).count(),
        "open_checks": _newest(project, SpotCheckState.OPEN)[:SHOWN],
        "wrong_checks": _newest(project, SpotCheckState.WRONG)[:SHOWN],
    }
    return render(request, "spot_checks/overview.html", context)


@page("GET")
def spot_check(request: PageRequest, slug: str, check_id: UUID) -> HttpResponse:
    return _show(request, _find(request, slug, check_id))


@page("POST")
def mark(request: PageRequest, slug: str, check_id: UUID) -> HttpResponse:
    check = _find(request, slug, check_id)
    try:
        check = marking.mark(check, **MarkForm(request.POST).cleaned(), by=request.current_user.actor)
    except FORM_ERRORS as error:
        context = {"notice": error.message, "unsent": request.POST.get("reason", "")}
        return _show(request, _find(request, slug, check_id), context, status=status_of(error))
    stopped = " Its rule has gone back to asking." if check.rule_key in check.project.stopped_rules else ""
    messages.success(request, f"Marked {check.state}: {shorten(check.handoff.headline, 140)}.{stopped}")
    following = _following(check) or _newest(check.project, SpotCheckState.OPEN).first()
    return redirect("spot_check", slug, following.pk) if following else redirect("spot_checks", slug)


@page("POST")
def resume(request: PageRequest, slug: str, key: str) -> HttpResponse:
    stops.resume(request.current_user.enter(slug), key, by=request.current_user.actor)
    messages.success(request, "The rule allows again.")
    return redirect("spot_checks", slug)


def _show(
    request: PageRequest, check: SpotCheck, extra: dict[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    handoff = check.handoff
    card = handoff_card(handoff, None, request.current_user)
    if not handoff.is_erased:
        as_reviewed = Review(title=display.title_of(handoff, check.display), detail=check.display, handoff=handoff)
        card |= heading_of(handoff, as_reviewed, {}) | {"can_revoke": False}
    context = {"card": card, "check": check, "following": _following(check), **(extra or {})}
    return render(request, "spot_checks/check.html", context, status=status)


def _newest(project: Project, state: SpotCheckState) -> QuerySet[SpotCheck]:
    return project.spot_checks.filter(state=state).select_related("handoff__task").order_by("-seq")


def _following(check: SpotCheck) -> SpotCheck | None:
    return _newest(check.project, SpotCheckState.OPEN).filter(seq__lt=check.seq).first()


def _find(request: PageRequest, slug: str, check_id: UUID) -> SpotCheck:
    checks = request.current_user.enter(slug).spot_checks.select_related("handoff__task")
    if found := checks.filter(pk=check_id).first():
        return found
    raise NotFound("There is no such spot check in this project.")
