import threading

import pytest
from django.db import connection
from standardwebhooks import Webhook, WebhookVerificationError

from decisions.audit.erase import erase
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handrail.notifications import destinations, fanout, queue, work
from handrail.notifications.destinations import add_webhook
from handrail.notifications.models import Delivery
from handrail.notifications.transports.outcomes import Undelivered
from tests.app.notifications.receivers import receiving
from tests.support.clients import later


def test_a_webhook_gets_each_later_event_once_in_order_and_signed(project, agent, receiver):
    agent.hand_off(task_ref="BEFORE")
    hook, secret = add_webhook(project, receiver.url, by=COMMAND_LINE)
    review = agent.hand_off(action="Résumé ✓")["review"]

    assert work.run_due()
    assert not work.run_due()

    got = [Webhook(secret).verify(each.body, each.headers) for each in receiver.requests]
    events = agent.items("/events", after=hook.after_seq)
    assert [each["data"]["hash"] for each in got] == [each["hash"] for each in events]
    opened = next(each["data"] for each in got if each["type"] == "review.opened")
    assert (opened["project"], opened["data"]["title"]) == ("support", "Résumé ✓")
    assert opened["url"].endswith(review["id"])


def test_only_the_chosen_types_are_sent(project, agent, reviewer, receiver):
    add_webhook(project, receiver.url, by=COMMAND_LINE, event_types=["review.*", "task.created"])
    reviewer.approve(agent.hand_off())
    work.run_due()

    assert [each.json["type"] for each in receiver.requests] == ["task.created", "review.opened", "review.settled"]


def test_a_retry_waits_and_keeps_its_id(agent, hook, receiver):
    receiver.status = 500
    agent.hand_off()
    work.run_due()
    work.run_due()
    assert (len(receiver.requests), work.backlog()) == (1, 1)

    receiver.status = 204
    with later(seconds=7):
        work.run_due()

    first, second = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert work.backlog() == 0


def test_it_gives_up_in_the_end_and_can_be_redelivered(agent, hook, receiver):
    receiver.status = 500
    agent.hand_off()
    for step in range(13):
        with later(hours=step * 29 / 12 if step < 8 else 17 + (step - 7) * 30):
            work.run_due()
    assert (Delivery.objects.get().state, len(receiver.requests)) == ("failed", 11)

    receiver.status = 200
    assert destinations.redeliver(hook, None, by=COMMAND_LINE) == 1
    work.run_due()
    assert Delivery.objects.get().state == "sent"
    assert len({each.headers["webhook-id"] for each in receiver.requests}) == 1


def test_a_destination_that_asks_for_a_pause_gets_one(agent, hook, receiver):
    receiver.status, receiver.headers = 429, {"Retry-After": "600"}
    agent.hand_off(task_ref="A")
    agent.hand_off(task_ref="B")
    work.run_due()
    receiver.status = 200
    with later(seconds=500):
        work.run_due()
    assert len(receiver.requests) == 1

    with later(seconds=601):
        work.run_due()
    assert (len(receiver.requests), work.backlog()) == (3, 0)


def test_what_a_dead_process_took_is_sent_when_its_lease_runs_out(agent, hook, receiver, settings):
    agent.hand_off()
    fanout.follow()
    abandoned = queue.take(hook.pk)
    assert not work.run_due()

    with later(seconds=settings.DELIVERY_TIMEOUT + 4):
        work.run_due()
    queue.record(abandoned, Undelivered("Too late to say."))

    assert (len(receiver.requests), Delivery.objects.get().state) == (1, "sent")


def test_a_slow_destination_does_not_hold_up_another(project, agent, hook, receiver, settings):
    served = threading.Event()
    with receiving() as quick:
        settings.ALLOWED_DESTINATIONS += [quick.host]
        add_webhook(project, quick.url, by=COMMAND_LINE, event_types=["review.opened"])
        quick.before_answering = lambda _: len(quick.requests) == 3 and served.set()
        receiver.before_answering = lambda _: served.wait(30)
        for ref in "ABC":
            agent.hand_off(task_ref=ref)
        work.run_due()

    # The slow one answers only once the other has had everything, so it would otherwise have timed out.
    assert list(Delivery.objects.values_list("state", "attempts")) == [("sent", 1)] * 6


def test_several_runners_send_each_event_once(transactional_db, agent, hook, receiver):
    for ref in range(8):
        agent.hand_off(task_ref=f"T-{ref}")
    barrier, now = threading.Barrier(4), clock.now()

    def run():
        barrier.wait()
        try:
            with clock.at(now):
                work.run_due()
        finally:
            connection.close()

    runners = [threading.Thread(target=run) for _ in range(4)]
    for runner in runners:
        runner.start()
    for runner in runners:
        runner.join()

    assert [each.json["data"]["task_ref"] for each in receiver.requests] == [f"T-{ref}" for ref in range(8)]


def test_an_idle_run_takes_two_queries(hook, django_assert_num_queries):
    work.run_due()
    with django_assert_num_queries(2):
        work.run_due()


def test_the_old_secret_signs_for_a_day_more(agent, hook, receiver):
    old, new = hook.secret, destinations.replace_secret(hook, by=COMMAND_LINE)
    for ref, hours in (("A", 0), ("B", 25)):
        agent.hand_off(task_ref=ref)
        with later(hours=hours):
            work.run_due()

    during, after = receiver.requests
    for secret, request in ((old, during), (new, during), (new, after)):
        assert Webhook(secret).verify(request.body, request.headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(after.body, after.headers)


def test_nothing_from_a_pause_is_sent_afterwards(agent, hook, receiver):
    destinations.set_paused(hook, True, by=COMMAND_LINE)
    agent.hand_off(task_ref="DURING")
    destinations.set_paused(hook, False, by=COMMAND_LINE)
    agent.hand_off(task_ref="AFTER")
    work.run_due()

    assert [each.json["data"]["task_ref"] for each in receiver.requests] == ["AFTER"]


def test_an_archived_project_sends_nothing(project, agent, hook, receiver):
    agent.hand_off(task_ref="QUEUED")
    fanout.follow()
    agent.hand_off(task_ref="UNREAD")
    Project.objects.update(archived_at=project.created_at)
    work.run_due()

    assert (receiver.requests, work.backlog()) == ([], 0)


def test_rows_hold_no_text_and_old_ones_are_pruned(agent, hook, receiver):
    agent.hand_off(action="the crown jewels")
    work.run_due()
    assert b"crown" in receiver.requests[0].body
    assert "crown" not in str(Delivery.objects.values().get())

    for days, left in ((13, 1), (15, 0)):
        with later(days=days):
            queue.prune()
        assert Delivery.objects.count() == left


def test_what_was_erased_before_sending_is_not_sent(project, agent, admin, hook, receiver):
    admin.reject(agent.hand_off(action="the crown jewels"))
    fanout.follow()
    erase(project.tasks.get(), confirm="SUP-1", by=admin.person.as_actor())
    work.run_due()

    assert receiver.requests[0].json["type"] == "review.opened"
    assert b"crown" not in receiver.requests[0].body
