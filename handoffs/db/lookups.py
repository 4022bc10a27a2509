"""Find a task or a handoff. Each lookup starts from a project, so that it cannot find another project's rows."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from handoffs.db.compiled_queries import Batch, CompiledQuery, IsAmong, Param
from handoffs.db.masking import forms_of_ref
from handoffs.errors import NotFound
from handoffs.models import Handoff, Project, Status, Task
from handoffs.text import fold, shorten

_TASK = CompiledQuery(lambda: Task.objects.filter(project=Param("project"), pk=Param("id")))
_TASK_BY_REF = CompiledQuery(lambda: Task.objects.filter(project=Param("project"), folded_ref=Param("ref")))
_TASKS_BY_REF = CompiledQuery(lambda: Task.objects.filter(IsAmong("folded_ref", "refs"), project=Param("project")))
_HANDOFF = CompiledQuery(lambda: Handoff.objects.filter(task=Param("task"), pk=Param("id")))
_ANY_HANDOFF = CompiledQuery(lambda: Handoff.objects.filter(project=Param("project"), pk=Param("id")))


def find_task(project: Project, ref: str) -> Task | None:
    """A task whose ref was masked is found by the ref as it was sent too."""
    for form in forms_of_ref(project, ref) if ref else ():
        if task := _TASK_BY_REF.first(project=project, ref=fold(form)):
            return task
    return None


def stored_ref(project: Project, ref: str) -> str:
    """Return the ref under which a task is stored, or would be. Only a ref with personal data costs a query."""
    forms = forms_of_ref(project, ref)
    task = find_task(project, ref) if len(forms) > 1 else None
    return task.ref if task else forms[0]


def read_task(batch: Batch, project: Project, ref: str) -> list[Task]:
    return batch.all(_TASK_BY_REF, project=project, ref=fold(ref))


def read_tasks(batch: Batch, project: Project, refs: Iterable[str]) -> list[Task]:
    return batch.all(_TASKS_BY_REF, project=project, refs=[fold(ref) for ref in refs])


def get_task(project: Project, ref: str) -> Task:
    if task := find_task(project, ref):
        return task
    raise NotFound(f"There is no task {shorten(ref)} in this project.")


def handoff_of(task: Task, handoff_id: UUID) -> Handoff:
    return _HANDOFF.get(task=task, id=handoff_id)


def task_of(project: Project, task_id: int) -> Task:
    return _TASK.get(project=project, id=task_id)


def find_handoff(project: Project, handoff_id: UUID) -> Handoff | None:
    if handoff := _ANY_HANDOFF.first(project=project, id=handoff_id):
        handoff.task = task_of(project, handoff.task_id)
    return handoff


def pending_handoffs(task: Task) -> QuerySet[Handoff]:
    return task.handoffs.filter(status=Status.PENDING).order_by("number")
