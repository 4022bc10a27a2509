"""The inbox: the queue, and one card beside it."""

from dataclasses import replace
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
from handrail.pages.inbox import groups, rows
from handrail.pages.inbox.history import latest_actions
from handrail.pages.inbox.queue import DUE_SOON, KINDS, Filters, Waiting
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField
from handrail.web.inbox_count import waiting_for

PAGE_LENGTH = 60


# `from` is the index of the first review to list. It is a Python keyword, so a class body cannot declare it.
QueuePageForm: type[Form] = type("QueuePageForm", (Form,), {"from": NumberField()})


@page("GET")
def inbox(request: PageRequest, review_id: UUID | None = None) -> HttpResponse:
    review = find_review(request, review_id) if review_id else None
    if review and request.htmx.target == "card":
        return render(request, "inbox/inbox.html#card", _card_context(request, review, Filters.of(request)))
    # A card that is opened from a table leads back to it. `go_back` checks the address when the verdict is given.
    return show(request, review, {"back": request.GET.get("back", "")})


@page("GET")
def queue(request: PageRequest, review_id: UUID | None = None) -> HttpResponse:
    """Render the live update: the list, whether the open card is out of date, and its count of approvals."""
    review, filters = find_review(request, review_id) if review_id else None, Filters.of(request)
    outdated = review if review and (not review.is_open or review.digest != request.GET.get("digest")) else None
    folded = rows.waiting_rows(request.current_user, filters)
    context = queue_context(request, filters, folded, rows.as_waiting(review) if review else None)
    if review and review.needs > 1 and not outdated:
        card = approvals_so_far(review, request.current_user)
        context |= {"review": review, "card": card, "approving_panels": ("", "edit", "sign")}
    return render(request, "inbox/inbox.html#update", context | {"outdated": outdated})


def show(
    request: PageRequest, review: Review | None, extra: dict[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    """Draw the list beside this card or, without one, beside whatever the list's first row stands for."""
    filters = Filters.of(request)
    folded = rows.waiting_rows(request.current_user, filters)
    context = queue_context(request, filters, folded, rows.as_waiting(review) if review else None)
    if review:
        context |= _card_context(request, review, filters) | {"card_was_asked_for": True}
    elif context["rows"]:
        context["rows"][0] = first = replace(context["rows"][0], is_open=True)
        context |= _context_of_row(request, first, filters, folded)
    return show_pane(request, context | (extra or {}), status=status)


def show_pane(request: PageRequest, context: dict[str, Any], *, status: int = 200) -> HttpResponse:
    context |= {
        "only_views": all(role == "viewer" for role in request.current_user.roles.values()),
        "kinds": KINDS,
        "flags": {"any": "Any flag"} | {code: row.label for code, row in FLAGS.items()},
    }
    return render(request, "inbox/inbox.html", context, status=status)


def _context_of_row(request: PageRequest, row: rows.Row, filters: Filters, folded: rows.Folded) -> dict[str, Any]:
    current_user, first = request.current_user, row.first
    if row.shape == "card":
        return _card_context(request, find_review(request, first.pk), filters)
    project = current_user.enter(first.project.slug)
    if row.shape == "group":
        members = rows.members_of(folded, project.pk, first.likeness)
        return {"pane": groups.group_pane(project, members, current_user, filters, agent="", start=0)}
    unfiltered = rows.waiting_rows(current_user, Filters()) if filters.chosen else folded
    members = rows.cards_of(unfiltered, project.pk, first.agent)
    return {"pane": groups.flood_pane(project, members, current_user)}


def _card_context(request: PageRequest, review: Review, filters: Filters) -> dict[str, Any]:
    context = {"card": review_card(review, request.current_user), "filters": filters}
    if review.likeness and review.is_open:
        alike = waiting_for(request.current_user).filter(project=review.project_id, likeness=review.likeness)
        in_flood = review.agent in review.project.floods
        alike = alike.filter(agent=review.agent) if in_flood else alike.exclude(agent__in=review.project.floods)
        if alike.exclude(pk=review.pk).exists():
            context["table_address"] = filters.added_to(rows.group_path(review, review.agent if in_flood else ""))
    return context | {"row_ids": [rows.row_id(review, "flood"), rows.row_id(review, "group")]}


def queue_context(
    request: PageRequest, filters: Filters, folded: rows.Folded, opened: Waiting | None
) -> dict[str, Any]:
    """Return the context for one page of the list: the requested page, or else the one that has the open card."""
    current_user, matching = request.current_user, sum(map(len, folded.values()))
    current_user.waiting = None if filters.chosen else matching
    keys, open_key = list(folded), rows.key_of(opened, folded) if opened else None
    place = QueuePageForm(request.GET).cleaned()["from"]
    if place is None:
        place = keys.index(open_key) if open_key else 0
    start = max(min(place, len(keys) - 1), 0) // PAGE_LENGTH * PAGE_LENGTH
    listed = rows.load(folded, keys[start : start + PAGE_LENGTH], current_user, opened=open_key)
    routes = ((row.first.handoff.sender, row.first.handoff.receiver) for row in listed if row.first.handoff)
    return {
        "filters": filters,
        "query": filters.query,
        "names_projects": len(current_user.roles) > 1,
        "rows": listed,
        "due_soon": clock.now() + DUE_SOON,
        "matching": matching,
        "row_count": len(keys),
        "start": start,
        "end": start + len(listed),
        "earlier": start - PAGE_LENGTH,
        "agents": sorted({name for route in routes for name in route if name}),
        "outcomes": latest_actions(current_user),
    }


def find_review(request: PageRequest, review_id: UUID) -> Review:
    projects = list(request.current_user.roles)
    if len(projects) > 1:
        its_project = set(Review.objects.filter(pk=review_id).values_list("project_id", flat=True))
        projects = [project for project in projects if project.pk in its_project]
    found = (storage.find_review(project, review_id) for project in projects)
    review = next(filter(None, found), None)
    if review is None:
        raise NotFound("There is no such review in your projects.")
    request.current_user.enter(review.project.slug)
    if review.task_id:
        review.task = task_of(review.project, review.task_id)
        if review.handoff_id:
            review.handoff = handoff_of(review.task, review.handoff_id)
    return review
