"""Records the totals that stopped a request, for its card or its refusal, and reads them back."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from decisions.policy.evaluation import PolicyResult
from decisions.policy.requests import request_of
from decisions.policy.rules import Limit, clear_argument
from decisions.policy.totals import running
from decisions.policy.totals.sums import written
from handoffs.models import Handoff, Status


def recorded(handoff: Handoff, ruling: PolicyResult, *, now: datetime) -> dict[str, Any]:
    """Return `{"totals": […]}`, or nothing if no total is involved.

    The other requests are named only by their ids, so that erasing one of them leaves none of its content here.
    """
    if not ruling.totals:
        return {}
    keys = list(dict.fromkeys(total.key for total in ruling.totals if total.key))
    others = running.latest_parts(handoff, keys, now=now)
    return {
        "totals": [
            {
                "rule": total.rule,
                "then": total.then,
                **total.limit.model_dump(exclude_defaults=True),
                "measure": total.measure.id,
                "sum": written(total.sum.certain),
                "most": None if total.sum.unknown else written(total.sum.most),
                "requests": total.sum.parts,
                "others": [str(handoff_id) for handoff_id in others.get(total.key or "", [])],
            }
            for total in ruling.totals
        ]
    }


@dataclass(frozen=True)
class ShownPart:
    handoff: Handoff
    arguments: Any  # as they were approved, or as they are now
    amount: Any  # None in a count, or if the request has none


@dataclass(frozen=True)
class Shown:
    """A recorded total, with its parts as they are now."""

    rule: int
    then: str
    measure_id: str
    limit: Limit
    least: Decimal
    most: Decimal | None
    requests: int
    parts: list[ShownPart]  # the latest, oldest first


def shown(record: Mapping[str, Any], handoff: Handoff, edit: dict[str, Any] | None = None) -> list[Shown]:
    """Read what `recorded` left in a card's `detail`, or in the outcome of a denied handoff."""
    if not (totals := record.get("totals")):
        return []
    ids = {handoff_id for total in totals for handoff_id in total["others"]}
    others = {str(row.pk): row for row in Handoff.objects.filter(pk__in=ids).select_related("task")}
    found = []
    for total in totals:
        limit = Limit.model_validate(total)
        parts = [_part(limit, others[handoff_id], None) for handoff_id in total["others"]]
        parts = sorted([*parts, _part(limit, handoff, edit)], key=lambda part: part.handoff.seq)
        found.append(
            Shown(total["rule"], total["then"], total["measure"], limit, *bounds(total), total["requests"], parts)
        )
    return found


def bounds(total: Mapping[str, Any]) -> tuple[Decimal, Decimal | None]:
    """Return the least and the most that a recorded total could be."""
    return Decimal(total["sum"]), None if total["most"] is None else Decimal(total["most"])


def _part(limit: Limit, handoff: Handoff, edit: dict[str, Any] | None) -> ShownPart:
    request = request_of(handoff, handoff.outcome if handoff.status == Status.APPROVED else edit)
    return ShownPart(handoff, request.arguments, clear_argument(request, limit.of) if limit.of else None)
