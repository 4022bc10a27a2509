"""Compares the running totals with the handoffs that they are derived from."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from decisions.audit.verify.rows import Break, Scope
from decisions.models import RunningTotal, TotalPart
from decisions.policy.rules import Measure
from decisions.policy.totals import history, running, upkeep
from decisions.policy.totals.sums import Sum
from handoffs import clock
from handoffs.models import Project

# A part that is about to leave may have been removed already, by a process whose clock is ahead.
_MARGIN = timedelta(minutes=1)


def check(scope: Scope) -> None:
    try:
        project = Project.objects.get(pk=scope.project_id)
        measures = list(running.measures_of(project))
        if upkeep.measures_needed(project, clock.now() + _MARGIN).keys() - {measure.id for measure in measures}:
            raise Break("The running totals were changed: a rule in force has none.")
        _check_sums(scope)
        _check_parts(scope, measures)
    except (ArithmeticError, TypeError, ValueError):
        raise Break("The running totals were changed: one holds a value that Handrail never writes.") from None


def _check_sums(scope: Scope) -> None:
    sums: defaultdict[str, Sum] = defaultdict(Sum)
    for part in scope.of(TotalPart).iterator():
        sums[part.key] += running.amount_in(part)
    stored = scope.of(RunningTotal).values_list("key", "certain", "possible", "unknown", "parts")
    if {row[0]: Sum.stored(*row[1:]) for row in stored.iterator()} != sums:
        raise Break("A running total was changed: it is not the sum of its parts.")


def _check_parts(scope: Scope, measures: list[Measure]) -> None:
    now = clock.now() + _MARGIN
    batches = history.current_parts(scope.project_id, measures, now=now) if measures else []
    expected = {_facts(part) for batch in batches for part in batch}
    stored = {_facts(part) for part in scope.of(TotalPart).exclude(leaves_at__lte=now).iterator()}
    for handoff_id, *_ in expected ^ stored:
        raise Break(f"A running total was changed: it does not count handoff {handoff_id} as the record has it.")


def _facts(part: TotalPart) -> tuple[Any, ...]:
    return part.handoff_id, part.key, running.amount_in(part), part.leaves_at
