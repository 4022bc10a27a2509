import asyncio
from contextlib import ExitStack, suppress
from functools import partial

import pytest
from django.db import connection, connections, transaction

from decisions.models import Review
from decisions.reviews.verdicts import VerdictInput, give_verdict
from handoffs.db.transaction import before_commits, project_transaction
from handoffs.errors import Conflict
from handrail.server.event_watcher import EventWatcher
from handrail.web.waiting import Wait
from tests.support.clients import ok


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no NOTIFY.")
def test_a_hint_wakes_another_followers_waiter_with_no_poll(transactional_db, project, agent):
    project.refresh_from_db()

    def write():
        agent.hand_off()
        connections.close_all()

    async def scenario():
        waiting, writing = EventWatcher(poll_seconds=3600), EventWatcher(poll_seconds=3600)
        running = [asyncio.create_task(follower.run()) for follower in (waiting, writing)]
        async with asyncio.timeout(30):
            while not (waiting._hints._listening and writing._hints._listening):
                await asyncio.sleep(0.01)
            with waiting.watching(Wait(project.pk, project.last_seq, "", 60)) as changed:
                await asyncio.sleep(0.3)
                await asyncio.to_thread(write)
                assert not (await asyncio.wait([changed], timeout=0.3))[0]
                writing.wrote()
                await changed
        for task in running:
            task.cancel()

    asyncio.run(scenario())


def test_a_waiter_hears_of_an_event_that_came_before_another_waiters_latest_look(transactional_db, project, agent):
    first, second = agent.hand_off(), agent.hand_off(task_ref="SUP-2")
    project.refresh_from_db()
    before = project.last_seq
    agent.post(f"/handoffs/{first['id']}/withdraw")

    async def scenario():
        watcher = EventWatcher()
        running = asyncio.create_task(watcher.run())
        async with asyncio.timeout(30):
            with watcher.watching(Wait(project.pk, before, second["id"], 60)) as untouched:
                with watcher.watching(Wait(project.pk, before, "", 60)) as anything:
                    await anything
                with watcher.watching(Wait(project.pk, before, first["id"], 60)) as late:
                    await late
                assert not untouched.done()
        assert watcher.waiting == 0
        running.cancel()

    asyncio.run(scenario())


def test_the_events_of_a_write_wake_its_waiters_with_no_look_at_the_log(project, agent, reviewer):
    first, second = agent.act(), agent.act(task_ref="SUP-2")
    project.refresh_from_db()
    events = []
    with before_commits(events.extend):
        reviewer.approve(first)
    waits = [Wait(project.pk, project.last_seq, subject, 60) for subject in (first["id"], "", second["id"])]
    waits += [Wait(project.pk, events[-1].seq, first["id"], 60), Wait(project.pk + 1, 0, "", 60)]

    async def scenario():
        watcher = EventWatcher()  # It is not running, so it reads nothing.
        with ExitStack() as stack:
            changed = [stack.enter_context(watcher.watching(wait)) for wait in waits]
            watcher.wrote(by_person=True, events=events)
            return [each.done() for each in changed]

    assert asyncio.run(scenario()) == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("write", "woken"),
    [
        ("verdict", ["after the commit", "at once"]),
        ("verdict that is rolled back", ["never", "not"]),
        ("verdict and a pause", ["at once", "at once"]),
    ],
)
def test_a_waiter_woken_early_is_told_of_the_commit(transactional_db, project, agent, admin, write, woken):
    action = agent.act()
    project.refresh_from_db()
    waits = [Wait(project.pk, project.last_seq, subject, 60) for subject in (action["id"], "")]

    def decide(listener):
        with suppress(Conflict), before_commits(listener), transaction.atomic():
            with project_transaction(project.pk):
                review, by = Review.objects.get(), admin.person.as_actor()
                give_verdict(review, VerdictInput("approve", review.digest), by=by)
                if "pause" in write:
                    ok(admin.post("/pauses", {"tool": "deploy", "reason": "A release freeze"}))
            if "rolled back" in write:
                raise Conflict("refused", "It is undone.")
        connections.close_all()

    def told(changed):
        if not changed.done():
            return "not"
        return "at once" if changed.result() is True else "after the commit" if changed.result().is_set() else "never"

    async def scenario():
        watcher = EventWatcher()
        with ExitStack() as stack:
            changed = [stack.enter_context(watcher.watching(wait)) for wait in waits]
            await asyncio.to_thread(decide, partial(watcher.wake_around_commit, asyncio.get_running_loop()))
            return [told(each) for each in changed]

    assert asyncio.run(scenario()) == woken
