"""Routes that put people's verdicts to use: their export, the test of a draft, and suggested rules."""

from typing import Any, cast

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router, Schema
from pydantic import Field
from typing_extensions import TypedDict

from decisions.policy import saving
from decisions.suggestions import finding, offering
from decisions.verdict_history import reading
from decisions.verdict_history.replaying import replay
from handoffs.models import Project, Role
from handoffs.parsing.text import decode
from handoffs.projects.roles import require_person
from handrail.api import schemas
from handrail.api.idempotency import idempotent_change
from handrail.api.openapi import TAKES_YAML
from handrail.api.requests import Body, Text, moment_in
from handrail.api.responses import reply
from handrail.api.routes.policy import policy_reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["policy"])
JSON_LINES = "application/x-ndjson"
_GIVES_LINES = {"responses": {200: {"description": "OK", "content": {JSON_LINES: {"schema": {"type": "string"}}}}}}


class Since(Schema):
    since: str = Field(default="", description="A time: only the verdicts given then or later")


class Acceptance(Body):
    digest: Text = Field(description="The suggestion's digest, as it was when the admin read it")


class PolicyTest(TypedDict):
    tested: int
    items: list[schemas.Objection]
    next: None


class Suggestion(TypedDict):
    key: str
    digest: str
    text: str
    source: str
    number: int
    approvals: int
    upper_bound: float
    minutes_a_day: float
    dismissed: bool


@router.get("/verdicts/export", openapi_extra=_GIVES_LINES)
def export_verdicts(request: ApiRequest, query: Query[Since]) -> HttpResponse:
    """Stream every verdict with its request as JSON Lines, oldest first. Erased tasks are left out."""
    lines = reading.export(request.auth.project, since=moment_in(query.since, "since"))
    return cast(HttpResponse, StreamingHttpResponse(lines, JSON_LINES))


@router.post("/policy/test", response=PolicyTest, openapi_extra=TAKES_YAML)
def test_policy(request: ApiRequest, query: Query[Since]) -> HttpResponse:
    """List every request that people objected to and that the draft in the body would allow. Nothing is changed."""
    project = request.auth.project
    outcome = replay(project, saving.read_draft(project, decode(request.body)), since=moment_in(query.since, "since"))
    return reply({**outcome.as_json(), "next": None})


@router.get("/policy/suggestions", response=schemas.Page[Suggestion])
def list_suggestions(request: ApiRequest) -> HttpResponse:
    """List the `allow` rules that people's verdicts support (admins only)."""
    require_person(request.auth.project, request.auth.actor, Role.ADMIN, "see suggested rules")
    offered, dismissed = offering.offer(request.auth.project)
    items = [*(_suggestion(each, False) for each in offered), *(_suggestion(each, True) for each in dismissed)]
    return reply({"items": items, "next": None})


@router.post("/policy/suggestions/{key}/accept", response=schemas.Policy)
def accept_suggestion(request: ApiRequest, key: str, body: Acceptance) -> HttpResponse:
    """Add the rule to the policy (admins only). Returns 409 `stale` if it is no longer suggested as it was shown."""
    project, by = request.auth.project, request.auth.actor
    return policy_reply(
        idempotent_change(request, Project.objects.all(), lambda: offering.accept(project, key, body.digest, by=by))
    )


@router.post("/policy/suggestions/{key}/dismiss", response=dict[str, Any])
def dismiss_suggestion(request: ApiRequest, key: str) -> HttpResponse:
    """Stop offering the rule (admins only)."""
    project, by = request.auth.project, request.auth.actor
    idempotent_change(request, Project.objects.all(), lambda: offering.dismiss(project, key, by=by))
    return reply({"key": key, "dismissed": True})


def _suggestion(suggestion: finding.Suggestion, is_dismissed: bool) -> Suggestion:
    return {
        "key": suggestion.key,
        "digest": suggestion.digest,
        "text": f"{suggestion.claim} {suggestion.saving}",
        "source": suggestion.source,
        "number": suggestion.index + 1,
        "approvals": suggestion.approvals,
        "upper_bound": suggestion.bound,
        "minutes_a_day": round(suggestion.minutes_a_day, 1),
        "dismissed": is_dismissed,
    }
