import pytest
from django.db import connection

from decisions.models import Review, Verdict
from handoffs.models import Event, Handoff
from handrail.models import IdempotencyKey
from tests.support.clients import agent_of, ok, refused


def test_scenario_3_three_posts_with_one_key_make_one_handoff_and_one_card(agent):
    answers = [agent.try_hand_off(key="call-1", task_ref=None, run_id=f"run-{n}") for n in range(3)]

    assert [answer.status_code for answer in answers] == [201, 200, 200]
    assert (Handoff.objects.count(), Review.objects.count()) == (1, 1)


def test_the_answer_shows_the_state_now(agent, reviewer):
    reviewer.approve(agent.hand_off(key="k"))
    assert (agent.hand_off(key="k")["status"], Handoff.objects.count()) == ("approved", 1)


def test_an_incomplete_handoff_is_recorded_once(agent):
    ids = {refused(agent.try_hand_off(key="k", sources=[]), 422, "incomplete")["handoff"]["id"] for _ in range(3)}
    assert (len(ids), Handoff.objects.count()) == (1, 1)


def test_another_body_or_route_is_refused(agent):
    agent.hand_off(key="k")
    refused(agent.try_hand_off(key="k", action="Publish"), 422, "idempotency_key_reused")
    refused(agent.try_hand_off(key="k", task_ref="SUP-2"), 422, "idempotency_key_reused")
    refused(agent.post("/tasks", key="k"), 422, "idempotency_key_reused")


def test_keys_belong_to_their_sender_and_project(project, outsider):
    senders = [agent_of(project, agent="a"), agent_of(project, agent="b"), outsider]
    assert [sender.post("/tasks", key="1").status_code for sender in senders] == [201] * 3
    assert agent_of(project, agent="a").post("/tasks", key="1").status_code == 200


def test_a_retried_verdict_is_no_conflict(agent, reviewer):
    handoff = agent.hand_off()
    assert [ok(reviewer.try_verdict(handoff, "approve", key="k"))["state"] for _ in range(2)] == ["settled"] * 2
    assert Verdict.objects.count() == 1


def test_a_refusal_does_not_use_up_the_key(agent, reviewer):
    handoff = agent.hand_off()
    refused(reviewer.try_verdict(handoff, "reject", key="k"), 422, "reason_required")
    ok(reviewer.try_verdict(handoff, "reject", key="k", reason="No"))


@pytest.mark.parametrize(("path", "body"), [("/tasks", {}), ("/decisions", {"text": "Go"}), ("/tasks/A/finish", {})])
def test_other_posts_change_nothing_the_second_time(agent, path, body):
    ok(agent.post("/tasks", {"ref": "A"}))
    first = ok(agent.post(path, body, key="k"))
    events = Event.objects.count()

    assert (ok(agent.post(path, body, key="k"), 200)["ref"], Event.objects.count()) == (first["ref"], events)


def test_the_key_and_the_write_are_one_transaction(agent):
    def fail_on_the_key(execute, sql, *rest):
        return 1 / 0 if f'INSERT INTO "{IdempotencyKey._meta.db_table}"' in sql else execute(sql, *rest)

    with connection.execute_wrapper(fail_on_the_key):
        refused(agent.try_hand_off(key="k"), 500, "server_error")
    assert (Handoff.objects.count(), agent.items("/tasks")) == (0, [])
