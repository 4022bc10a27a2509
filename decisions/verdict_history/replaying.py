"""Tests a draft against every request of a project that people objected to."""

from collections.abc import Iterator
from datetime import datetime

from decisions.policy.applying import requests_on_arrival
from decisions.policy.rules import Policy, Request
from decisions.verdict_history import reading
from decisions.verdict_history.records import Outcome, Record, outcome_of
from handoffs.models import Handoff, Project


def replay(project: Project, draft: Policy, *, since: datetime | None = None) -> Outcome:
    return outcome_of(draft, _objections(project, draft, since))


def _objections(project: Project, draft: Policy, since: datetime | None) -> Iterator[tuple[Record, Request]]:
    seen, measures = set(), draft.measures
    need_totals: dict[Handoff, Record] = {}
    for line, handoff in reading.objections(project, since=since):
        record = Record.model_validate(line)
        if not record.objection or handoff.pk in seen:
            continue
        seen.add(handoff.pk)
        if any(measure.may_concern(record.request) for measure in measures):
            need_totals[handoff] = record
        else:
            yield record, record.request
    yield from zip(need_totals.values(), requests_on_arrival(list(need_totals), draft), strict=True)
