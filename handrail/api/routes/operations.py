from typing import Literal

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from decisions.lifecycle import operations
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict
from handoffs.masks import unmasked
from handoffs.models import Handoff
from handrail.api import real_values, schemas, serializers
from handrail.api.idempotency import earlier_write, idempotent_change, keep_write
from handrail.api.requests import Body, Json
from handrail.api.responses import reply
from handrail.api.routes.handoffs import find
from handrail.web.key_auth import ApiRequest

router = Router(tags=["operations"])


class Start(Body):
    arguments: Json = Field(default=None, description="Exactly those in the handoff's `outcome`")


class Result(Body):
    attempt: int = Field(strict=True)
    outcome: Literal["succeeded", "failed"]
    result: Json = None


@router.post("/handoffs/{id}/start", response={201: schemas.Operation, 200: schemas.Operation})
def start_operation(request: ApiRequest, id: str, body: Start = Start()) -> HttpResponse:
    """Ask to start an approved action.

    Returns 201 if the start is granted, and 200 if the action is already done. Otherwise it returns 409 with
    `in_doubt`, `not_approved`, `paused`, `arguments_differ`, `readback_required` or `masked_values_lost`.
    """
    found, actor = find(request, id), request.auth.actor
    with project_transaction(found.project_id) as log:
        # A request that repeats an idempotency key gets the current state, but never a second grant.
        repeated = earlier_write(request) is not None
        handoff, answer = operations.start(found, body.arguments, by=actor, may_grant=not repeated)
        if answer == "granted":
            keep_write(request, handoff.pk, at=log.now)
    if isinstance(answer, Conflict):
        raise answer
    if answer == "in_doubt":
        card = handoff.reviews.filter(kind="operation", state="open").order_by("seq").last()
        why = "its task was erased" if handoff.task.erased_at else "a person has been asked"
        message = f"This was started and has no result, so it may have happened. Do not run it: {why}."
        raise Conflict("in_doubt", message, attempt=len(handoff.attempts), review=str(card.pk) if card else None)
    return reply(_answer(request, handoff, granted=answer == "granted"), created=answer == "granted")


@router.post("/handoffs/{id}/result", response=schemas.Handoff)
def report_result(request: ApiRequest, id: str, body: Result) -> HttpResponse:
    """Report the result of a started action. Another attempt is allowed only after a reported failure."""
    found, actor = find(request, id), request.auth.actor
    rows = request.auth.project.handoffs.all()
    handoff = idempotent_change(
        request, rows, lambda: operations.report(found, body.attempt, body.outcome, body.result, by=actor)
    )
    return reply(serializers.handoff(request, handoff))


def _answer(request: ApiRequest, handoff: Handoff, *, granted: bool) -> schemas.Operation:
    operation = handoff.operation
    assert operation is not None
    known = real_values.for_caller(request, handoff)
    return {
        "handoff": str(handoff.pk),
        "granted": granted,
        "state": operation["state"],
        "attempt": operation["attempt"],
        "arguments": unmasked(handoff.outcome["arguments"], known),
        "result": unmasked(operation["result"], known),
    }
