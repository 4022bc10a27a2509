from typing import Any, Literal

from django.http import HttpResponse
from ninja import Query, Router, Schema
from pydantic import Field

from decisions import briefings
from decisions.briefings import gathering
from decisions.briefings.model import Briefing
from handoffs.db.lookups import get_task
from handrail.api.openapi import GIVES_MARKDOWN
from handrail.web.key_auth import ApiRequest

router = Router(tags=["briefings"])


class Wanted(Schema):
    max_chars: int = Field(default=briefings.DEFAULT_BUDGET, ge=1, le=10_000_000)
    format: Literal["json", "markdown"] | None = Field(default=None, description="In place of the `Accept` header")


@router.get("/briefing", response=dict[str, Any], openapi_extra=GIVES_MARKDOWN)
def get_project_briefing(request: ApiRequest, wanted: Query[Wanted]) -> HttpResponse:
    """Get the project's briefing as JSON, or as Markdown with `Accept: text/markdown`."""
    return _reply(request, gathering.for_project(request.auth.project), wanted)


@router.get("/tasks/{path:ref}/briefing", response=dict[str, Any], openapi_extra=GIVES_MARKDOWN)
def get_briefing(request: ApiRequest, ref: str, wanted: Query[Wanted], agent: str = "") -> HttpResponse:
    """Get a task's briefing as JSON, or as Markdown with `Accept: text/markdown`.

    With `agent`, the briefing shows the action that this agent is allowed.
    """
    return _reply(request, gathering.for_task(get_task(request.auth.project, ref), agent=agent.strip()), wanted)


def _reply(request: ApiRequest, briefing: Briefing, wanted: Wanted) -> HttpResponse:
    preferred = request.get_preferred_type(["application/json", "text/markdown"])
    if wanted.format == "markdown" or (wanted.format is None and preferred == "text/markdown"):
        text, content_type = briefings.as_markdown(briefing, wanted.max_chars), "text/markdown; charset=utf-8"
    else:
        text, content_type = briefings.as_json(briefing, wanted.max_chars), "application/json"
    return HttpResponse(text, content_type=content_type, headers={"Vary": "Accept"})
