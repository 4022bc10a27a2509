"""Comments, and assigning a review."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from decisions import teamwork
from handoffs.errors import NotFound
from handoffs.lookups import get_task
from handrail.pages.forms import go_back, typed
from handrail.pages.inbox import find_review
from handrail.pages.queue import Filters
from handrail.pages.visits import Visit, page


@page("POST")
def comment_on_task(request: Visit, slug: str, ref: str) -> HttpResponse:
    task = get_task(request.visitor.enter(slug), ref)
    teamwork.comment(task, typed(request, "text"), by=request.visitor.actor)
    return redirect("task", slug, task.ref)


@page("POST")
def comment_on_review(request: Visit, review_id: UUID) -> HttpResponse:
    review = find_review(request, review_id)
    if review.task is None:
        raise NotFound("Comments belong to a task, and this review has none.")
    teamwork.comment(review.task, typed(request, "text"), review=review, by=request.visitor.actor)
    return go_back(request, reverse("review", args=[review_id]) + Filters.of(request).query)


@page("POST")
def assign(request: Visit, review_id: UUID) -> HttpResponse:
    teamwork.assign(find_review(request, review_id), typed(request, "person"), by=request.visitor.actor)
    return go_back(request, reverse("review", args=[review_id]) + Filters.of(request).query)
