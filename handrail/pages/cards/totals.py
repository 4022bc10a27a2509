"""The totals that stopped a request, each with its parts."""

from dataclasses import dataclass
from typing import Any

from decisions.models import Review
from decisions.policy import applying
from decisions.policy.totals import evidence, wording
from decisions.policy.totals.sums import exactly
from handoffs.actions.arguments import flatten
from handoffs.contracts.values import in_words
from handoffs.models import Handoff
from handoffs.text import shorten

_DOES = {"allow": "allows", "review": "asks a person when it is", "deny": "denies a request when it is"}


@dataclass(frozen=True)
class Total:
    sentence: str
    limit: str
    since: str  # what it is now, if that has changed
    parts: list[tuple[Handoff, str]]  # each with its amount
    unlisted: int
    mixes_currencies: bool


def totals_of(handoff: Handoff, review: Review | None) -> list[Total]:
    record, edit = (review.detail, review.edit) if review else (handoff.outcome or {}, {})
    if not (recorded := evidence.shown(record, handoff, edit)):
        return []
    current = applying.request_now(handoff.project, handoff, edit).totals if review and review.is_open else {}
    totals = []
    for total in recorded:
        then, now = wording.extent(total.least, total.most), current.get(total.measure_id)
        latest = wording.extent(now.certain, None if now.unknown else now.most) if now else then
        totals.append(
            Total(
                sentence=f"With this request, the {wording.subject(total.limit)} is {then}.",
                limit=f"Rule {total.rule} {_DOES[total.then]} {wording.comparison(total.limit)}.",
                since=latest if latest != then else "",
                parts=[(part.handoff, _amount(part) if total.limit.of else "") for part in total.parts],
                unlisted=max(0, total.requests - len(total.parts)),
                mixes_currencies=bool(total.limit.of) and len({_currency(part) for part in total.parts} - {""}) > 1,
            )
        )
    return totals


def _amount(part: evidence.ShownPart) -> str:
    amount: Any = part.amount
    if type(amount) in (int, float):
        return f"{wording.figure(exactly(amount))} {_currency(part)}".strip()
    return "unknown" if amount is None else f"“{shorten(in_words(amount), 20)}”"


def _currency(part: evidence.ShownPart) -> str:
    named = (each.text for each in flatten(part.arguments) if each.noun in ("currency", "ccy"))
    return shorten(next(named, "").upper(), 12)
