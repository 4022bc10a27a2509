"""Compares the phases of the project, and of each task, with their events."""

from bisect import bisect

from decisions.audit.verify.rows import Break, Row, Scope, comparing, paired, read
from handoffs.events import types_that_verify
from handoffs.models import Project, Task


def check(scope: Scope) -> None:
    templates = list(Scope(scope.project_id).events(type="phases.changed", task_id=None))
    if not scope.task_ids:
        _check_template(scope, templates)
    tasks = Task.objects.filter(pk__in=scope.task_ids) if scope.task_ids else scope.of(Task)
    rows = read(tasks.order_by("id"), "id ref phases phase_index erased_at")
    types = ["task.created", "task.erased", *types_that_verify("phase")]
    events = scope.events("task_id", type__in=types, task_id__isnull=False)
    for row, own in paired(rows, events, "task_id", lambda event: "A task"):
        _check_task(row, own, templates)


def _check_template(scope: Scope, templates: list[Row]) -> None:
    [row] = read(Project.objects.filter(pk=scope.project_id), "phases")
    if templates:
        with comparing("The project") as same:
            same(templates[-1], list_of_phases=(row.phases, templates[-1].data["phases"]))
    elif row.phases != []:
        raise Break("The project was changed: no event records its list of phases.")


def _check_task(row: Row, events: list[Row], templates: list[Row]) -> None:
    with comparing(f"Task {row.ref}") as same:
        # A task starts with the phases that the project had then.
        earlier = templates[: bisect(templates, events[0].seq, key=lambda event: event.seq)]
        # Pruning blanks the earlier changes, and records the phases that it leaves.
        changes = earlier + [event for event in events if event.type in ("phases.changed", "task.erased")]
        signed = [event for event in events if event.type == "phase.signed_off"]
        phases = changes[-1].data.get("phases", []) if changes else []
        if row.erased_at:
            phases, signed = [], []
        same((changes or events)[-1], list_of_phases=(row.phases, phases))
        same(events[-1], current_phase=(row.phase_index, len(signed)))
