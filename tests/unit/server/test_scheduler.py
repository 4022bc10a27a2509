"""Who gets a thread, in what order, and who is refused."""

import asyncio
import threading
from dataclasses import replace
from functools import partial

import pytest

from handrail.server import lanes
from handrail.server.lanes import BATCHES, BULK, PEOPLE, READS, WAITS, WAKES, WRITES
from handrail.server.scheduler import Overloaded, Scheduler
from handrail.web import known_keys
from handrail.web.grouping import together
from handrail.web.known_keys import Owner


class Jobs:
    """Jobs that record their start, and then keep their thread until `finish`."""

    def __init__(self, threads):
        self.scheduler, self.started, self.tasks = Scheduler(threads), [], []
        self._released = threading.Event()

    async def add(self, lane, owner, times=1, **options):
        def job():
            self.started.append((lane, owner))
            self._released.wait(30)

        self.tasks += [asyncio.create_task(self.scheduler.run(job, lane, owner, **options)) for _ in range(times)]
        await asyncio.sleep(0)

    async def finish(self):
        """Let every job end, and return whether each was refused."""
        self._released.set()
        return [isinstance(each, Overloaded) for each in await asyncio.gather(*self.tasks, return_exceptions=True)]


def test_people_go_first_then_woken_agents_and_then_projects_take_turns():
    async def scenario():
        jobs = Jobs(threads=1)
        await jobs.add(WRITES, "busy", times=4)
        await jobs.add(WRITES, "quiet", times=2)
        await jobs.add(WAKES, "busy")
        await jobs.add(PEOPLE, "reviewer")
        await jobs.finish()
        return jobs.started

    busy, quiet = (WRITES, "busy"), (WRITES, "quiet")
    assert asyncio.run(scenario()) == [busy, (PEOPLE, "reviewer"), (WAKES, "busy"), busy, quiet, busy, quiet, busy]


def test_queued_jobs_of_one_owner_share_a_turn_if_they_may_group():
    groups = []

    def work(_, names):
        groups.append(names)
        return [name.upper() for name in names]

    async def scenario():
        jobs = Jobs(threads=1)
        await jobs.add(WRITES, "first")
        queued = [("busy", "a0", True), ("busy", "other", False), ("quiet", "b0", True)]
        queued += [("busy", f"a{n}", True) for n in range(1, 20)]
        runs = [
            jobs.scheduler.run(partial(together, work, "", name), WRITES, owner, may_group=may_group)
            for owner, name, may_group in queued
        ]
        answers = asyncio.gather(*runs)
        await asyncio.sleep(0)
        await jobs.finish()
        assert await answers == [name.upper() for _, name, _ in queued]

    asyncio.run(scenario())
    names = [f"a{n}" for n in range(20)]
    assert groups == [names[: lanes.LARGEST_GROUP], ["b0"], ["other"], names[lanes.LARGEST_GROUP :]]


def test_under_load_the_next_group_waits_for_the_agents_just_answered(monkeypatch):
    monkeypatch.setattr(lanes, "GATHERING_SECONDS", 3600)
    sizes = []

    def work(_, items):
        sizes.append(len(items))
        return items

    async def scenario():
        jobs = Jobs(threads=1)

        async def agent(writes):
            for _ in range(writes):
                await jobs.scheduler.run(partial(together, work, "", None), WRITES, "busy", may_group=True)

        async with asyncio.timeout(20):
            await agent(2)  # An agent that is alone never waits.
            await jobs.add(WRITES, "other")
            await asyncio.gather(agent(3), agent(3), agent(3), jobs.finish())

    asyncio.run(scenario())
    assert sizes == [1, 1, 3, 3, 3]


