"""The inbox: the queue, and one card beside it."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from decisions.cards import storage
from decisions.models import Review
from handoffs import clock
from handoffs.db.lookups import handoff_of, task_of
from handoffs.errors import NotFound
from handoffs.flags import FLAGS
from handrail.pages.cards.context import approvals_so_far, review_card
from handrail.pages.inbox.history import latest_actions
from handrail.pages.inbox.queue import DUE_SOON, KINDS, Filters, listed, order_for
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField

PAGE_LENGTH = 60


# `from` is the index of the first review to list. It is a Python keyword, so a class body cannot declare it.
QueuePageForm: type[Form] = type("QueuePageForm", (Form,), {"from": NumberField()})


@page("GET")
def inbox(request: PageRequest, review_id: UUID | None = None) -> HttpResponse:
    review = find_review(request, review_id) if review_id else None
    if review and request.htmx.target == "card":
        context = {"card": review_card(review, request.current_user), "filters": Filters.of(request)}
        return render(request, "inbox/inbox.html#card", context)
    return show(request, review)


@page("GET")
def queue(request: PageRequest, review_id: UUID | None = None) -> HttpResponse:
    """Render the live update: the list, whether the open card is out of date, and its count of approvals."""
    review = find_review(request, review_id) if review_id else None
    outdated = review if review and (not review.is_open or review.digest != request.GET.get("digest")) else None
    context = _queue_context(request, review) | {"outdated": outdated}
    if review and review.needs > 1 and not outdated:
        card = approvals_so_far(review, request.current_user)
        context |= {"review": review, "card": card, "approving_panels": ("", "edit", "sign")}
    return render(request, "inbox/inbox.html#update", context)


def show(
    request: PageRequest, review: Review | None, extra: dict[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    context = _queue_context(request, review)
    chosen = review or (find_review(request, context["items"][0].pk) if context["items"] else None)
    context |= {
        "card": review_card(chosen, request.current_user) if chosen else None,
        "card_was_asked_for": review is not None,
        "only_views": all(role == "viewer" for role in request.current_user.roles.values()),
        "kinds": KINDS,
        "flags": {"any": "Any flag"} | {code: row.label for code, row in FLAGS.items()},
    }
    return render(request, "inbox/inbox.html", context | (extra or {}), status=status)


def _queue_context(request: PageRequest, review: Review | None) -> dict[str, Any]:
    """Return the context for one page of the list: the requested page, or else the one that has the open card."""
    filters = Filters.of(request)
    order = order_for(request.current_user, filters)
    request.current_user.waiting = None if filters.chosen else len(order)
    place = QueuePageForm(request.GET).cleaned()["from"]
    if place is None:
        place = order.index(review.pk) if review and review.pk in order else 0
    start = max(min(place, len(order) - 1), 0) // PAGE_LENGTH * PAGE_LENGTH
    items = listed(order[start : start + PAGE_LENGTH], request.current_user)
    routes = ((item.handoff.sender, item.handoff.receiver) for item in items if item.handoff)
    return {
        "filters": filters,
        "items": items,
        "due_soon": clock.now() + DUE_SOON,
        "matching": len(order),
        "start": start,
        "end": start + len(items),
        "earlier": start - PAGE_LENGTH,
        "agents": sorted({name for route in routes for name in route if name}),
        "outcomes": latest_actions(request.current_user),
    }


def find_review(request: PageRequest, review_id: UUID) -> Review:
    found = (storage.find_review(project, review_id) for project in request.current_user.roles)
    review = next(filter(None, found), None)
    if review is None:
        raise NotFound("There is no such review in your projects.")
    request.current_user.enter(review.project.slug)
    if review.task_id:
        review.task = task_of(review.project, review.task_id)
        if review.handoff_id:
            review.handoff = handoff_of(review.task, review.handoff_id)
    return review
