"""Watches the event log for all long-polling requests in this process, using one thread and one connection."""

import asyncio
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from django.db import Error, connection, connections, transaction

from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.events import EVENT_TYPES
from handoffs.models import Event, Project
from handrail.server.monitoring.outages import Outage
from handrail.server.pg_notify import NotifyListener
from handrail.web.waiting import Change, Wait

logger = logging.getLogger(__name__)
# A write in this process is noticed at once. One in another process is noticed within this time, or sooner by NOTIFY.
POLL_SECONDS = 0.2
_RETRY_SECONDS = 0.5
# Agents' writes and new waiters cause at most one look at the log, and one NOTIFY, in this time. A person's write
# always wakes its waiters at once.
_GATHER_SECONDS = 0.025
# A person's answer waits about as long as a woken agent's takes, so that the two do not share the GIL.
_HEAD_START = 0.003
# These events can take away a waiter's access, so they wake every waiter in the project.
_CHANGES_ACCESS = {name for name, row in EVENT_TYPES.items() if row.changes_access}
_HEADS = CompiledQuery(lambda: Project.objects.values_list("id", "last_seq"))
_EVENTS = CompiledQuery(
    lambda: (
        Event.objects.filter(project=Param("project"), seq__gt=Param("after"), seq__lte=Param("last"))
        .order_by("seq")
        .values_list("seq", "type", "handoff_id", "review_id")
    )
)


@dataclass
class _ProjectChanges:
    """What has changed in one project: its latest event number, and the latest for each subject that changed."""

    last: int
    everyone: int = 0
    subjects: dict[str, int] = field(default_factory=dict)

    def add(self, seq: int, type: str, *subjects: object) -> None:
        self.last = max(self.last, seq)
        self.subjects.update((str(subject), seq) for subject in subjects if subject)
        if type in _CHANGES_ACCESS:
            self.everyone = seq


@dataclass
class _ProjectWaiters:
    """The waiters of one project. They are kept by subject, so that a write costs the same however many there are."""

    # For each subject, its waiters and the last event that each has seen.
    by_subject: dict[str, dict[asyncio.Future[Change], int]] = field(default_factory=dict)
    cursor: float = math.inf  # No waiter needs to hear of this event, or of an earlier one.

    def wake(self, news: _ProjectChanges) -> None:
        for subject in self.by_subject if news.everyone else ("", *news.subjects):
            latest = max(news.everyone, news.subjects.get(subject, 0)) if subject else news.last
            for changed, seen in self.by_subject.get(subject, {}).items():
                if latest > seen and not changed.done():
                    changed.set_result(True)


@dataclass
class _PollResult:
    news: dict[int, _ProjectChanges] = field(default_factory=dict)
    socket: int | None = None  # becomes readable when the next NOTIFY arrives
    again: bool = False
    failed: bool = False


