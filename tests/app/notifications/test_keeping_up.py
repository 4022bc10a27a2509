"""A webhook that has fallen behind, and deliveries that go through a broker."""

import threading
from collections import defaultdict
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handrail.notifications import fanout, queue, work
from handrail.notifications.destinations import add_webhook, send_test
from handrail.notifications.models import Delivery, Destination
from handrail.notifications.sending import capacity
from handrail.notifications.sending.sender import Sender
from handrail.notifications.transports.outcomes import Undelivered
from tests.support.clients import agent_of, later


def wait_for_a_while(agent, tasks):
    """Hand off in this many tasks, two seconds ago."""
    with later(seconds=-2):
        for number in range(tasks):
            agent.hand_off(task_ref=f"T-{number}")
        fanout.follow()


def answer(hook, deliveries, result="It answered 200."):
    """Record these attempts, and return those that begin next."""
    with queue.locked(hook.pk) as waiting:
        for delivery in deliveries:
            waiting.record(delivery, result)
        return [waiting.begin(each) for each in waiting.choose(100)]


def offer(hook):
    with queue.locked(hook.pk) as waiting:
        return [waiting.offer(each) for each in waiting.choose(100)]


def receive(*tickets):
    """Be a worker that gets these messages and sends what it can. Return the tickets that it publishes."""
    published = []
    sender = Sender(publish=published.append)
    for ticket in tickets:
        sender.accept(ticket)
    sender._wait(0)
    sender._attend_to_all()
    while sender._under_way:
        sender._wait(30)
        sender._attend_to_all()
    return published


def test_a_webhook_that_is_behind_gets_several_tasks_at_once_and_each_in_order(project, agent, receiver):
    add_webhook(project, receiver.url, by=COMMAND_LINE)
    wait_for_a_while(agent, tasks=4)
    overlap, lock, open_by_task, most_open = threading.Event(), threading.Lock(), defaultdict(int), []

    def hold_until_two_are_open(handler):
        task = handler.request_received.json["data"]["task_ref"]
        with lock:
            open_by_task[task] += 1
            most_open.append(open_by_task[task])
            if sum(open_by_task.values()) > 1:
                overlap.set()
        if len(most_open) > 1:
            overlap.wait(5)
        with lock:
            open_by_task[task] -= 1

    receiver.before_answering = hold_until_two_are_open
    work.run_due()

    assert (overlap.is_set(), max(most_open)) == (True, 1)
    got = [(each.json["data"]["task_ref"], each.json["data"]["seq"]) for each in receiver.requests]
    assert sorted(got, key=lambda pair: pair[0]) == sorted(set(got))
    assert list(Delivery.objects.values_list("state", "attempts")) == [("sent", 1)] * len(got)


def test_requests_at_once_double_with_the_answers_and_stop_without_them(agent, hook):
    wait_for_a_while(agent, tasks=8)
    [first] = answer(hook, [])
    assert (answer(hook, []), queue.ready()) == ([], [])

    two = answer(hook, [first])
    four = answer(hook, two)
    assert (len(two), len(four), answer(hook, [])) == (2, 4, [])


def test_a_webhook_that_keeps_up_gets_one_request_at_a_time_even_after_a_test(agent, hook):
    Destination.objects.update(created_at=clock.now() - timedelta(days=1))
    for ref in "ABC":
        agent.hand_off(task_ref=ref)
    fanout.follow()
    first = answer(hook, [])
    send_test(hook, by=COMMAND_LINE)

    assert [each.is_test for each in answer(hook, first)] == [True]


def test_requests_that_fail_together_count_once_and_are_followed_one_at_a_time(agent, hook):
    wait_for_a_while(agent, tasks=6)
    two = answer(hook, answer(hook, []))

    assert answer(hook, two, Undelivered("It answered 503.", rest=True)) == []
    hook.refresh_from_db()
    assert (hook.failures, hook.rests_until) == (1, clock.now() + timedelta(seconds=1))
    with later(seconds=1):
        assert len(answer(hook, answer(hook, []), Undelivered("It answered 500."))) == 1


def test_a_duplicate_message_sends_nothing_more(agent, hook, receiver):
    agent.hand_off()
    fanout.follow()
    [ticket] = offer(hook)
    receiver.status = 500
    receive(ticket, ticket)
    with later(seconds=7):
        [retry] = offer(hook)
        receive(ticket)
        assert len(receiver.requests) == 1
        receiver.status = 200
        receive(retry)
        receive(retry)

    assert (len(receiver.requests), Delivery.objects.get().state) == (2, "sent")


