"""The project transaction. Every write locks its project's row, changes state and appends events inside one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db import compiled_queries, instances, statements
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.lookups import find_task, handoff_of, task_of
from handoffs.digests import digest
from handoffs.errors import Conflict, Refused
from handoffs.events import require_type
from handoffs.models import Event, Handoff, Project, Task
from handoffs.text import fold

_LOCKED = CompiledQuery(lambda: Project.objects.select_for_update(no_key=True).filter(pk=Param("id")))
# Naming a column that never changes would make SQLite write its index again.
_TASK_STATE = [f.name for f in Task._meta.fields if f.name not in ("id", "project", "ref", "folded_ref", "created_at")]
_COUNTERS = ("last_seq", "last_hash", "last_task_number", "open_cards")


class UnitOfWork:
    """A write in progress. By convention its variable is named `log`, because events are appended to it.

    It holds the locked project, the time of the write, the events to be inserted, and one instance of each task that
    the write has loaded. It saves all of them when the transaction ends.
    """

    def __init__(self, project: Project, *, within: "UnitOfWork | None" = None) -> None:
        self.project = project
        self._within = within  # the write that saves the project's counters in place of this one
        self._has_moved_counters = False
        self.now = clock.now()
        # By task id, its latest observed transfer, if this write recorded it. An import then need not read each back.
        self.observed_transfers: dict[int, Handoff] = {}
        self.appended: list[Event] = within.appended if within else []  # all the events of the transaction
        self._events: list[Event] = []  # those that are not yet inserted
        self._tasks: dict[int, Task] = {}
        self._changed_tasks: dict[int, None] = {}  # the ids of those that have a new event, in order

    @property
    def tasks(self) -> list[Task]:
        """The tasks that this write has loaded or created."""
        return list(self._tasks.values())

    def task(self, task_id: int) -> Task:
        """Return the task as it is now, under the lock."""
        return self._tasks.get(task_id) or self.adopt(task_of(self.project, task_id))

    def find_task(self, ref: str) -> Task | None:
        folded = fold(ref)
        known = next((task for task in self._tasks.values() if task.folded_ref == folded), None)
        task = known or find_task(self.project, ref)
        return self.adopt(task) if task else None

    def adopt(self, task: Task) -> Task:
        """Track a task that was read under the lock. If this write has an instance of it already, return that one."""
        return self._tasks.setdefault(task.pk, task)

    def handoff(self, handoff: Handoff) -> Handoff:
        """Read the handoff again, under the lock."""
        return handoff_of(self.task(handoff.task_id), handoff.pk)

    def append(
        self,
        type: str,
        by: Actor,
        data: dict[str, Any],
        *,
        task: Task | None = None,
        handoff_id: UUID | None = None,
        review_id: UUID | None = None,
        occurred_at: datetime | None = None,
    ) -> Event:
        if not require_type(type).after_erasure and task and task.erased_at:
            raise Conflict("task_erased", f"An admin erased the content of {task.ref}, so it cannot be changed.")
        project = self.project
        event = instances.new(
            Event,
            project=project,
            seq=project.last_seq + 1,
            type=type,
            actor=by.as_json(),
            at=self.now,
            occurred_at=occurred_at or self.now,
            task=task,
            handoff_id=handoff_id,
            review_id=review_id,
            data=data,
            data_digest=digest(data),
        )
        event.hash = event.chained_to(project.last_hash)
        project.last_seq, project.last_hash = event.seq, event.hash
        self._events.append(event)
        self.appended.append(event)
        if task:
            self._changed_tasks[task.pk] = None
        return event

    def leave_idle(self, task: Task) -> None:
        """Do not count the events appended so far as activity on the task, so that its `updated_at` stays."""
        self._changed_tasks.pop(task.pk, None)

    def finish(self) -> None:
        for task_id in list(self._changed_tasks):
            for step in AFTER_TASK_CHANGE:
                step(self.task(task_id), self)
        self.flush()

    def flush(self) -> None:
        """Save the tasks and events so far. Call this only if the rest of the write must query them."""
        for task in self._tasks.values():
            task.updated_at = self.now if task.pk in self._changed_tasks else task.updated_at
            compiled_queries.update(task, *_TASK_STATE)
        if self._events:
            compiled_queries.insert(*self._events)
            self._events = []
            (self._within or self)._has_moved_counters = True
        if self._has_moved_counters:
            compiled_queries.update(self.project, *_COUNTERS)
            self._has_moved_counters = False


# Each of these runs once for every task that a transaction changed, before it commits. `decisions.apps` adds them.
AFTER_TASK_CHANGE: list[Callable[[Task, UnitOfWork], None]] = []

_current: ContextVar[UnitOfWork | None] = ContextVar("log", default=None)
_begin_deferred: ContextVar[Callable[[], None] | None] = ContextVar("begin_deferred", default=None)
_listener: ContextVar[Callable[[list[Event]], None] | None] = ContextVar("event_listener", default=None)


@contextmanager
def before_commits(listener: Callable[[list[Event]], None]) -> Iterator[None]:
    """Call the listener as each write in the block is about to commit, with the events that the write appended.

    Some of those may have been undone with a savepoint. To act after the commit, the listener can use `on_commit`.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def project_transaction(project_id: int, *, even_if_archived: bool = False) -> Iterator[UnitOfWork]:
    """Begin a write, or join the one in progress. An error anywhere inside undoes all of it.

    An archived project refuses it. `even_if_archived` is for what must stay possible, such as taking access away.
    """
    if begin := _begin_deferred.get():
        begin()
    if (log := _current.get()) is not None:
        if log.project.pk != project_id:
            raise RuntimeError("One write cannot span two projects.")
        if not even_if_archived:
            require_unarchived(log.project)
        yield log
        return
    with transaction.atomic():
        with statements.in_transaction():
            log = UnitOfWork(_LOCKED.get(id=project_id))
            if not even_if_archived:
                require_unarchived(log.project)
            yield from _as_current(log)
        if listener := _listener.get():
            listener(log.appended)


