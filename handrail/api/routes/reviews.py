from django.http import HttpResponse
from ninja import Query, Router

from decisions.cards.storage import find_review
from decisions.lifecycle import deadlines
from decisions.models import Review, ReviewState
from decisions.reviews import assignment, verdicts
from handoffs.db.lookups import stored_ref, task_of
from handoffs.text import fold
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_change
from handrail.api.requests import Assignment, NewVerdict, Paging, Waiting, as_id, missing
from handrail.api.responses import hold_until_changed, page, reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["reviews"])


@router.get("/reviews", response=schemas.Page[schemas.Review])
def list_reviews(
    request: ApiRequest, paging: Query[Paging], state: ReviewState | None = None, task: str = ""
) -> HttpResponse:
    rows = request.auth.project.reviews.select_related("task", "decision", "assignee").prefetch_related("verdicts")
    if state:
        rows = rows.filter(state=state)
    if task:
        rows = rows.filter(
            task__project=request.auth.project, task__folded_ref=fold(stored_ref(request.auth.project, task))
        )
    return page(rows, paging, lambda found: [serializers.listed_review(request, row) for row in found])


@router.get("/reviews/{id}", response=schemas.Review)
def get_review(request: ApiRequest, id: str, waiting: Query[Waiting]) -> HttpResponse:
    """Get a review. With `wait`, the response is held until the review is no longer open or the time is up."""
    review = _find(request, id)
    if review.task_id:
        review.task = task_of(request.auth.project, review.task_id)
    response = reply(serializers.review(request, review))
    return (
        hold_until_changed(request, response, seconds=waiting.wait, subject=review.pk) if review.is_open else response
    )


@router.post("/reviews/{id}/verdicts", response=schemas.Review)
def give_verdict(request: ApiRequest, id: str, body: NewVerdict) -> HttpResponse:
    """Give a verdict (people only).

    Returns 409 `stale` if `digest` is not the review's current digest, and 409 `already_settled` if the review is
    settled.
    """
    found, actor = _find(request, id), request.auth.actor
    judgement = body.as_verdict()
    review = idempotent_change(
        request, request.auth.project.reviews, lambda: verdicts.give_verdict(found, judgement, by=actor)
    )
    return reply(serializers.review(request, review))


@router.post("/reviews/{id}/assign", response=schemas.Review)
def assign_review(request: ApiRequest, id: str, body: Assignment) -> HttpResponse:
    """Assign a review to a person (people only). `person: null` unassigns it."""
    found, actor = _find(request, id), request.auth.actor
    review = idempotent_change(
        request, request.auth.project.reviews, lambda: assignment.assign(found, body.person, by=actor)
    )
    return reply(serializers.review(request, review))


def _find(request: ApiRequest, id: str) -> Review:
    project = request.auth.project
    review = find_review(project, as_id(id, "review"))
    if review is None:
        raise missing("review")
    if review.is_overdue:
        deadlines.catch_up(project.pk)
        review.refresh_from_db()
    return review
