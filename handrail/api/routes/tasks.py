from django.db.models import Q
from django.http import HttpResponse
from ninja import Query, Router

from decisions.retention import holds
from decisions.signoffs import phases
from decisions.tasks import constraints, creation, finishing, management
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db import lookups
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Event, Task, TaskState
from handoffs.models.handoffs import SEEN_TWICE
from handoffs.text import fold
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_change, idempotent_create
from handrail.api.requests import Erasure, Finish, NewTask, Paging, Reason, TaskChange
from handrail.api.responses import page, page_of, reply
from handrail.audit.erasure import erase_task
from handrail.web.event_json import event_json
from handrail.web.key_auth import ApiRequest

router = Router(tags=["tasks"])


@router.get("/tasks", response=schemas.Page[schemas.Task])
def list_tasks(request: ApiRequest, paging: Query[Paging], state: TaskState | None = None) -> HttpResponse:
    rows = request.auth.project.tasks.filter(state=state) if state else request.auth.project.tasks.all()
    rows = rows.prefetch_related("constraints")
    return page(rows, paging, lambda found: [serializers.task(request, row) for row in found], by="id")


@router.post("/tasks", response={201: schemas.Task, 200: schemas.Task})
def create_task(request: ApiRequest, body: NewTask = NewTask()) -> HttpResponse:
    """Create a task.

    If it already exists, this returns 200 and fills in only a goal, plan or acceptance list that is still empty.
    """
    project, actor = request.auth.project, request.auth.actor

    def write() -> tuple[Task, bool]:
        with project_transaction(project.pk):
            task, is_new = creation.create_task(project, by=actor, **body.model_dump(exclude={"phases"}))
            if body.phases is not None and (is_new or not task.phases):
                phases.set_phases(task, [phase.as_phase() for phase in body.phases], by=actor)
        return task, is_new

    task, is_new = idempotent_create(request, project.tasks.all(), write)
    return reply(_answer(request, task, set_phases=body.phases is not None), created=is_new)


# A ref can contain slashes, so the routes with a suffix must be declared before `/tasks/{ref}` itself.
@router.get("/tasks/{path:ref}/timeline", response=schemas.Page[schemas.Entry])
def get_timeline(request: ApiRequest, ref: str, paging: Query[Paging]) -> HttpResponse:
    """List the task's events in the order in which they happened. A `handoff.received` event includes its handoff."""
    task = lookups.get_task(request.auth.project, ref)
    rows = task.events.exclude(handoff_id__in=task.handoffs.filter(SEEN_TWICE).values("pk"))
    rows = rows.order_by("occurred_at", "seq")
    if paging.cursor is not None:
        last = request.auth.project.events.filter(task=task, seq=paging.cursor).first()
        if last is None:
            raise Invalid("bad_cursor", "`cursor` must be the `next` of a page of this timeline.")
        rows = rows.filter(Q(occurred_at__gt=last.occurred_at) | Q(occurred_at=last.occurred_at, seq__gt=last.seq))
    return page_of(rows, paging.limit, lambda found: _entries(request, task, found), by="seq")


def _entries(request: ApiRequest, task: Task, events: list[Event]) -> list[schemas.Entry]:
    rows = list(task.handoffs.filter(seq__in=[event.seq for event in events]))
    received = dict(zip((row.seq for row in rows), serializers.handoffs(request, rows), strict=True))
    return [
        {
            **event_json(event),
            "occurred_at": clock.stamp(event.occurred_at),
            "handoff": received.get(event.seq),
        }
        for event in events
    ]


@router.post("/tasks/{path:ref}/finish", response=schemas.Task)
def finish_task(request: ApiRequest, ref: str, body: Finish = Finish()) -> HttpResponse:
    """Mark a task as done. Returns 409 `still_waiting` while the task has an open review."""
    project, actor = request.auth.project, request.auth.actor
    found = lookups.get_task(project, ref)
    task = idempotent_change(
        request, project.tasks.all(), lambda: finishing.finish(found, by=actor, summary=body.summary)
    )
    return reply(serializers.task(request, task))


