from django.http import HttpResponse
from ninja import Query, Router

from decisions.models import DecisionStatus
from decisions.proposals import export, proposals
from handoffs.db.lookups import get_task
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_change, idempotent_create
from handrail.api.openapi import GIVES_MARKDOWN
from handrail.api.requests import NewProposal, Paging, Reason, acting_as
from handrail.api.responses import page, reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["decisions"])


@router.get("/decisions", response=schemas.Page[schemas.Decision])
def list_decisions(
    request: ApiRequest, paging: Query[Paging], status: DecisionStatus | None = None, task: str = ""
) -> HttpResponse:
    """List decisions. With `task`, the list has that task's decisions and the project-wide ones."""
    project = request.auth.project
    rows = proposals.in_scope(project, get_task(project, task)) if task else project.decisions.all()
    if status:
        rows = rows.filter(status=status)
    return page(rows, paging, lambda found: serializers.decisions(request, found), by="number")


@router.post("/decisions", response={201: schemas.Decision, 200: schemas.Decision})
def propose(request: ApiRequest, body: NewProposal) -> HttpResponse:
    """Propose a decision.

    The result is a proposal even if a person sends it. Returns 200 if the same proposal is already waiting.
    """
    project, actor = request.auth.project, acting_as(request.auth.actor, body.agent)
    said = body.model_dump(exclude={"agent"})
    proposal, is_new = idempotent_create(
        request, project.decisions.all(), lambda: proposals.propose(project, by=actor, **said)
    )
    return reply(serializers.decisions(request, [proposal])[0], created=is_new)


@router.get("/decisions/export", openapi_extra=GIVES_MARKDOWN)
def export_decisions(request: ApiRequest) -> HttpResponse:
    """Export all of the project's decisions as Markdown."""
    return HttpResponse(export.as_markdown(request.auth.project), content_type="text/markdown; charset=utf-8")


@router.get("/decisions/{ref}", response=schemas.Decision)
def get_decision(request: ApiRequest, ref: str) -> HttpResponse:
    return reply(serializers.decisions(request, [proposals.get_decision(request.auth.project, ref)])[0])


@router.post("/decisions/{ref}/withdraw", response=schemas.Decision)
def withdraw_decision(request: ApiRequest, ref: str, body: Reason = Reason()) -> HttpResponse:
    """Withdraw a decision (people only)."""
    project, actor = request.auth.project, request.auth.actor
    found = proposals.get_decision(project, ref)
    rows = project.decisions.all()
    decision = idempotent_change(request, rows, lambda: proposals.withdraw(found, by=actor, reason=body.reason))
    return reply(serializers.decisions(request, [decision])[0])
