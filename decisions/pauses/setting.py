"""Set and lift pauses. `handoffs.pauses` says what one covers."""

from uuid import uuid4

from django.db.models import QuerySet

from decisions.lifecycle import deadlines, transitions
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.lookups import stored_ref
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import digest
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Handoff, Project, Role, Status, Task
from handoffs.pauses import Pause
from handoffs.projects.roles import require_person
from handoffs.text import fold

# Every write reads the standing pauses with its project's row, so they must stay small.
MAX_STANDING = 100
MAX_REASON = 500
# A lift judges this many batches of held handoffs before it returns. The job for deadlines judges the rest.
BATCHES_AT_ONCE = 5


def set_pause(
    project: Project, *, by: Actor, agent: str = "", tool: str = "", task: str = "", reason: str = ""
) -> tuple[Pause, bool]:
    """Pause what matches all of `agent`, `tool` and `task`. Return the pause, and whether it is new."""
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.REVIEWER, "set a pause")
        if len(reason) > MAX_REASON:
            message = f"Nothing was paused. `reason` is {len(reason):,} characters long; the limit is {MAX_REASON}."
            raise Invalid("reason_too_long", message, field="reason")
        known = log.find_task(task)
        ref, reason = known.ref if known else stored_ref(log.project, task), masked(log.project, reason)
        pause = Pause(str(uuid4()), agent, tool, ref, reason, by.as_json(), clock.stamp(log.now))
        if same := next((each for each in log.project.standing_pauses if _terms(each) == _terms(pause)), None):
            return same, False
        # The emergency stop for everything must work however many other pauses stand.
        if len(log.project.pauses) >= MAX_STANDING and (agent or tool or task):
            message = f"{MAX_STANDING} pauses stand already. Lift one, or pause the whole project."
            raise Conflict("too_many_pauses", message)
        _save(log.project, [*log.project.standing_pauses, pause])
        _log("pause.set", pause, known, by, log, reason=reason, seal=digest(pause.as_json()))
    return pause, True


def lift_pause(project: Project, pause_id: str, *, by: Actor) -> Pause:
    """End a pause, and judge afresh the handoffs that it held."""
    pause = end_pause(project, pause_id, by=by)
    judge_released(project)
    return pause


def end_pause(project: Project, pause_id: str, *, by: Actor) -> Pause:
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.REVIEWER, "lift a pause")
        pause = get_pause(log.project, pause_id)
        _end(pause, by, log)
    return pause


def judge_released(project: Project) -> None:
    """Call this outside any transaction, so that other writes get their turn between its batches."""
    deadlines.catch_up(project.pk, batches=BATCHES_AT_ONCE)


def as_recorded(project: Project, pause_id: str) -> Pause:
    """Return a pause that may have been lifted, as the event that set it has it."""
    for event in project.events.filter(type="pause.set").order_by("-seq").iterator():
        if (data := event.data).get("id") == pause_id:
            scope = (data["agent"], data["tool"], data["task_ref"])
            return Pause(pause_id, *scope, data.get("reason", ""), event.actor, clock.stamp(event.at))
    raise NotFound("This pause was lifted, and its task has been erased.")


def reject_held(project: Project, pause_id: str, *, by: Actor, reason: str, up_to: int) -> int:
    """Reject the handoffs that a pause holds, and return how many. The pause still stands.

    `up_to` is the number of the project's latest event when the person looked, so that nothing newer is included.
    """
    rejected, more = 0, True
    while more:
        with project_transaction(project.pk) as log:
            require_person(log.project, by, Role.REVIEWER, "reject what a pause holds")
            pause = get_pause(log.project, pause_id)
            if not reason:
                message = "Give a reason for rejecting: it is what the agents will work from."
                raise Invalid("reason_required", message, field="reason")
            batch = list(held_by(project, pause).filter(seq__lte=up_to).order_by("seq")[: deadlines.BATCH])
            for handoff in batch:
                handoff.task = log.task(handoff.task_id)
                transitions.reject(handoff, by=by, reason=masked(log.project, reason), log=log)
        rejected, more = rejected + len(batch), len(batch) == deadlines.BATCH
    return rejected


def lift_for_erasure(task: Task, *, by: Actor, log: UnitOfWork) -> None:
    """Lift the pauses that name a task, since their reasons are part of its content."""
    for pause in log.project.standing_pauses:
        if fold(pause.task) == task.folded_ref:
            _end(pause, by, log)


def get_pause(project: Project, pause_id: str) -> Pause:
    for pause in project.standing_pauses:
        if pause.id == pause_id.lower():
            return pause
    raise NotFound("No pause with this id stands in this project. Someone may have lifted it already.")


def held_by(project: Project, pause: Pause) -> QuerySet[Handoff]:
    return project.handoffs.filter(status=Status.PENDING, paused_by=pause.id)


def _end(pause: Pause, by: Actor, log: UnitOfWork) -> None:
    _save(log.project, [each for each in log.project.standing_pauses if each != pause])
    _log("pause.lifted", pause, log.find_task(pause.task), by, log)
    # As deadlines, they are judged in batches, and none is left waiting if this process dies.
    held_by(log.project, pause).update(due_at=log.now)


def _terms(pause: Pause) -> tuple[str, ...]:
    return fold(pause.agent), fold(pause.tool), fold(pause.task), pause.reason, pause.actor["name"]


def _save(project: Project, pauses: list[Pause]) -> None:
    project.pauses = [pause.as_json() for pause in pauses]
    project.save(update_fields=["pauses"])


def _log(type: str, pause: Pause, task: Task | None, by: Actor, log: UnitOfWork, **more: str) -> None:
    if pause.task and task is None:
        more.pop("reason", None)  # The task has not begun, so erasing it later would not reach this event.
    data = {"id": pause.id, "agent": pause.agent, "tool": pause.tool, "task_ref": pause.task, **more}
    log.append(type, by, data, task=task)