def test_a_lost_message_is_offered_again_in_its_place_and_costs_no_attempt(agent, hook, receiver):
    for ref in "AB":
        agent.hand_off(task_ref=ref)
    fanout.follow()
    lost = offer(hook)
    assert offer(hook) == []

    with later(seconds=4):
        assert offer(hook) == lost
        assert receive(*receive(*lost)) == []
    assert [each.json["data"]["task_ref"] for each in receiver.requests] == ["A", "B"]
    assert list(Delivery.objects.values_list("attempts", flat=True)) == [1, 1]


def test_a_worker_without_room_gives_the_delivery_back(agent, hook, receiver, monkeypatch):
    monkeypatch.setitem(capacity.AT_ONCE, "webhook", 0)
    agent.hand_off()
    fanout.follow()

    assert receive(*offer(hook)) == []
    assert (receiver.requests, len(offer(hook))) == ([], 1)


def test_destinations_take_turns_when_there_is_room_for_only_one(project, agent, receiver, monkeypatch):
    monkeypatch.setitem(capacity.AT_ONCE, "webhook", 1)
    for name in "ab":
        add_webhook(project, f"{receiver.url}/{name}", by=COMMAND_LINE, event_types=["review.opened"])
    for ref in "ABC":
        agent.hand_off(task_ref=ref)
    work.run_due()

    paths = [each.path for each in receiver.requests]
    assert (len(paths), len(set(paths[:2]))) == (6, 2)


def test_an_answer_is_kept_while_the_database_is_away(agent, hook, receiver, monkeypatch):
    def fail(*_):
        raise OperationalError("the database is restarting")

    agent.hand_off()
    with monkeypatch.context() as patch, pytest.raises(OperationalError):  # noqa: PT012
        patch.setattr(queue.DestinationQueue, "record", fail)
        work.run_due()
    work.run_due()

    assert (len(receiver.requests), Delivery.objects.get().state) == (1, "sent")


@pytest.mark.parametrize(
    "step", ["handrail.notifications.fanout._events", "handrail.notifications.queue.read_together"]
)
def test_a_fault_in_one_project_holds_up_no_other(project, agent, hook, receiver, outsider, step, monkeypatch, caplog):
    def fail_once(*_):
        patch.undo()
        raise ValueError

    other = type(project).objects.get(slug="other")
    add_webhook(other, receiver.url, by=COMMAND_LINE, event_types=["review.opened"])
    for each in (agent, agent_of(other)):
        each.hand_off()
    monkeypatch.setattr(fanout, "_rests_until", {})
    with monkeypatch.context() as patch:
        patch.setattr(step, fail_once)
        work.run_due()
    assert (len(receiver.requests), "ValueError" in caplog.text) == (1, True)

    with later(seconds=61):
        work.run_due()
    assert sorted(each.json["data"]["project"] for each in receiver.requests) == ["other", "support"]


@pytest.mark.once
def test_each_further_delivery_takes_one_transaction_and_five_statements(agent, hook, receiver):
    def statements(refs):
        for ref in refs:
            agent.hand_off(task_ref=ref)
        fanout.follow()
        with CaptureQueriesContext(connection) as queries:
            work.run_due()
        about_one = [each["sql"] for each in queries if "EXISTS" not in each["sql"] and "cursor" not in each["sql"]]
        return sum(sql.startswith("SAVEPOINT") for sql in about_one), sum("SAVEPOINT" not in sql for sql in about_one)

    statements("A")
    few, more = statements("BC"), statements("DEFG")
    assert (more[0] - few[0], more[1] - few[1]) == (2, 2 * 5)


@pytest.mark.once
def test_other_writes_are_synced_again_after_a_webhooks_transaction(transactional_db, agent, hook, receiver):
    agent.hand_off()
    work.run_due()

    full = 2
    assert (len(receiver.requests), connection.cursor().execute("PRAGMA synchronous").fetchone()) == (1, (full,))


def test_a_run_reads_a_long_log_in_steps_that_shrink_with_more_webhooks(project, agent, receiver, monkeypatch):
    monkeypatch.setattr(fanout, "BATCH", 4)
    hooks = [add_webhook(project, receiver.url, by=COMMAND_LINE)[0] for _ in range(2)]
    for ref in "AB":
        agent.hand_off(task_ref=ref)
    assert fanout.follow()
    assert Delivery.objects.count() == 3  # The first event added the second webhook, which does not get it.

    work.run_due()
    assert len(receiver.requests) == sum(project.events.filter(seq__gt=each.after_seq).count() for each in hooks)
