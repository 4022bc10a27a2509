"""Reads the record of each action: what was asked, who decided, under which rule, and how it ended.

A batch of any size takes the same few queries.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from typing_extensions import TypedDict

from decisions.models import Review, ReviewKind, Verdict
from handoffs import clock
from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handoffs.models import Event, Handoff, Status
from handrail.reports.periods import Period
from handrail.reports.rules import PolicyVersions, rule_in
from handrail.reports.states import actions_in

BATCH = 200
_ENDED = (Status.EXPIRED, Status.WITHDRAWN, Status.SUPERSEDED)
_FIELDS = (
    *("id", "seq", "number", "sender", "status", "state", "created_at", "settled_at", "headline", "document"),
    *("outcome", "operation_key", "operation_state", "attempts"),
    *("project_id", "task_id", "task__ref", "task__erased_at", "task__pruned_seq"),
)
_CARDS = CompiledQuery(
    lambda: Review.objects.filter(
        IsAmong("handoff__seq", "seqs"), handoff__project=Param("id"), kind=ReviewKind.HANDOFF
    ).values_list("handoff_id", "seq", "why")
)
_EDITS = CompiledQuery(
    lambda: Verdict.objects.filter(
        IsAmong("review__handoff__seq", "seqs"),
        review__handoff__project=Param("id"),
        review__kind=ReviewKind.HANDOFF,
        detail__contains='"edit":',
    ).values_list("review__handoff_id", "actor", "detail", "at")
)


class ReportedAction(TypedDict):
    """The keys are also the columns of the CSV, in this order."""

    seq: int
    requested_at: str
    task_ref: str
    agent: str
    tool: str
    title: str
    state: str
    decision: Literal["approved", "rejected"] | None
    decided_through: Literal["person", "people", "rule", "standing_approval"] | None
    decided_by: list[str]
    decided_at: str | None
    standing_approval: str | None
    reason: str
    rule: str
    rule_number: int | None
    policy_version: int | None
    edited: bool
    edited_by: list[str]
    ended_by: str | None
    ended_at: str | None
    end_reason: str
    result: str | None
    result_at: str | None
    result_confirmed_by: str | None
    attempts: int
    arguments: Any
    edited_arguments: Any
    result_value: Any
    operation_key: str
    content: Literal["kept", "erased", "pruned"]
    id: str


@dataclass
class _Card:
    seq: int
    why: str
    edits: list[tuple[str, datetime]] = field(default_factory=list)  # who made each, and when


@dataclass
class _Decision:
    """An approval or a rejection. The log keeps an approval that has since ended."""

    verdict: Literal["approved", "rejected"]
    outcome: dict[str, Any]
    at: datetime


def batches(period: Period, state: str = "") -> Iterator[list[ReportedAction]]:
    """Yield all of the period's actions. No cursor or transaction stays open between two batches."""
    versions, after = PolicyVersions(period.project), 0
    while batch := read(actions_in(period, state, after=after)[:BATCH], versions):
        yield batch
        after = batch[-1]["seq"]


def read(actions: QuerySet[Handoff], versions: PolicyVersions) -> list[ReportedAction]:
    """Read a slice of `actions_in`."""
    rows: list[Any] = list(actions.values_list(*_FIELDS, named=True))
    cards = _cards(rows[0].project_id, [row.seq for row in rows]) if rows else {}
    ended = _ended_approvals([row for row in rows if row.status in _ENDED])
    return [_reported(row, cards.get(row.id), ended.get(row.id) or _decision(row), versions) for row in rows]


def _cards(project_id: int, seqs: list[int]) -> dict[UUID, _Card]:
    """Return the cards of the handoffs with these `seq`s, by the handoffs' ids."""
    cards = {pk: _Card(seq, why) for pk, seq, why in _CARDS.values(id=project_id, seqs=seqs)}
    for pk, actor, detail, at in _EDITS.values(id=project_id, seqs=seqs):
        if "edit" in detail and pk in cards:
            cards[pk].edits.append((actor["name"], at))
    return cards


