"""Watches the event log for all long-polling requests in this process, using one thread and one connection."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from django.db import Error, connection, connections

from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.events import EVENT_TYPES
from handoffs.models import Event, Project
from handrail.server.monitoring.outages import Outage
from handrail.server.pg_notify import NotifyListener
from handrail.web.waiting import Wait

logger = logging.getLogger(__name__)
# A write in this process is noticed at once. One in another process is noticed within this time, or sooner by NOTIFY.
POLL_SECONDS = 0.2
_RETRY_SECONDS = 0.5
_GATHER_SECONDS = 0.01  # so that a burst of writes sends one NOTIFY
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


@dataclass(eq=False)
class _Waiter:
    project_id: int
    seq: int
    subject: str
    changed: asyncio.Future[None]

    def wake(self) -> None:
        if not self.changed.done():
            self.changed.set_result(None)


@dataclass
class _ProjectChanges:
    """What has changed in one project: its latest event number, and the latest for each subject that changed."""

    last: int
    everyone: int = 0
    subjects: dict[str, int] = field(default_factory=dict)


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
        self._waiters: set[_Waiter] = set()
        self._due = asyncio.Event()
        self._has_written = False
        self._hints = NotifyListener() if connection.vendor == "postgresql" else None
        self._outage = Outage(logger, "Following the event log")

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    @contextmanager
    def watching(self, wait: Wait) -> Iterator[asyncio.Future[None]]:
        waiter = _Waiter(wait.project_id, wait.seq, wait.subject, asyncio.get_running_loop().create_future())
        self._waiters.add(waiter)
        if self.stopping:
            waiter.wake()
        self._due.set()
        try:
            yield waiter.changed
        finally:
            self._waiters.discard(waiter)

    def wrote(self) -> None:
        """Note that this process may have written something, so that waiters here and in other processes are woken."""
        if self._waiters or self._hints:
            self._has_written = True
            self._due.set()

    def stop(self) -> None:
        """Wake every waiter at shutdown, so that each request returns the response that it already has."""
        self.stopping = True
        for waiter in self._waiters:
            waiter.wake()

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1, thread_name_prefix="follower")
        try:
            while True:
                self._due.clear()
                look = await self._wake(thread) if self._waiters or self._hints else _PollResult()
                if look.failed:
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                if self._hints:
                    await asyncio.sleep(_GATHER_SECONDS)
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
        waiters, wrote, self._has_written = list(self._waiters), self._has_written, False
        cursors: dict[int, int] = {}
        for waiter in waiters:
            cursors[waiter.project_id] = min(waiter.seq, cursors.get(waiter.project_id, waiter.seq))
        look = await asyncio.get_running_loop().run_in_executor(thread, self._poll, cursors, wrote)
        for waiter in waiters:
            news = look.news.get(waiter.project_id) or _ProjectChanges(waiter.seq)
            latest = max(news.everyone, news.subjects.get(waiter.subject, 0)) if waiter.subject else news.last
            if latest > waiter.seq:
                waiter.wake()
            waiter.seq = max(waiter.seq, news.last)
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
    for seq, type, *subjects in _EVENTS.values(project=project_id, after=after, last=last):
        news.subjects.update((str(subject), seq) for subject in subjects if subject)
        if type in _CHANGES_ACCESS:
            news.everyone = seq
    return news