@contextmanager
def separate_write(log: UnitOfWork) -> Iterator[UnitOfWork]:
    """Run the block as a write of its own that shares the lock and the commit of `log`. An error undoes only the block.

    The block gets a new unit of work, so no task that it changed and no event that it appended outlives its failure.
    The caller must not have loaded a task or appended an event through `log` itself.
    """
    counters = {name: getattr(log.project, name) for name in _COUNTERS}
    try:
        with transaction.atomic(), next_write(log) as own:
            yield own
    except Refused:
        # The block may have changed the project. Its stored counters are behind until `log` ends.
        vars(log.project).update(vars(_LOCKED.get(id=log.project.pk)), **counters)
        raise


@contextmanager
def next_write(log: UnitOfWork, *, now: datetime | None = None) -> Iterator[UnitOfWork]:
    """Like `separate_write`, but with no savepoint, so an error in the block must be left to undo what is around it."""
    own = UnitOfWork(log.project, within=log)
    own.now = now or own.now
    yield from _as_current(own)


def _as_current(log: UnitOfWork) -> Iterator[UnitOfWork]:
    """Make this the write in progress while the caller's block runs, and finish it unless the block fails."""
    token = _current.set(log)
    try:
        yield log
        log.finish()
    finally:
        _current.reset(token)


@contextmanager
def deferred_transaction(project_id: int, on_lock: Callable[[UnitOfWork], None] = lambda log: None) -> Iterator[None]:
    """Like `project_transaction`, but take the lock only when code inside the block first asks for it.

    This lets a caller add to a write function's transaction, while that function still does its slow work, such as the
    secret scan, before the lock. `on_lock` runs as soon as the lock is held, and may raise to stop the write.
    """
    with ExitStack() as stack:

        def begin() -> None:
            _begin_deferred.set(None)
            on_lock(stack.enter_context(project_transaction(project_id)))

        stack.callback(_begin_deferred.reset, _begin_deferred.set(begin))
        yield


def require_unarchived(project: Project) -> None:
    if project.archived_at:
        message = f"{project.name} is archived, so it can be read but not changed. An admin can bring it back."
        raise Conflict("project_archived", message)
