"""Comments, and assigning a review."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from decisions.cards.storage import reread
from decisions.reviews import assignment
from decisions.reviews.comments import comment
from handoffs.db.lookups import get_task
from handoffs.db.transaction import project_transaction
from handoffs.errors import NotFound
from handrail.pages.inbox.queue import Filters
from handrail.pages.inbox.views import find_review, show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, StringField, TextField, go_back


class CommentForm(Form):
    text = TextField()


class AssignForm(Form):
    person = TextField()
    assigned_to = StringField(default=None)  # the assignee that the page showed


@page("POST")
def comment_on_task(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    comment(task, CommentForm(request.POST).cleaned()["text"], by=request.current_user.actor)
    return redirect("task", slug, task.ref)


@page("POST")
def comment_on_review(request: PageRequest, review_id: UUID) -> HttpResponse:
    review = find_review(request, review_id)
    if review.task is None:
        raise NotFound("Comments belong to a task, and this review has none.")
    comment(review.task, CommentForm(request.POST).cleaned()["text"], review=review, by=request.current_user.actor)
    return go_back(request, reverse("review", args=[review_id]) + Filters.of(request).query)


@page("POST")
def assign(request: PageRequest, review_id: UUID) -> HttpResponse:
    review, data = find_review(request, review_id), AssignForm(request.POST).cleaned()
    with project_transaction(review.project_id) as log:
        assignee = reread(review, log).assignee
        current = assignee.username if assignee else ""
        is_overtaken = data["assigned_to"] is not None and current not in (data["person"], data["assigned_to"])
        if not is_overtaken:
            assignment.assign(review, data["person"], by=request.current_user.actor)
    if is_overtaken:
        notice = f"Someone else has just assigned this to {current or 'nobody'}. Assign it again to change that."
        response = show(request, find_review(request, review_id), {"notice": notice}, status=409)
        response["HX-Push-Url"] = reverse("review", args=[review_id]) + Filters.of(request).query
        return response
    return go_back(request, reverse("review", args=[review_id]) + Filters.of(request).query)
