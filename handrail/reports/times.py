"""The time from a card's opening to each verdict on it, by reviewer and by rule."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from statistics import quantiles

from django.db.models import OuterRef, Subquery, TextField, Value
from django.db.models.functions import Concat
from typing_extensions import TypedDict

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review, ReviewKind
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Event
from handrail.insights.window import as_text
from handrail.reports.periods import Period
from handrail.reports.rules import rule_in

BATCH = 2_000


class VerdictTime(TypedDict):
    name: str
    verdicts: int
    median_seconds: float
    p90_seconds: float


@dataclass(frozen=True)
class Times:
    overall: VerdictTime | None
    by_reviewer: list[VerdictTime]  # each list has the most verdicts first
    by_rule: list[VerdictTime]


def times_in(period: Period, *, only_reviewer: str | None = None) -> Times:
    """Measure the verdicts that were given in the period. With `only_reviewer`, list no other reviewer."""
    everything = array("d")
    by_reviewer: dict[str, array[float]] = defaultdict(lambda: array("d"))
    by_rule: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for reviewer, rule, seconds in _verdicts(period):
        everything.append(seconds)
        by_rule[rule].append(seconds)
        if only_reviewer in (None, reviewer):
            by_reviewer[reviewer].append(seconds)
    return Times(_summed_up("", everything) if everything else None, _listed(by_reviewer), _listed(by_rule))


@cache
def _given(most: int) -> CompiledQuery[Event]:
    """Read the events, which are indexed by project and type. The table of verdicts has no such index."""
    given = Event.objects.filter(project=Param("id"), seq__gte=Param("first"), seq__lte=Param("last"))
    given = given.filter(type="verdict.given", at__gte=Param("since"), at__lt=Param("until")).order_by("seq")
    # A subquery gives one value, and each would look the card up again. So its three values are joined.
    joined = Concat(as_text("opened_at"), Value("|"), "kind", Value("|"), "why", output_field=TextField())
    of_card = Subquery(Review.objects.filter(pk=OuterRef("review_id")).values_list(joined))
    # Reading text is quicker than having Django convert each time and each actor.
    return CompiledQuery(lambda: given.values_list("seq", as_text("actor"), as_text("at"), of_card)[:most])


def _verdicts(period: Period) -> Iterator[tuple[str, str, float]]:
    (first, last), span = period.seqs, {"since": period.since, "until": period.until}
    # Thousands of verdicts share a few reviewers and rules.
    name_of = cache(lambda actor: json.loads(actor)["name"])
    rule_of = cache(lambda kind_and_why: _rule_of(*kind_and_why.split("|", 1)))
    while batch := _given(BATCH).values(id=period.project.pk, first=first, last=last, **span):
        for _, actor, at, card in batch:
            if card:
                opened_at, _, kind_and_why = card.partition("|")
                waited = datetime.fromisoformat(at) - datetime.fromisoformat(opened_at)
                yield name_of(actor), rule_of(kind_and_why), max(0.0, waited.total_seconds())
        if len(batch) < BATCH:
            return
        first = batch[-1][0] + 1


def _rule_of(kind: str, why: str) -> str:
    """Group by a rule's name, since its number changes from one version of the policy to the next."""
    return rule_in(why).name if kind == ReviewKind.HANDOFF else f"No rule: {CARD_KINDS[kind].label.lower()}"


def _listed(groups: Mapping[str, Sequence[float]]) -> list[VerdictTime]:
    rows = (_summed_up(name, seconds) for name, seconds in groups.items())
    return sorted(rows, key=lambda row: (-row["verdicts"], row["name"]))


def _summed_up(name: str, seconds: Sequence[float]) -> VerdictTime:
    # This method agrees with a spreadsheet's MEDIAN and PERCENTILE. Before Python 3.13 it needs two values.
    deciles = quantiles(seconds, n=10, method="inclusive") if len(seconds) > 1 else [seconds[0]] * 9
    return {
        "name": name,
        "verdicts": len(seconds),
        "median_seconds": round(deciles[4], 1),
        "p90_seconds": round(deciles[8], 1),
    }
