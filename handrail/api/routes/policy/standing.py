"""Routes that list and revoke standing approvals. One is given with a verdict."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from ninja import Query, Router

from decisions.models import StandingApproval
from decisions.policy.evaluation import conditions_in_words
from decisions.policy.rules import When
from decisions.standing import granting
from handoffs import clock
from handrail.api import schemas, serializers
from handrail.api.requests import Paging, as_id, missing
from handrail.api.responses import page, reply
from handrail.web import links
from handrail.web.key_auth import ApiRequest

router = Router(tags=["reviews"])


@router.get("/standing-approvals", response=schemas.Page[schemas.StandingApproval])
def list_standing_approvals(
    request: ApiRequest, paging: Query[Paging], state: Literal["active", "expired", "used_up", "revoked"] | None = None
) -> HttpResponse:
    rows = _rows(request).filter(StandingApproval.in_state(state)) if state else _rows(request)
    return page(rows, paging, lambda found: [_serialized(request, row) for row in found])


@router.get("/standing-approvals/{id}", response=schemas.StandingApproval)
def get_standing_approval(request: ApiRequest, id: str) -> HttpResponse:
    return reply(_serialized(request, _find(request, id)))


@router.delete("/standing-approvals/{id}", response=schemas.StandingApproval)
def revoke_standing_approval(request: ApiRequest, id: str) -> HttpResponse:
    """Revoke a standing approval (people only). One that has ended already is returned as it is."""
    return reply(_serialized(request, granting.revoke(_find(request, id), by=request.auth.actor)))


@router.get("/standing-approvals/{id}/uses", response=schemas.Page[schemas.Handoff])
def list_standing_approval_uses(request: ApiRequest, id: str, paging: Query[Paging]) -> HttpResponse:
    """List the handoffs that a standing approval has approved."""
    uses = _find(request, id).approved.select_related("handoff")
    return page(uses, paging, lambda found: serializers.handoffs(request, [use.handoff for use in found]), by="number")


def _rows(request: ApiRequest) -> QuerySet[StandingApproval]:
    return request.auth.project.standing_approvals.select_related("only_task")


def _find(request: ApiRequest, id: str) -> StandingApproval:
    if (found := _rows(request).filter(pk=as_id(id, "standing approval")).first()) is None:
        raise missing("standing approval")
    return found


def _serialized(request: ApiRequest, row: StandingApproval) -> dict[str, Any]:
    return {
        **granting.name_of(row),
        "url": links.base_url(request) + reverse("standing_approval", args=[request.auth.project.slug, row.pk]),
        "state": row.state,
        "when": row.when or None,
        "conditions": conditions_in_words(When.model_validate(row.when)) if row.when else None,
        "task": row.only_task.ref if row.only_task else None,
        "uses": row.uses,
        "used": row.used,
        "actor": row.actor,
        "review": str(row.review_id),
        "created_at": clock.stamp(row.created_at),
        "expires_at": clock.stamp(row.expires_at),
        "ended_at": clock.stamp(row.ended_at) if row.ended_at else None,
        "revoked_by": row.revoked_by,
    }
