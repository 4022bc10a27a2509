"""Many verdicts in one request."""

import json
from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Router
from pydantic import Field, SkipValidation, ValidationError

from decisions.models import Review
from decisions.reviews.many_verdicts import MOST_VERDICTS, Item, give_verdicts
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid, Refused
from handrail.api import schemas
from handrail.api.idempotency import earlier_write, keep_write
from handrail.api.requests import Body, NewVerdict, Text, as_id
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import reply
from handrail.web.errors.problems import status_of
from handrail.web.key_auth import ApiRequest

router = Router(tags=["reviews"])


class VerdictItem(NewVerdict):
    review: Text = Field(description="The review's id")


class NewVerdicts(Body):
    # Each item is validated by itself, so that a malformed one gets a result of its own.
    items: list[Annotated[VerdictItem, SkipValidation]] = Field(description=f"At most {MOST_VERDICTS}")


@router.post("/verdicts", response=schemas.VerdictResults)
def give_many_verdicts(request: ApiRequest, body: NewVerdicts) -> HttpResponse:
    """Give many verdicts (people only). Each is judged alone, and the answer has each one's result, in order."""
    project, items = request.auth.project, [_read(sent) for sent in body.items]
    with project_transaction(project.pk) as log:
        if earlier := earlier_write(request):
            mark_as_repeat(request)
            outcomes = [_replayed(request, *pair) for pair in zip(items, json.loads(earlier), strict=True)]
        else:
            outcomes = [_outcome(each) for each in give_verdicts(project, items, by=request.auth.actor)]
            # A refusal's words can quote a task's content, which must not outlive the task's erasure here.
            keep_write(request, json.dumps([[each["status"], each.get("code")] for each in outcomes]), at=log.now)
    results = [{"review": _named_by(sent), **outcome} for sent, outcome in zip(body.items, outcomes, strict=True)]
    return reply({"items": results})


def _read(sent: object) -> Item | Refused:
    if not isinstance(sent, dict):
        return Invalid("invalid_request", "Each item must be an object: `{review, digest, verdict, reason}`.")
    try:
        item = VerdictItem.model_validate(sent)
        return Item(as_id(item.review, "review"), item.as_verdict())
    except Refused as refusal:
        return refusal
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))[:80]
        message = "is not a field of a verdict" if first["type"] == "extra_forbidden" else first["msg"]
        return Invalid("invalid_request", f"`{field}`: {message}.", field=field)


def _named_by(sent: object) -> str | None:
    named = sent.get("review") if isinstance(sent, dict) else None
    return named[:80] if isinstance(named, str) else None


def _outcome(result: Review | Refused) -> dict[str, Any]:
    if isinstance(result, Review):
        return {"ok": True, "status": 200, "state": result.state}
    return {**result.details, "ok": False, "status": status_of(result), "code": result.code, "detail": result.message}


def _replayed(request: ApiRequest, item: Item | Refused, first: list[Any]) -> dict[str, Any]:
    if isinstance(item, Refused):
        return _outcome(item)
    status, code = first
    if code is None:
        return _outcome(request.auth.project.reviews.only("state", "project").get(pk=item.review_id))
    detail = "This item was refused when the request was first sent. To try it again, use a new `Idempotency-Key`."
    return {"ok": False, "status": status, "code": code, "detail": detail}