def _ended_approvals(rows: list[Any]) -> dict[UUID | None, _Decision]:
    """An approval that expired or was revoked has lost its place on the handoff, so it is read from its event."""
    if not rows:
        return {}
    events = Event.objects.filter(
        task__in={row.task_id for row in rows},
        occurred_at__range=(min(row.created_at for row in rows), max(row.settled_at for row in rows)),
        handoff_id__in=[row.id for row in rows],
        type="handoff.approved",
    )
    found = events.values_list("handoff_id", "data", "at")
    return {handoff_id: _Decision("approved", data["outcome"], at) for handoff_id, data, at in found}


def _decision(row: Any) -> _Decision | None:
    is_decided = row.status in (Status.APPROVED, Status.REJECTED)
    return _Decision(row.status, row.outcome, row.settled_at) if is_decided else None


def _reported(row: Any, card: _Card | None, decision: _Decision | None, versions: PolicyVersions) -> ReportedAction:
    outcome = decision.outcome if decision else {}
    is_by_rule, standing = outcome.get("by") == "policy", outcome.get("standing")
    people = (outcome.get("approvers") or [outcome["actor"]["name"]]) if outcome.get("by") == "people" else []
    rule = rule_in(card.why if card else outcome.get("rule") or (outcome["reason"] if is_by_rule else ""))
    ending = row.outcome if row.status in _ENDED else {}
    attempt = next((each for each in row.attempts if each["state"] == "succeeded"), (row.attempts or [{}])[-1])
    content = _content(row)
    return {
        "seq": row.seq,
        "requested_at": clock.stamp(row.created_at),
        "task_ref": row.task__ref,
        "agent": row.sender,
        "tool": row.document.get("tool", ""),
        "title": row.headline if content == "kept" else "",
        "state": row.state,
        "decision": decision.verdict if decision else None,
        "decided_through": "rule" if is_by_rule else "standing_approval" if standing else _number_of(people),
        "decided_by": people,
        "decided_at": clock.stamp(decision.at) if decision else None,
        "standing_approval": standing["ref"] if standing else None,
        "reason": outcome.get("reason", "") if content == "kept" else "",
        "rule": rule.name,
        "rule_number": rule.number,
        "policy_version": _version(row, card, decision, versions),
        "edited": bool(outcome.get("edited")),
        "edited_by": list(dict.fromkeys(name for name, _ in card.edits)) if card and outcome.get("edited") else [],
        "ended_by": ending["actor"]["name"] if ending else None,
        "ended_at": clock.stamp(row.settled_at) if ending else None,
        "end_reason": ending.get("reason", "") if content == "kept" else "",
        "result": row.operation_state or None,
        "result_at": attempt.get("reported_at"),
        "result_confirmed_by": attempt.get("settled_by"),
        "attempts": len(row.attempts),
        "arguments": row.document.get("arguments") if content == "kept" else None,
        "edited_arguments": outcome.get("arguments") if outcome.get("edited") else None,
        "result_value": attempt.get("result"),
        "operation_key": row.operation_key if content == "kept" else "",
        "content": content,
        "id": str(row.id),
    }


def _number_of(people: list[str]) -> Literal["person", "people"] | None:
    return "people" if people[1:] else "person" if people else None


def _content(row: Any) -> Literal["kept", "erased", "pruned"]:
    return "erased" if row.task__erased_at else "pruned" if row.seq <= row.task__pruned_seq else "kept"


def _version(row: Any, card: _Card | None, decision: _Decision | None, versions: PolicyVersions) -> int | None:
    """Return the version that last judged the request: on arrival, on release from a hold, or after an edit."""
    if card:
        return versions.at_time(card.edits[-1][1]) if card.edits else versions.at_event(card.seq)
    if decision and (decision.outcome["by"] == "policy" or "standing" in decision.outcome):
        return versions.at_event(row.seq) if decision.at == row.created_at else versions.at_time(decision.at)
    return None
