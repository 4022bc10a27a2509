"""Sorts a period's actions by how each stands now. The counts, the filter and the rows all use this one table."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Value, When

from decisions.models import StandingUse
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.models.handoffs import SEEN_TWICE
from handrail.reports.periods import Period
from handrail.web.labels import OPERATIONS


@dataclass(frozen=True)
class State:
    label: str
    test: Q


# `by` is the first key of an outcome, so nothing in an agent's arguments can match this.
_BY_PEOPLE = Q(outcome__startswith='{"by":"people"')
_APPROVED, _REJECTED = Q(status=Status.APPROVED), Q(status=Status.REJECTED)
_BY_STANDING = Q(Exists(StandingUse.objects.filter(handoff=OuterRef("pk"))))

# The first that matches applies. The keys appear in the API and the CSV, so they never change.
STATES = {
    "allowed": State("Allowed by a rule", _APPROVED & ~_BY_PEOPLE),
    "standing": State("Standing approval", _APPROVED & _BY_STANDING),
    "approved": State("Approved by people", _APPROVED),
    "rejected": State("Rejected by people", _REJECTED & _BY_PEOPLE),
    "denied": State("Denied by a rule", _REJECTED),
    "expired": State("Expired", Q(status=Status.EXPIRED)),
    "revoked": State("Revoked by a person", Q(status=Status.WITHDRAWN) & _BY_PEOPLE),
    "withdrawn": State("Withdrawn", Q(status=Status.WITHDRAWN)),
    "superseded": State("Superseded", Q(status=Status.SUPERSEDED)),
    "pending": State("Waiting", Q(status=Status.PENDING)),
    "incomplete": State("Incomplete", Q(status=Status.INCOMPLETE)),
    "observed": State("Observed, not approved", Q(status=Status.RECORDED)),
}
_STATE = Case(*(When(state.test, then=Value(name)) for name, state in STATES.items()))


@dataclass
class Counts:
    states: Counter[str]
    results: Counter[str]  # by the state of the operation, for those that were started

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def by_state(self) -> list[tuple[str, str, int]]:
        return [(name, state.label, self.states[name]) for name, state in STATES.items() if self.states[name]]

    @property
    def by_result(self) -> list[tuple[str, int]]:
        return [(label.text, self.results[name]) for name, label in OPERATIONS.items() if self.results[name]]


def actions_in(period: Period, state: str = "", *, after: int = 0) -> QuerySet[Handoff]:
    """Return the actions that arrived in the period, oldest first, each with its `state`."""
    first, last = period.seqs
    # With two lower bounds, SQLite might start every batch at the lower one.
    rows = _actions(period.project, max(first, after + 1), last, period.since, period.until).order_by("seq")
    return rows.filter(state=state) if state else rows


def _actions(project: Any, first: Any, last: Any, since: Any, until: Any) -> QuerySet[Any]:
    rows = Handoff.objects.filter(project=project, seq__gte=first, seq__lte=last, kind=Kind.ACTION)
    return rows.filter(created_at__gte=since, created_at__lt=until).exclude(SEEN_TWICE).annotate(state=_STATE)


_COUNTS = CompiledQuery(
    lambda: (
        _actions(*map(Param, ("id", "first", "last", "since", "until")))
        .values_list("state", "operation_state")
        .annotate(Count("seq"))
    )
)


def count(period: Period) -> Counts:
    counts, (first, last) = Counts(Counter(), Counter()), period.seqs
    groups = _COUNTS.values(id=period.project.pk, first=first, last=last, since=period.since, until=period.until)
    for state, result, number in groups:
        counts.states[state] += number
        if result:
            counts.results[result] += number
    return counts
