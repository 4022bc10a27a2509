"""A pool of threads that runs people's requests first, and gives projects equal turns. `lanes.py` has its limits.

A thread that finishes a job takes the next one itself, without waiting for the event loop. The thread that was idle
for the shortest time is used first, because its database connection has the warmest cache.
"""

import asyncio
import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

from handrail.server import lanes
from handrail.server.lanes import Lane
from handrail.web.grouping import Ending, ending_of, run_group

Result = TypeVar("Result")
refused: Counter[str] = Counter()  # by lane, since this process started


class Overloaded(Exception):
    """The job was not run, because its queue was full or it waited there for too long."""


@dataclass(eq=False, slots=True)
class _Job:
    function: Callable[[], Any]
    queue: "_Queue"
    owner: Hashable
    done: asyncio.Future[Any]
    may_group: bool = False
    is_queued: bool = True


@dataclass(eq=False)
class _Queue:
    """The jobs of one lane."""

    lane: Lane
    size: int = 0
    by_owner: OrderedDict[Hashable, deque[_Job]] = field(default_factory=OrderedDict)  # in the order of their turns
    running: list[Hashable] = field(default_factory=list)  # the owner of each job that has a thread

    def count(self, owner: Hashable) -> int:
        return len(self.by_owner.get(owner, ()))

    def is_full(self, owner: Hashable) -> bool:
        own = self.count(owner)
        # An owner with nothing queued may go over the lane's limit, so that a few busy ones cannot shut it out.
        return own >= self.lane.queued_each or self.size >= self.lane.queued * (1 if own else 2)

    def add(self, job: _Job) -> None:
        self.by_owner.setdefault(job.owner, deque()).append(job)
        self.size += 1

    def remove(self, job: _Job) -> None:
        jobs = self.by_owner[job.owner]
        jobs.remove(job)
        job.is_queued = False
        self.size -= 1
        if not jobs:
            del self.by_owner[job.owner]

    def start_next(self) -> list[_Job]:
        """Take the next job. If it may be part of a group, take those of its owner that may too."""
        if len(self.running) < self.lane.threads:
            for owner, jobs in self.by_owner.items():
                if self.running.count(owner) < self.lane.threads_each:
                    self.by_owner.move_to_end(owner)
                    others = (job for job in jobs if job.may_group)
                    group = list(islice(others, lanes.LARGEST_GROUP)) if jobs[0].may_group else [jobs[0]]
                    for job in group:
                        self.remove(job)
                    self.running.append(owner)
                    return group
        return []


class Scheduler:
    def __init__(self, threads: int) -> None:
        self._lock = threading.Lock()
        self._job_added = threading.Condition(self._lock)
        self._queues = {lane: _Queue(lane) for lane in (*lanes.FIRST, *lanes.IN_TURN)}
        self._first = [self._queues[lane] for lane in lanes.FIRST]
        self._in_turn = [self._queues[lane] for lane in lanes.IN_TURN]
        self._slow = [queue for queue in self._in_turn if queue.lane in lanes.SLOW]
        self._most_in_turn = max(threads - lanes.KEPT_FOR_FIRST, 1)
        self._unstarted = threads
        self._idle: list[SimpleQueue[list[_Job]]] = []  # each idle thread waits for a job in one of these

    async def run(
        self,
        function: Callable[[], Result],
        lane: Lane,
        owner: Hashable,
        *,
        must: bool = False,
        may_group: bool = False,
    ) -> Result:
        """Call the function on a thread, or raise `Overloaded`. A job that `must` run is never refused.

        Jobs that `may_group`, and that are queued for one owner, run as a group. See `handrail.web.grouping`.
        """
        loop, queue = asyncio.get_running_loop(), self._queues[lane]
        job = _Job(function, queue, owner, loop.create_future(), may_group)
        with self._lock:
            if not must and queue.is_full(owner):
                refused[lane.name] += 1
                raise Overloaded
            queue.add(job)
            self._job_added.notify_all()
            if (self._idle or self._unstarted) and (first := self._start_next()):
                (self._idle.pop() if self._idle else self._start_thread()).put(first)
        timer = loop.call_later(lane.patience, self._expire, job) if job.is_queued and not must else None
        try:
            result: Result = await job.done
            return result
        finally:
            if timer:
                timer.cancel()

    def _expire(self, job: _Job) -> None:
        with self._lock:
            if job.is_queued:
                job.queue.remove(job)
                refused[job.queue.lane.name] += 1
                _settle([job], [Ending(failure=Overloaded())])

    def _start_next(self) -> list[_Job]:
        for queue in self._first:
            if queue.size and (jobs := queue.start_next()):
                return jobs
        if sum([len(queue.running) for queue in self._in_turn]) < self._most_in_turn:
            has_room_for_slow = sum([len(queue.running) for queue in self._slow]) < lanes.MOST_SLOW
            for queue in self._in_turn:
                if queue.size and (has_room_for_slow or queue not in self._slow) and (jobs := queue.start_next()):
                    self._in_turn.remove(queue)
                    self._in_turn.append(queue)
                    return jobs
        return []

    def _start_thread(self) -> SimpleQueue[list[_Job]]:
        inbox: SimpleQueue[list[_Job]] = SimpleQueue()
        self._unstarted -= 1
        threading.Thread(target=self._work, args=[inbox], name=f"django-{self._unstarted}", daemon=True).start()
        return inbox

    def _work(self, inbox: SimpleQueue[list[_Job]]) -> None:
        jobs: list[_Job] = []
        while True:
            jobs = self._finish(jobs or inbox.get(), inbox)

    def _finish(self, jobs: list[_Job], inbox: SimpleQueue[list[_Job]]) -> list[_Job]:
        """Run a job or a group of them, and return this thread's next if there is any."""
        first = jobs[0]
        endings = run_group([job.function for job in jobs]) if len(jobs) > 1 else [ending_of(first.function)]
        with self._lock:
            with suppress(RuntimeError):  # The server has stopped, and its loop is closed.
                first.done.get_loop().call_soon_threadsafe(_settle, jobs, endings)
            if first.may_group:
                self._let_a_group_gather(first.queue, first.owner, answered=len(jobs))
            first.queue.running.remove(first.owner)
            if not (following := self._start_next()):
                self._idle.append(inbox)
        return following

    def _let_a_group_gather(self, queue: _Queue, owner: Hashable, *, answered: int) -> None:
        """If several of the owner's agents are busy, give those just answered a moment to join the next group."""
        if (busy := answered + queue.count(owner)) > 1:
            wanted = min(busy, lanes.SMALLEST_GOOD_GROUP)
            self._job_added.wait_for(lambda: queue.count(owner) >= wanted, lanes.GATHERING_SECONDS)


def _settle(jobs: list[_Job], endings: list[Ending]) -> None:
    for job, ending in zip(jobs, endings, strict=True):
        if job.done.cancelled():
            continue
        if ending.failure:
            job.done.set_exception(ending.failure)
        else:
            job.done.set_result(ending.result)
