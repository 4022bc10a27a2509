from django.http import HttpResponse
from ninja import Query, Router
from pydantic_core import to_json

from decisions.intake import submission
from decisions.lifecycle import readbacks, withdrawal
from handoffs import clock
from handoffs.checks.readback import Reading
from handoffs.db.lookups import find_handoff, stored_ref
from handoffs.document import Document
from handoffs.models import Handoff, Status
from handoffs.models.handoffs import SEEN_TWICE
from handoffs.parsing.documents import read_document
from handoffs.parsing.keys import kept_as_text
from handoffs.text import fold
from handrail.api import batches, group_commit, schemas, serializers, submitting
from handrail.api.idempotency import idempotent_change, idempotent_create
from handrail.api.openapi import TAKES_DOCUMENT, takes_documents
from handrail.api.requests import NewReadback, Paging, Reason, Waiting, as_id, missing
from handrail.api.responses import hold_until_changed, page, reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["handoffs"])


@router.post("/handoffs", response={201: schemas.Handoff, 200: schemas.Handoff}, openapi_extra=TAKES_DOCUMENT)
def hand_off(request: ApiRequest) -> HttpResponse:
    """Submit a handoff.

    Returns 201 with the handoff, or 200 for a repeat. An incomplete handoff gets 422 `incomplete`, with its `problems`
    and the recorded `handoff`.
    """
    document = _document(request)
    answer, is_new = group_commit.submit(request, document) or _submit_alone(request, document)
    if answer["status"] == Status.INCOMPLETE:
        raise submitting.incomplete(answer)
    return reply(answer, created=is_new)


def _submit_alone(request: ApiRequest, document: Document) -> group_commit.Answer:
    project, actor = request.auth.project, request.auth.actor
    handoff, is_new = idempotent_create(
        request,
        project.handoffs,
        lambda: submission.submit(project, document, by=actor),
        body=lambda: submitting.identity_of(document),
    )
    return serializers.handoff(request, handoff), is_new


@router.post("/handoffs/batch", response=schemas.BatchResults, openapi_extra=takes_documents(batches.MOST_ITEMS))
def hand_off_batch(request: ApiRequest) -> HttpResponse:
    """Submit many handoffs. Each is judged as if it had been sent alone, and the answer has their results in order."""
    return HttpResponse(to_json({"items": batches.submit_all(request)}), content_type="application/json")


@router.post("/handoffs/check", response=schemas.Checked, openapi_extra=TAKES_DOCUMENT)
def check_handoff(request: ApiRequest) -> HttpResponse:
    """Check a handoff as submitting it would, but store nothing."""
    document, problems = submission.preview(request.auth.project, _document(request), by=request.auth.actor)
    found = [problem.as_json() for problem in problems]
    return reply({"document": document.as_json(), "kept_as_text": kept_as_text(document), "problems": found})


@router.get("/handoffs", response=schemas.Page[schemas.Handoff])
def list_handoffs(
    request: ApiRequest, paging: Query[Paging], task: str = "", status: Status | None = None
) -> HttpResponse:
    project = request.auth.project
    rows = project.handoffs.exclude(SEEN_TWICE)
    if task:
        rows = rows.filter(task__project=project, task__folded_ref=fold(stored_ref(project, task)))
    if status:
        rows = rows.filter(status=status)
    return page(rows, paging, lambda found: serializers.handoffs(request, found))


@router.get("/handoffs/{id}", response=schemas.Handoff)
def get_handoff(request: ApiRequest, id: str, waiting: Query[Waiting], through_pause: bool = False) -> HttpResponse:
    """Get a handoff. With `wait`, the response is held until the handoff is no longer pending or the time is up.

    With `through_pause` too, it is also held while a pause keeps an approved action from starting.
    """
    handoff = find(request, id)
    answer = serializers.handoff(request, handoff)
    response = reply(answer)
    if handoff.status == Status.PENDING or (through_pause and answer["pause"]):
        return hold_until_changed(request, response, seconds=waiting.wait, subject=handoff.pk)
    return response


@router.post("/handoffs/{id}/withdraw", response=schemas.Handoff)
def withdraw_handoff(request: ApiRequest, id: str, body: Reason = Reason()) -> HttpResponse:
    """Withdraw a handoff as its sender. When a person calls this, it revokes the handoff."""
    found, actor = find(request, id), request.auth.actor
    rows = request.auth.project.handoffs.all()
    handoff = idempotent_change(request, rows, lambda: withdrawal.withdraw(found, by=actor, reason=body.reason))
    return reply(serializers.handoff(request, handoff))


@router.post("/handoffs/{id}/readback", response={201: schemas.Readback, 200: schemas.Readback})
def read_back(request: ApiRequest, id: str, body: NewReadback) -> HttpResponse:
    """The receiver restates what it was sent, and answers the contract's probes."""
    handoff, actor = find(request, id), request.auth.actor
    reading = Reading(**dict(body))
    row, is_new = idempotent_create(
        request, handoff.readbacks.all(), lambda: (readbacks.read_back(handoff, reading, by=actor), True)
    )
    answer: schemas.Readback = {
        "handoff": str(handoff.pk),
        "agent": row.agent,
        "matches": row.matches,
        "results": row.results,
        "review": str(row.review_id) if row.review_id else None,
        "at": clock.stamp(row.at),
    }
    return reply(answer, created=is_new)


def _document(request: ApiRequest) -> Document:
    given = submitting.routing_in(request)
    return read_document(request.body, content_type=request.META.get("CONTENT_TYPE", ""), given=given)


def find(request: ApiRequest, id: str) -> Handoff:
    if handoff := find_handoff(request.auth.project, as_id(id, "handoff")):
        return handoff
    raise missing("handoff")
