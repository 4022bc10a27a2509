"""Verifies a project's chain of events, and compares its records with those events."""

from collections.abc import Sequence
from importlib import import_module

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from decisions.audit.verify import (
    access,
    chain,
    decisions,
    files,
    handoffs,
    phases,
    settings,
    setup,
    spot_checks,
    standing,
    tasks,
    totals,
    verdicts,
)
from decisions.audit.verify.chain import Head
from decisions.audit.verify.rows import Break, DecisionScope, Scope
from decisions.models import Decision
from handoffs.db.snapshots import snapshot
from handoffs.models import Task

__all__ = ["Break", "Head", "verify", "verify_decision", "verify_task", "verify_tasks"]


def verify(project_id: int, heads: Sequence[Head] = ()) -> Head:
    """Return the chain's head, or raise the first `Break`. Each of the earlier `heads` must be in the chain."""
    with snapshot():
        scope = Scope(project_id)
        head = chain.check(scope, heads)
        _check_records(scope)
        settings.check(scope)
        spot_checks.check_rules(scope)
        standing.check_uses(scope)
        totals.check(scope)
        if recorded := setup.Setup.of(scope):
            _check_setup(recorded)
    return head


def verify_task(task: Task) -> None:
    """Verify one task's events and records. The caller must hold the project's lock."""
    verify_tasks(task.project_id, [task.pk])


def verify_tasks(project_id: int, ids: Sequence[int]) -> None:
    """Verify the events and records of one or more tasks, under the project's lock or in a snapshot."""
    scope = Scope(project_id, ids)
    chain.check_data(scope)
    _check_records(scope)


def verify_decision(decision: Decision, seqs: Sequence[int]) -> None:
    """Verify a project-wide decision and its card against these events. The caller must hold the project's lock."""
    scope = DecisionScope(decision.project_id, decision_id=decision.pk, seqs=tuple(seqs))
    decisions.check(scope)
    verdicts.check(scope)


def _check_records(scope: Scope) -> None:
    for part in (tasks, phases, decisions, handoffs, verdicts, spot_checks, files):
        part.check(scope)
    standing.check_terms(scope)


def _check_setup(recorded: setup.Setup) -> None:
    setup.check(recorded)
    access.check(recorded)
    # The apps of the layer above keep settings too, and cannot be imported from here by name.
    for app in apps.get_app_configs():
        if app.name.startswith("handrail.") and module_has_submodule(app.module, "verifying"):
            import_module(f"{app.name}.verifying").check(recorded)