def test_however_much_is_stuck_a_person_and_a_woken_agent_get_a_thread():
    async def scenario():
        jobs = Jobs(threads=8)
        for lane in lanes.IN_TURN:
            for project in range(5):
                await jobs.add(lane, project, times=5)
        async with asyncio.timeout(20):
            assert [await jobs.scheduler.run(lambda: "served", lane, 0) for lane in lanes.FIRST] == ["served"] * 2
        assert not any(await jobs.finish())

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("lane", "other"), [(WRITES, WRITES), (BATCHES, BATCHES), (BULK, BULK), (READS, READS), (PEOPLE, WRITES)]
)
def test_one_owner_fills_only_its_own_queue_and_threads(lane, other):
    async def scenario():
        jobs = Jobs(threads=8)
        await jobs.add(lane, "busy", times=lane.threads_each + lane.queued_each + 2)
        await jobs.add(lane, "busy", must=True)
        async with asyncio.timeout(20):
            assert await jobs.scheduler.run(lambda: "served", other, "quiet") == "served"
        return await jobs.finish()

    assert asyncio.run(scenario()) == [False] * (lane.threads_each + lane.queued_each) + [True, True, False]


def test_batches_and_traces_of_many_projects_leave_a_thread_for_short_requests():
    async def scenario():
        jobs = Jobs(threads=8)
        for lane in (BATCHES, BULK):
            for project in range(4):
                await jobs.add(lane, project, times=3)
        async with asyncio.timeout(20):
            assert [await jobs.scheduler.run(lambda: "served", lane, 0) for lane in (WRITES, READS)] == ["served"] * 2
        assert not any(await jobs.finish())

    asyncio.run(scenario())


def test_a_lane_that_busy_projects_have_filled_still_takes_the_first_request_of_another():
    async def scenario():
        jobs = Jobs(threads=8)
        for project in range(6):
            await jobs.add(WRITES, project, times=WRITES.queued_each)
        await jobs.add(WRITES, "quiet", times=2)
        return await jobs.finish()

    refused = asyncio.run(scenario())
    assert refused[-2:] == [False, True]
    assert refused.count(False) <= WRITES.threads + WRITES.queued + 3


def test_a_job_that_has_waited_too_long_is_refused_and_never_run(monkeypatch):
    hasty = replace(WRITES, patience=0.01)
    monkeypatch.setattr(lanes, "IN_TURN", (hasty,))

    async def scenario():
        jobs = Jobs(threads=1)
        await jobs.add(hasty, "busy", times=2)
        await asyncio.wait([jobs.tasks[1]])
        await jobs.add(hasty, "later", must=True)
        return await jobs.finish(), [owner for _, owner in jobs.started]

    assert asyncio.run(scenario()) == ([False, True, False], ["busy", "later"])


def test_a_job_that_fails_gives_its_thread_back():
    async def scenario():
        scheduler = Scheduler(1)
        with pytest.raises(ZeroDivisionError):
            await scheduler.run(lambda: 1 / 0, WRITES, 1)
        return await scheduler.run(lambda: "served", WRITES, 1)

    assert asyncio.run(scenario()) == "served"


@pytest.mark.parametrize(
    ("key", "line", "size", "place"),
    [
        ("", "POST /reviews/1/verdict", 0, (PEOPLE, "10.0.0.1")),
        ("person", "POST /api/v1/pauses", 0, (PEOPLE, Owner(1, 7))),
        ("person", "POST /api/v1/handoffs/batch", 0, (BATCHES, Owner(1, 7))),
        ("agent", "POST /api/v1/pauses", 0, (WRITES, Owner(1))),
        ("agent", "POST /api/v1/handoffs", 100_000, (BULK, Owner(1))),
        ("agent", "POST /v1/traces", 0, (BULK, Owner(1))),
        ("agent", "POST /mcp", 0, (READS, Owner(1))),
        ("agent", "GET /api/v1/tasks?q=await=", 0, (READS, Owner(1))),
        ("agent", "GET /api/v1/events?after=1&wait=60", 0, (WAITS, Owner(1))),
        ("revoked", "POST /api/v1/pauses", 0, (WRITES, None)),
    ],
)
def test_each_request_has_a_lane(key, line, size, place):
    for name, owner in {"agent": Owner(1), "person": Owner(1, 7), "revoked": Owner(1, 8)}.items():
        known_keys.remember(name, owner)
    known_keys.forget("revoked")
    method, address = line.split()
    path, _, query = address.partition("?")
    scope = {"method": method, "path": path, "query_string": query.encode(), "client": ("10.0.0.1", 1)}

    assert lanes.place_of(scope | {"headers": [(b"authorization", f"Bearer {key}".encode())]}, size) == place
