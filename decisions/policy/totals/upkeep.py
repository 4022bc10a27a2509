"""Keeps running totals for exactly the rules in force, and removes the parts that no longer count."""

from datetime import datetime

from django.db.models import Max, QuerySet

from decisions.models import RunningTotal, StandingApproval, TotalPart
from decisions.policy.rules import Measure, Policy, When
from decisions.policy.totals import history, running
from handoffs import clock
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.models import Project, Task

BATCH = 500


def measures_needed(project: Project, now: datetime) -> dict[str, Measure]:
    conditions = [rule.when for rule in Policy.model_validate(project.policy).rules]
    if project.standing_until:
        standing = project.standing_approvals.filter(StandingApproval.active(now)).order_by("seq")
        stored = standing.values_list("when", flat=True)
        conditions += [When.model_validate(when) for when in stored if when.keys() & {"total", "count"}]
    return {measure.id: measure for when in conditions for measure, _ in when.limits}


def follow_rules(log: UnitOfWork) -> None:
    """Call this when the policy or the standing approvals change. A new rule starts with the requests before it."""
    project = log.project
    needed, kept = measures_needed(project, log.now), {measure.id for measure in running.measures_of(project)}
    if needed.keys() == kept:
        return
    for measure_id in kept - needed.keys():
        for model in (TotalPart, RunningTotal):
            model.objects.filter(project=project, key__startswith=measure_id).delete()
    if new := [measure for measure in needed.values() if measure.id not in kept]:
        log.flush()  # The record must include this write's own approvals.
        for rows in history.current_parts(project.pk, new, now=log.now):
            running.exchange(project, [], rows)
    project.measures = [measure.model_dump(exclude_defaults=True) for measure in needed.values()]
    project.save(update_fields=["measures"])


def follow_standing_approvals(log: UnitOfWork) -> None:
    """Call this when one is given or ends. It updates both of the columns that writes read in their place."""
    active = log.project.standing_approvals.filter(StandingApproval.active(log.now))
    log.project.standing_until = active.aggregate(until=Max("expires_at"))["until"]
    log.project.save(update_fields=["standing_until"])
    follow_rules(log)


def forget(task: Task, log: UnitOfWork) -> None:
    """Take the requests of a task that is being erased out of every total."""
    while log.project.measures and (rows := list(TotalPart.objects.filter(handoff__task=task)[:BATCH])):
        running.exchange(log.project, rows, [])


def run_due() -> bool:
    """Remove the parts that no longer count. No result depends on this, but it keeps reading a total cheap."""
    has_removed = False
    for lapsed in Project.objects.filter(standing_until__lte=clock.now()).values_list("pk", flat=True):
        with project_transaction(lapsed, even_if_archived=True) as log:
            follow_standing_approvals(log)
    while project_id := _too_old().order_by("leaves_at").values_list("project", flat=True).first():
        with project_transaction(project_id, even_if_archived=True) as log:
            oldest = _too_old().order_by("leaves_at")[:BATCH]
            running.exchange(log.project, [row for row in oldest if row.project_id == project_id], [])
        has_removed = True
    return has_removed


def _too_old() -> QuerySet[TotalPart]:
    return TotalPart.objects.filter(leaves_at__lte=clock.now())
