"""Names each item that a search found, and says what erasing it would do or why it cannot be erased."""

from collections.abc import Callable

from decisions.models import DecisionStatus, ReviewState
from decisions.proposals.proposals import get_decision
from handoffs.models import File, MemoryVersion, Project, Task, TaskState
from handoffs.models.handoffs import IN_FLIGHT
from handoffs.text import listed
from handrail.audit.forgetting.state import Item, Kind, Search


def describe(project: Project, search: Search) -> None:
    for item in search.items.values():
        item.name = item.name or item.id
        if describer := _DESCRIBERS.get(item.kind):
            describer(project, item)
        item.obstacle = obstacle_to(project, item)


def obstacle_to(project: Project, item: Item) -> str:
    """Return why the item cannot be erased now, or an empty string. The erasure asks again under the project's lock."""
    if project.archived_at:
        return "The project is archived. Bring it back first."
    if item.kind == "task" and (hold := Task.objects.values_list("hold", flat=True).get(pk=item.id)):
        return "An admin has put it on hold" + (f": {hold['reason']}" if hold.get("reason") else ".")
    if item.kind == "file" and (held := _tasks_naming(item, hold__isnull=False)):
        return f"It belongs to {held}, which an admin has put on hold."
    if item.kind == "pause":
        pause_id = project.events.get(seq=int(item.id)).data["id"]
        if any(pause.id == pause_id for pause in project.standing_pauses):
            return "The pause still stands. Lift it first."
    return ""


def version_of(task: Task) -> str:
    return str(task.updated_at.timestamp())


def last_mentioning(project: Project, item: Item) -> MemoryVersion | None:
    """Return the newest version of a memory value in which the search found a mention, unless it has been deleted."""
    return project.memory.filter(is_latest__in=[True, False], seq=int(item.version)).first()


def _task(project: Project, item: Item) -> None:
    task = project.tasks.get(pk=item.id)
    item.name, item.version = task.ref, version_of(task)
    if waiting := task.reviews.filter(state=ReviewState.OPEN).count():
        item.notes.append(f"Erasing closes it, and withdraws {waiting} waiting card{'s' * (waiting > 1)}.")
    elif task.state == TaskState.OPEN:
        item.notes.append("It is still open. Erasing closes it.")
    if task.handoffs.filter(operation_state__in=IN_FLIGHT).exists():
        item.notes.append("An operation has no result yet, and nobody can be asked about it afterwards.")
    if any(mention.stays for mention in item.mentions):
        item.notes.append("The mention in its ref, or in the name of an agent, cannot be erased.")


def _memory(project: Project, item: Item) -> None:
    if (last := last_mentioning(project, item)) is None:
        return
    if last.is_latest:
        item.notes.append("Erasing deletes the value with its history.")
    else:
        item.notes.append(f"Erasing deletes its history up to version {last.version}. Later versions have no mention.")


def _file(project: Project, item: Item) -> None:
    if tasks := _tasks_naming(item):
        item.notes.append(f"It belongs to {tasks}, and also goes when every task that names it is erased.")


def _tasks_naming(item: Item, **only: bool) -> str:
    tasks = Task.objects.filter(file_uses__file=File(pk=item.id), **only).order_by("pk")
    refs = list(tasks.values_list("ref", flat=True)[:6])
    return listed(refs if len(refs) < 6 else [*refs[:5], "others"])


def _decision(project: Project, item: Item) -> None:
    status = get_decision(project, item.id).status
    if status == DecisionStatus.APPROVED:
        item.notes.append("It is in force. Erasing withdraws it, and the unused approvals that cite it.")
    elif status == DecisionStatus.PROPOSED:
        item.notes.append("It waits for an approver. Erasing withdraws it.")


def _pause(project: Project, item: Item) -> None:
    item.name = f"event-{item.id}"


_DESCRIBERS: dict[Kind, Callable[[Project, Item], None]] = {
    "task": _task,
    "memory": _memory,
    "file": _file,
    "decision": _decision,
    "pause": _pause,
}
