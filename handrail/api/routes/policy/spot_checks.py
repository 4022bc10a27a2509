"""Routes for spot checks and the error rates that they measure. An agent must not learn what was drawn."""

from typing import Literal

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field
from typing_extensions import TypedDict

from decisions import models
from decisions.policy import stops
from decisions.spot_checks import marking
from decisions.spot_checks.error_rates import ErrorRate, error_rates
from handoffs import clock
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_change
from handrail.api.requests import Paging, Reason, Text, as_id, missing
from handrail.api.responses import page, reply
from handrail.web import links
from handrail.web.event_json import Actor
from handrail.web.key_auth import ApiRequest

router = Router(tags=["spot checks"])


class SpotCheck(TypedDict):
    id: str
    url: str
    state: Literal["open", "right", "wrong"]
    rule: str
    rule_key: str
    handoff: schemas.Handoff
    drawn_at: str
    by: Actor | None
    reason: str
    marked_at: str | None


class AllowRule(TypedDict):
    key: str
    number: int
    name: str
    spot_check: float | None
    max_error: float | None
    allowed: int | None
    checked: int
    wrong: int
    upper_bound: float
    stopped: bool


class Mark(Reason):
    verdict: Text = Field(description="`right` or `wrong`")


@router.get("/spot-checks", response=schemas.Page[SpotCheck])
def list_spot_checks(
    request: ApiRequest, paging: Query[Paging], state: models.SpotCheckState | None = None
) -> HttpResponse:
    """List the spot checks (people only). They are not reviews, and `/reviews` never lists them."""
    rows = _rows(request)
    return page(rows.filter(state=state) if state else rows, paging, lambda found: _checks(request, found))


@router.get("/spot-checks/{id}", response=SpotCheck)
def get_spot_check(request: ApiRequest, id: str) -> HttpResponse:
    return reply(_checks(request, [_find(request, id)])[0])


@router.post("/spot-checks/{id}/verdicts", response=SpotCheck)
def mark_spot_check(request: ApiRequest, id: str, body: Mark) -> HttpResponse:
    """Mark it right or wrong (people only). Returns 409 `already_settled` if someone has marked it."""
    found, actor = _find(request, id), request.auth.actor
    check = idempotent_change(
        request, _rows(request), lambda: marking.mark(found, body.verdict, by=actor, reason=body.reason)
    )
    return reply(_checks(request, [check])[0])


@router.get("/policy/rules", response=schemas.Page[AllowRule])
def list_allow_rules(request: ApiRequest) -> HttpResponse:
    """List the `allow` rules, each with its counts and the 95% upper bound on its error rate."""
    return reply({"items": [_rule(rate) for rate in error_rates(request.auth.project)], "next": None})


@router.post("/policy/rules/{key}/resume", response=AllowRule)
def resume_rule(request: ApiRequest, key: str) -> HttpResponse:
    """Let a rule that went back to asking allow again (admins only)."""
    project, by = request.auth.project, request.auth.actor
    project = idempotent_change(request, Project.objects.all(), lambda: stops.resume(project, key, by=by))
    for rate in error_rates(project):
        if rate.tally.key == key:
            return reply(_rule(rate))
    raise missing("rule")


def _rows(request: ApiRequest) -> QuerySet[models.SpotCheck]:
    require_person(request.auth.project, request.auth.actor, Role.VIEWER, "see or mark spot checks")
    return request.auth.project.spot_checks.select_related("handoff__task")


def _find(request: ApiRequest, id: str) -> models.SpotCheck:
    if found := _rows(request).filter(pk=as_id(id, "spot check")).first():
        return found
    raise missing("spot check")


def _checks(request: ApiRequest, rows: list[models.SpotCheck]) -> list[dict[str, object]]:
    return [
        {
            "id": str(row.pk),
            "url": links.base_url(request) + links.path_of(row, request.auth.project),
            "state": row.state,
            "rule": row.rule,
            "rule_key": row.rule_key,
            "handoff": handoff,
            "drawn_at": clock.stamp(row.drawn_at),
            "by": row.actor,
            "reason": row.reason,
            "marked_at": clock.stamp(row.marked_at) if row.marked_at else None,
        }
        for row, handoff in zip(rows, serializers.handoffs(request, [row.handoff for row in rows]), strict=True)
    ]


def _rule(rate: ErrorRate) -> AllowRule:
    return {
        "key": rate.tally.key,
        "number": rate.number,
        "name": rate.name,
        "spot_check": rate.rule.spot_check,
        "max_error": rate.rule.max_error,
        "allowed": None if rate.rule.spot_check is None else rate.tally.allowed,
        "checked": rate.tally.checked,
        "wrong": rate.tally.wrong,
        "upper_bound": rate.bound,
        "stopped": bool(rate.why_stopped),
    }
