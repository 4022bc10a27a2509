"""Prunes a project's idle tasks. It can be stopped or killed at any moment, and the next run goes on from there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decisions.audit.verify import Break, verify_tasks
from decisions.retention import planning, postponing, remains, selection
from decisions.retention.pacing import Pace
from decisions.retention.planning import Plan, Step
from decisions.retention.selection import Idle
from handoffs.actors import Actor
from handoffs.db.rewriting import Rewrite
from handoffs.db.snapshots import snapshot
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict
from handoffs.models import OriginalValues, Project, Task
from handoffs.projects import files

# Tasks are read together until they reach either number.
_MOST_TASKS, _MOST_HANDOFFS = 20, 100


class Outcome(NamedTuple):
    task: Idle
    stays_because: str = ""  # empty if it was pruned


class _Postponed(Exception):
    pass


def preview(project: Project, tasks: Sequence[Idle]) -> Iterator[Outcome]:
    """Say what `prune` would do with each task, and change nothing."""
    for some in (tasks[start : start + 500] for start in range(0, len(tasks), 500)):
        reasons = selection.reasons_to_stay(project, [task.id for task in some])
        yield from (Outcome(task, reasons.get(task.id, "")) for task in some)


def prune(project: Project, tasks: Sequence[Idle], *, by: Actor, pace: Pace) -> Iterator[Outcome]:
    """Prune those of the tasks that may be pruned. Call this outside any transaction."""
    for batch in _batches(tasks):
        if pace.stopping.is_set():
            return
        with pace.reading(), snapshot():
            reasons, plans = _prepare(Project.objects.get(pk=project.pk), batch)
        yield from (Outcome(batch[pk], reason) for pk, reason in reasons.items())
        for plan in plans:
            is_done = _carry_out(plan, project, by, pace)
            if not is_done and pace.stopping.is_set():
                return
            yield Outcome(batch[plan.task.pk], "" if is_done else selection.CHANGED)


def _batches(tasks: Sequence[Idle]) -> Iterator[dict[int, Idle]]:
    batch: dict[int, Idle] = {}
    for task in tasks:
        if len(batch) == _MOST_TASKS or sum(each.handoffs for each in batch.values()) >= _MOST_HANDOFFS:
            yield batch
            batch = {}
        batch[task.id] = task
    if batch:
        yield batch


def _prepare(project: Project, batch: dict[int, Idle]) -> tuple[dict[int, str], list[Plan]]:
    """Return the reasons of the tasks that stay, and a plan for each of the others."""
    reasons = selection.reasons_to_stay(project, list(batch))
    # The list of idle tasks may be hours old by now.
    for pk, at, erased_at in Task.objects.filter(pk__in=batch).values_list("pk", "updated_at", "erased_at"):
        if at != batch[pk].updated_at or erased_at:
            reasons[pk] = selection.CHANGED
    reasons |= dict.fromkeys(_broken(project, [pk for pk in batch if pk not in reasons]), selection.BROKEN)
    ids = [pk for pk in batch if pk not in reasons]
    return reasons, planning.plan(project, ids) if ids else []


def _broken(project: Project, ids: list[int]) -> list[int]:
    """Return the tasks that were tampered with. Pruning one would seal the change, and destroy the evidence of it."""
    try:
        if ids:
            verify_tasks(project.pk, ids)
    except Break:
        return ids if len(ids) == 1 else [pk for pk in ids if _broken(project, [pk])]
    return []


def _carry_out(plan: Plan, project: Project, by: Actor, pace: Pace) -> bool:
    steps, step = plan.steps(), None
    while not pace.stopping.is_set():
        with pace.reading():
            step = step or next(steps)
        try:
            with pace.writing():
                events = _write(plan, step, project.keep_days, by)
                pace.note_own_events(events)
        except _Postponed:
            pace.stopping.wait(1)
            continue
        if step.is_last or not events:
            return bool(events)
        step = None
    return False


def _write(plan: Plan, step: Step, keep_days: int | None, by: Actor) -> int:
    """Write one step, unless the task has come back to life. Return how many events were appended."""
    task = plan.task
    with project_transaction(task.project_id) as log:
        # An admin who sees that too much is going can stop it by changing the period.
        if log.project.keep_days != keep_days:
            raise Conflict("period_changed", "Pruning stopped, because the project's retention period was changed.")
        if postponing.is_postponed(task.project_id):
            raise _Postponed
        if not selection.is_still_idle(task, plan.last_seq, log.now):
            return 0
        before = log.project.last_seq
        task.pruned_seq, task.pruned_at = step.pruned_seq, log.now if step.is_last else task.pruned_at
        for change in (*step.changes, Rewrite([task], *remains.TASK, "pruned_seq", "pruned_at")):
            change.run()
        if step.deletes_files:
            files.erase_for(task, by=by, log=log)
        if log.project.masking_key:
            OriginalValues.objects.filter(task=task).delete()
        data = {"reason": "", "remains": step.remains, "was_intact": True}
        data |= {"pruned_seq": step.pruned_seq, "is_last": step.is_last}
        data |= {"phases": task.phases} if task.phases else {}
        plan.note(log.append("task.erased", by, data, task=task))
        log.leave_idle(task)
    return log.project.last_seq - before
