"""The reports on a period. They take a personal key."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Query, Router, Schema
from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from handoffs.parsing import scalars
from handrail.api.requests import Paging, moment_in
from handrail.api.responses import reply
from handrail.audit.times import BEGINNING, END
from handrail.reports import access, actions, exports
from handrail.reports.actions import ReportedAction
from handrail.reports.periods import Period
from handrail.reports.rules import PolicyVersions
from handrail.reports.states import STATES, actions_in
from handrail.reports.times import Times, VerdictTime, times_in
from handrail.web.key_auth import ApiRequest

router = Router(tags=["reports"])
_GIVES_CSV = {"responses": {200: {"description": "OK", "content": {"text/csv": {"schema": {"type": "string"}}}}}}


class ReportPeriod(Schema):
    since: str = Field(default="", description="A time: then or later")
    until: str = Field(default="", description="A time: before then")


class ActionFilter(ReportPeriod):
    state: Annotated[str, WithJsonSchema({"type": "string", "enum": ["", *STATES]})] = ""


class ActionPaging(ActionFilter, Paging):
    pass


class ActionReport(TypedDict):
    items: list[ReportedAction]
    next: str | None
    head: str


class VerdictTimes(TypedDict):
    overall: VerdictTime | None
    by_reviewer: list[VerdictTime]
    by_rule: list[VerdictTime]
    head: str


@router.get("/reports/actions", response=ActionReport)
def report_actions(request: ApiRequest, query: Query[ActionPaging]) -> HttpResponse:
    """List the actions that arrived in a period, with who decided each, under which rule, and its result."""
    period = _period(request, query)
    rows = actions_in(period, _state(query), after=min(query.cursor or 0, period.project.last_seq))
    found = actions.read(rows[: query.limit + 1], PolicyVersions(period.project))
    following = str(found[query.limit - 1]["seq"]) if len(found) > query.limit else None
    return reply({"items": found[: query.limit], "next": following, "head": str(period.head)})


@router.get("/reports/actions.csv", openapi_extra=_GIVES_CSV)
def export_actions(request: ApiRequest, query: Query[ActionFilter]) -> HttpResponse:
    """Stream all of a period's actions as CSV."""
    return exports.of_actions(_period(request, query), _state(query))


@router.get("/reports/verdict-times", response=VerdictTimes)
def report_verdict_times(request: ApiRequest, query: Query[ReportPeriod]) -> HttpResponse:
    """Measure the time to a verdict, by reviewer and by rule. Only approvers and admins see other reviewers."""
    period, times = _times(request, query)
    return reply({**vars(times), "head": str(period.head)})


@router.get("/reports/verdict-times.csv", openapi_extra=_GIVES_CSV)
def export_verdict_times(request: ApiRequest, query: Query[ReportPeriod]) -> HttpResponse:
    """Give the times to a verdict as CSV."""
    return exports.of_times(*_times(request, query))


def _period(request: ApiRequest, query: ReportPeriod) -> Period:
    access.require_reader(request.auth.project, request.auth.actor)
    since, until = moment_in(query.since, "since") or BEGINNING, moment_in(query.until, "until") or END
    if since > until:
        raise scalars.wrong("since", "is after `until`.")
    return Period(request.auth.project, since, until)


def _state(query: ActionFilter) -> str:
    if query.state and query.state not in STATES:
        raise scalars.wrong("state", f"must be one of: {', '.join(STATES)}.")
    return query.state


def _times(request: ApiRequest, query: ReportPeriod) -> tuple[Period, Times]:
    by, period = request.auth.actor, _period(request, query)
    role = access.require_reader(period.project, by)
    return period, times_in(period, only_reviewer=access.only_reviewer(by, role))
