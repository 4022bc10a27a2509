"""Routes that involve a person in a task: questions, sign-offs and comments."""

from django.http import HttpResponse
from ninja import Router

from decisions.cards import questions
from decisions.reviews import comments
from decisions.signoffs import signing
from handoffs.db.lookups import get_task
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_create
from handrail.api.requests import Body, Name, Text, Texts, acting_as
from handrail.api.responses import reply
from handrail.web.event_json import Event, event_json
from handrail.web.key_auth import ApiRequest

router = Router(tags=["tasks"])


class NewQuestion(Body):
    question: Text
    options: Texts = []
    agent: Name = ""


class NewSignoff(Body):
    phase: Name = ""
    summary: Text = ""
    agent: Name = ""


class NewComment(Body):
    text: Text


@router.post("/tasks/{path:ref}/questions", response={201: schemas.Review, 200: schemas.Review})
def ask(request: ApiRequest, ref: str, body: NewQuestion) -> HttpResponse:
    """Ask a person a question. Wait on the returned review, which has the `answer` once it is settled."""
    task, actor = get_task(request.auth.project, ref), request.auth.actor
    review, is_new = idempotent_create(request, task.reviews.all(), lambda: questions.ask(task, by=actor, **dict(body)))
    return reply(serializers.review(request, review), created=is_new)


@router.post("/tasks/{path:ref}/signoffs", response={201: schemas.Review, 200: schemas.Review})
def request_signoff(request: ApiRequest, ref: str, body: NewSignoff = NewSignoff()) -> HttpResponse:
    """Request a sign-off of the current phase.

    If `phase` names one that is already signed off, that sign-off is returned.
    """
    task, actor = get_task(request.auth.project, ref), acting_as(request.auth.actor, body.agent)
    said = body.model_dump(exclude={"agent"})
    review, is_new = idempotent_create(
        request, task.reviews.all(), lambda: signing.request_signoff(task, by=actor, **said)
    )
    return reply(serializers.review(request, review), created=is_new)


@router.post("/tasks/{path:ref}/comments", response={201: Event, 200: Event})
def comment(request: ApiRequest, ref: str, body: NewComment) -> HttpResponse:
    """Comment on a task (people only). The comment appears on the timeline, but not in briefings."""
    task, actor = get_task(request.auth.project, ref), request.auth.actor
    event, is_new = idempotent_create(
        request, task.events.all(), lambda: (comments.comment(task, body.text, by=actor), True), by="seq"
    )
    return reply(event_json(event), created=is_new)
