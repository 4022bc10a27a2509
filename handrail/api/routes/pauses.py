from typing import Any

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from decisions.pauses import setting
from decisions.pauses.warnings import warnings_about
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.text import shorten
from handrail.api import schemas, serializers
from handrail.api.idempotency import earlier_write, keep_write
from handrail.api.requests import Name, Reason, TaskRef
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["pauses"])


class NewPause(Reason):
    agent: Name | None = Field(default=None, description="Covers the handoffs from this agent, and those to it")
    tool: Name | None = None
    task: TaskRef | None = None


@router.get("/pauses", response=schemas.Page[schemas.Pause])
def list_pauses(request: ApiRequest) -> HttpResponse:
    """List the pauses that stand. The events `pause.set` and `pause.lifted` record earlier ones."""
    return reply(
        {"items": [serializers.pause(request, each) for each in request.auth.project.standing_pauses], "next": None}
    )


@router.post("/pauses", response={201: schemas.Pause, 200: schemas.Pause})
def set_pause(request: ApiRequest, body: NewPause = NewPause()) -> HttpResponse:
    """Pause what matches all of `agent`, `tool` and `task`, or with none of them the whole project (people only).

    Returns 200 if this person has set the same pause already. `warnings` lists names that may be misspelt.
    """
    project, scope = request.auth.project, _scope(request, body)
    with project_transaction(project.pk) as log:
        if earlier := earlier_write(request):
            mark_as_repeat(request)
            try:
                pause, is_new = setting.get_pause(log.project, earlier), False
            except NotFound:
                message = "The pause that this `Idempotency-Key` set has been lifted. To pause again, use a new key."
                raise Conflict("already_lifted", message) from None
        else:
            pause, is_new = setting.set_pause(project, by=request.auth.actor, reason=body.reason, **scope)
            keep_write(request, pause.id, at=log.now)
    warnings: list[Any] = [problem.as_json() for problem in warnings_about(project, pause)]
    return reply({**serializers.pause(request, pause), "warnings": warnings}, created=is_new)


@router.delete("/pauses/{id}", response=schemas.Pause)
def lift_pause(request: ApiRequest, id: str) -> HttpResponse:
    """Lift a pause (people only). What it held is judged afresh, by the policy now in force."""
    project = request.auth.project
    with project_transaction(project.pk) as log:
        if earlier := earlier_write(request):
            mark_as_repeat(request)
            pause = setting.as_recorded(log.project, earlier)
        else:
            pause = setting.end_pause(project, id, by=request.auth.actor)
            keep_write(request, pause.id, at=log.now)
    setting.judge_released(project)
    return reply(serializers.pause(request, pause))


def _scope(request: ApiRequest, body: NewPause) -> dict[str, str]:
    """Refuse a name that is blank or in the wrong place. Ignoring it would pause more than was meant."""
    for name in request.GET:
        message = f"Nothing was paused. Send `{shorten(name, 40)}` in the JSON body, not in the address."
        raise Invalid("invalid_request", message, field=shorten(name, 40))
    scope = body.model_dump(exclude={"reason"}, exclude_none=True)
    for name, value in scope.items():
        if not value:
            message = f"Nothing was paused, because `{name}` is empty. Give it a value, or leave it out."
            raise Invalid("invalid_request", message, field=name)
    return scope