@router.post("/tasks/{path:ref}/erase", response=schemas.Task)
def erase_content(request: ApiRequest, ref: str, body: Erasure = Erasure()) -> HttpResponse:
    """Erase a task's content permanently (admins only).

    Returns 422 `confirmation_required` unless `confirm` is the task's ref.
    """
    project, by = request.auth.project, request.auth.actor
    found = lookups.get_task(project, ref)
    task = idempotent_change(request, project.tasks.all(), lambda: erase_task(found, by=by, **body.model_dump()))
    return reply(serializers.task(request, task))


@router.post("/tasks/{path:ref}/hold", response=schemas.Task)
def hold_task(request: ApiRequest, ref: str, body: Reason = Reason()) -> HttpResponse:
    """Put a task on hold (admins only), so that it is neither pruned nor erased. Work on it goes on as usual."""
    project, by = request.auth.project, request.auth.actor
    found = lookups.get_task(project, ref)
    task = idempotent_change(request, project.tasks.all(), lambda: holds.hold(found, by=by, reason=body.reason))
    return reply(serializers.task(request, task))


@router.delete("/tasks/{path:ref}/hold", response=schemas.Task)
def lift_hold(request: ApiRequest, ref: str) -> HttpResponse:
    """Lift the hold on a task (admins only). If the task has been idle for long enough, it is then pruned."""
    project, by = request.auth.project, request.auth.actor
    found = lookups.get_task(project, ref)
    task = idempotent_change(request, project.tasks.all(), lambda: holds.lift(found, by=by))
    return reply(serializers.task(request, task))


@router.post("/tasks/{path:ref}/constraints/{int:id}/lift", response=schemas.Task)
def lift_constraint(request: ApiRequest, ref: str, id: int, body: Reason = Reason()) -> HttpResponse:
    """Lift a constraint (people only), so that briefings no longer include it."""
    task, by = lookups.get_task(request.auth.project, ref), request.auth.actor
    idempotent_change(request, task.constraints.all(), lambda: constraints.lift(task, id, by=by, reason=body.reason))
    task.refresh_from_db()
    return reply(serializers.task(request, task))


@router.get("/tasks/{path:ref}", response=schemas.Task)
def get_task(request: ApiRequest, ref: str) -> HttpResponse:
    return reply(serializers.task(request, lookups.get_task(request.auth.project, ref)))


@router.patch("/tasks/{path:ref}", response=schemas.Task)
def change_task(request: ApiRequest, ref: str, body: TaskChange) -> HttpResponse:
    """Edit, reassign, close or reopen a task (people only)."""
    project, by = request.auth.project, request.auth.actor
    found = lookups.get_task(project, ref)
    task = idempotent_change(request, project.tasks.all(), lambda: _change(found, body, by))
    return reply(_answer(request, task, set_phases=body.phases is not None))


def _answer(request: ApiRequest, task: Task, *, set_phases: bool) -> schemas.Task:
    answer = serializers.task(request, task)
    if set_phases:
        answer["warnings"] = phases.warnings_for(request.auth.project, task.phase_list[task.phase_index :])
    return answer


def _change(task: Task, body: TaskChange, by: Actor) -> Task:
    with project_transaction(task.project_id):
        task = management.edit(
            task, by=by, **body.model_dump(include={"goal", "plan", "acceptance"}, exclude_unset=True)
        )
        if body.state == "open":
            management.reopen(task, by=by, reason=body.reason)
        if body.phases is not None:
            phases.set_phases(task, [phase.as_phase() for phase in body.phases], by=by)
        if "owner" in body.model_fields_set and fold(body.owner) != fold(task.owner):
            management.reassign(task, body.owner, by=by, reason=body.reason)
        if body.state == "closed":
            management.close(task, by=by, reason=body.reason)
    return task
