"""Finding a task or a handoff. Each starts from its project, so that nothing crosses from one to another."""

from uuid import UUID

from handoffs.errors import NotFound
from handoffs.models import Handoff, Project, Task
from handoffs.prepared import Prepared, Slot
from handoffs.wording import fold, shorten

_TASK = Prepared(lambda: Task.objects.filter(project=Slot("project"), pk=Slot("id")))
_TASK_BY_REF = Prepared(lambda: Task.objects.filter(project=Slot("project"), folded_ref=Slot("ref")))
_HANDOFF = Prepared(lambda: Handoff.objects.filter(task=Slot("task"), pk=Slot("id")))
_ANY_HANDOFF = Prepared(lambda: Handoff.objects.filter(project=Slot("project"), pk=Slot("id")))


def find_task(project: Project, ref: str) -> Task | None:
    return _TASK_BY_REF.first(project=project, ref=fold(ref)) if ref else None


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
