"""The reports as CSV downloads."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from django.http import HttpResponse, StreamingHttpResponse

from handrail.audit.times import BEGINNING, END
from handrail.reports import actions
from handrail.reports.periods import Period
from handrail.reports.times import Times
from handrail.web import spreadsheets
from handrail.web.spreadsheets import json_cell, text_cell

_COLUMNS = tuple(actions.ReportedAction.__annotations__)
_JSON = ("arguments", "edited_arguments", "result_value")
_NAMES = ("decided_by", "edited_by")
_TEXTS = (
    *("task_ref", "agent", "tool", "title", "reason", "rule", "ended_by", "end_reason"),
    *("result_confirmed_by", "operation_key"),
)


def of_actions(period: Period, state: str = "") -> HttpResponse:
    return _download(_action_lines(period, state), period, f"actions-{state}" if state else "actions")


def of_times(period: Period, times: Times) -> HttpResponse:
    groups = {
        "all": [times.overall] if times.overall else [],
        "reviewer": times.by_reviewer,
        "rule": times.by_rule,
    }
    rows = (
        (by, text_cell(row["name"]), row["verdicts"], round(row["median_seconds"]), round(row["p90_seconds"]))
        for by, listed in groups.items()
        for row in listed
    )
    # Whole seconds, since a spreadsheet that expects a decimal comma would read 12.5 as a date.
    heading = spreadsheets.heading(("by", "name", "verdicts", "median_seconds", "p90_seconds"))
    return _download(iter([heading, spreadsheets.lines(rows)]), period, "verdict-times")


def _action_lines(period: Period, state: str) -> Iterator[bytes]:
    head = str(period.head)
    yield spreadsheets.heading((*_COLUMNS, "log_head"))
    for batch in actions.batches(period, state):
        yield spreadsheets.lines(_row(action, head) for action in batch)


def _row(action: Mapping[str, Any], head: str) -> list[object]:
    return [*(_cell(column, action[column]) for column in _COLUMNS), head]


def _cell(column: str, value: Any) -> object:
    if column in _JSON:
        return json_cell(value)
    if column in _NAMES:
        return text_cell(", ".join(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return text_cell(value) if value and column in _TEXTS else value


def _download(lines: Iterator[bytes], period: Period, subject: str) -> HttpResponse:
    since = f"-from-{period.first_day}" * (period.since != BEGINNING)
    until = f"-to-{period.last_day}" * (period.until != END)
    headers = {"Content-Disposition": f'attachment; filename="{period.project.slug}-{subject}{since}{until}.csv"'}
    return cast(HttpResponse, StreamingHttpResponse(lines, spreadsheets.CONTENT_TYPE, headers=headers))