class EventWatcher:
    def __init__(self, *, poll_seconds: float = POLL_SECONDS) -> None:
        self.stopping = False
        self._poll_seconds = poll_seconds
        self.waiting = 0
        self._waiters: dict[int, _ProjectWaiters] = {}
        self._due = asyncio.Event()
        self._gathering: asyncio.TimerHandle | None = None
        self._looked_at = 0.0
        self._has_written = False
        self._hints = NotifyListener() if connection.vendor == "postgresql" else None
        self._outage = Outage(logger, "Following the event log")

    @contextmanager
    def watching(self, *waits: Wait) -> Iterator[asyncio.Future[Change]]:
        """Yield a future that gets a true `Change` when the subject of any of these waits changes."""
        changed: asyncio.Future[Change] = asyncio.get_running_loop().create_future()
        for wait in waits:
            project = self._waiters.setdefault(wait.project_id, _ProjectWaiters())
            project.by_subject.setdefault(wait.subject, {})[changed] = wait.seq
            project.cursor = min(project.cursor, wait.seq)
        if self.stopping:
            changed.set_result(True)
        self._look_soon()
        self.waiting += 1
        try:
            yield changed
        finally:
            self.waiting -= 1
            for wait in waits:
                by_subject = self._waiters[wait.project_id].by_subject
                del by_subject[wait.subject][changed]
                if not by_subject[wait.subject]:
                    del by_subject[wait.subject]
                if not by_subject:
                    del self._waiters[wait.project_id]

    def wrote(self, *, by_person: bool = False, events: Iterable[Event] | None = None) -> None:
        """Note that this process may have written something, so that waiters here and in other processes are woken.

        Given the write's `events`, this wakes their waiters here without reading the log. An event that was rolled back
        does no harm, since a waiter that finds nothing new waits again.
        """
        news: dict[int, _ProjectChanges] = {}
        for event in events or ():
            changes = news.setdefault(event.project_id, _ProjectChanges(event.seq))
            changes.add(event.seq, event.type, event.handoff_id, event.review_id)
        for pk in news.keys() & self._waiters.keys():
            self._waiters[pk].wake(news[pk])
        if self._hints or (self._waiters and events is None):
            self._has_written = True
            if by_person:
                self._due.set()
            else:
                self._look_soon()

    def wake_around_commit(self, loop: asyncio.AbstractEventLoop, events: list[Event]) -> None:
        """Wake the waiters of a person's write, which is about to commit on this thread, before its answer is built.

        Those that wait for one of its handoffs or cards are woken now, and have their keys checked while the disk
        syncs. That also loads their project, so it is not done for a write that is about anything else too.
        """
        committed, is_awaited = threading.Event(), any(self._waiting_for(events))

        def on_loop(function: Callable[[], None]) -> None:
            with suppress(RuntimeError):  # The server has stopped, and its loop is closed.
                loop.call_soon_threadsafe(function)

        def wake_early() -> None:
            for waiters in self._waiting_for(events):
                for changed in waiters:
                    if not changed.done():
                        changed.set_result(committed)

        def after_commit() -> None:
            committed.set()
            on_loop(partial(self.wrote, by_person=True, events=events))
            if is_awaited:
                time.sleep(_HEAD_START)

        if is_awaited and all(event.handoff_id or event.review_id for event in events):
            on_loop(wake_early)
        transaction.on_commit(after_commit)

    def _waiting_for(self, events: list[Event]) -> Iterator[Iterable[asyncio.Future[Change]]]:
        for event in events:
            if project := self._waiters.get(event.project_id):
                yield from filter(None, map(project.by_subject.get, map(str, (event.handoff_id, event.review_id))))

    def stop(self) -> None:
        """Wake every waiter at shutdown, so that each request returns the response that it already has."""
        self.stopping = True
        for project in self._waiters.values():
            project.wake(_ProjectChanges(last=sys.maxsize, everyone=sys.maxsize))

    def _look_soon(self) -> None:
        if self._gathering is None:
            self._gathering = asyncio.get_running_loop().call_at(self._looked_at + _GATHER_SECONDS, self._gathered)

    def _gathered(self) -> None:
        self._gathering = None
        self._due.set()

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1, thread_name_prefix="follower")
        try:
            while True:
                self._due.clear()
                look = await self._wake(thread) if self._waiters or self._hints else _PollResult()
                if look.failed:
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                if not look.again:
                    await self._sleep_until_due(look.socket)
        finally:
            # Don't wait for the thread, which may be blocked on a database that is down.
            thread.submit(connections.close_all)
            thread.shutdown(wait=False)

    async def _sleep_until_due(self, socket: int | None) -> None:
        loop = asyncio.get_running_loop()
        if socket is not None:
            with suppress(NotImplementedError):  # Windows has no `add_reader`, and relies on polling
                loop.add_reader(socket, self._due.set)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._poll_seconds if self._waiters else None):
                    await self._due.wait()
        finally:
            if socket is not None:
                with suppress(NotImplementedError):
                    loop.remove_reader(socket)

    async def _wake(self, thread: ThreadPoolExecutor) -> _PollResult:
        loop = asyncio.get_running_loop()
        self._looked_at, wrote, self._has_written = loop.time(), self._has_written, False
        projects = dict(self._waiters)
        cursors = {pk: int(project.cursor) for pk, project in projects.items()}
        for project in projects.values():
            project.cursor = math.inf  # A waiter that arrives during the look lowers it to what that waiter has seen.
        look = await loop.run_in_executor(thread, self._poll, cursors, wrote)
        for pk, project in projects.items():
            if news := look.news.get(pk):
                project.wake(news)
            project.cursor = min(project.cursor, news.last if news else cursors[pk])
        return look

    def _poll(self, cursors: dict[int, int], wrote: bool) -> _PollResult:
        look = _PollResult()
        try:
            if self._hints:
                look.socket = self._hints.listen()
                self._hints.hear()
                self._hints.tell(wrote=wrote, waiting=bool(cursors))
            look.news = _read(cursors) if cursors else {}
            # A notification that arrived during those queries is already off the socket, so it would not wake the loop.
            look.again = bool(self._hints and self._hints.hear())
        except Exception as error:
            self._outage.note(error, expected=isinstance(error, Error))
            connection.close()
            return _PollResult(failed=True)
        self._outage.end()
        return look


def _read(cursors: dict[int, int]) -> dict[int, _ProjectChanges]:
    return {pk: _changes_since(pk, cursors[pk], last) for pk, last in _HEADS.values() if last > cursors.get(pk, last)}


def _changes_since(project_id: int, after: int, last: int) -> _ProjectChanges:
    news = _ProjectChanges(last)
    for row in _EVENTS.values(project=project_id, after=after, last=last):
        news.add(*row)
    return news
