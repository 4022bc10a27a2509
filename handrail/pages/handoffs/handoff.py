"""One handoff, whatever its status."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.lifecycle import withdrawal
from decisions.models import ReviewKind
from handoffs.errors import NotFound
from handoffs.models import Handoff
from handrail.pages.cards.handoff import handoff_card
from handrail.web.auth import PageRequest, page
from handrail.web.forms import ReasonForm


@page("GET")
def handoff(request: PageRequest, slug: str, handoff_id: UUID) -> HttpResponse:
    found = find_handoff(request, slug, handoff_id)
    card = handoff_card(found, found.reviews.filter(kind=ReviewKind.HANDOFF).first(), request.current_user)
    neighbours = found.task.handoffs.filter(number__in=(found.number - 1, found.number + 1)).only("number", "task")
    steps = {"earlier" if other.number < found.number else "later": other for other in neighbours}
    return render(request, "handoffs/handoff.html", {"card": card, "back": request.path, **steps})


@page("POST")
def revoke(request: PageRequest, slug: str, handoff_id: UUID) -> HttpResponse:
    found = find_handoff(request, slug, handoff_id)
    withdrawal.withdraw(found, by=request.current_user.actor, reason=ReasonForm(request.POST).cleaned()["reason"])
    messages.success(request, f"Revoked handoff {found.number}.")
    return redirect("handoff", slug, handoff_id)


def find_handoff(request: PageRequest, slug: str, handoff_id: UUID) -> Handoff:
    if found := request.current_user.enter(slug).handoffs.select_related("task").filter(pk=handoff_id).first():
        return found
    raise NotFound("There is no such handoff in this project.")
