"""Real threads, each with its own connection, let go at one instant."""

from functools import partial

import pytest

from handoffs.models import Handoff
from tests.support.clients import ok, refused
from tests.support.races import at_once

pytestmark = pytest.mark.django_db(transaction=True)


def test_scenario_23_approve_and_reject_in_the_same_instant(agent, reviewer, approver):
    for number in range(8):
        handoff = agent.hand_off(task_ref=f"SUP-{number}")
        approval, rejection = at_once(
            partial(reviewer.try_verdict, handoff, "approve"),
            partial(approver.try_verdict, handoff, "reject", reason="No"),
        )

        settled = agent.reread(handoff)
        loser, winner = (rejection, "reviewer") if settled["status"] == "approved" else (approval, "approver")
        assert winner in refused(loser, 409, "already_settled")["detail"]
        assert [verdict["by"]["name"] for verdict in settled["review"]["verdicts"]] == [winner]


def test_a_task_has_one_owner_when_rival_transfers_are_approved_at_once(agent, reviewer):
    rivals = [agent.hand_off(f"sender-{n}", f"receiver-{n}") for n in range(6)]
    at_once(*(partial(reviewer.try_verdict, rival, "approve") for rival in rivals))

    [winner] = agent.items("/handoffs", status="approved")
    assert (agent.task()["owner"], len(agent.items("/handoffs", status="superseded"))) == (winner["to"], 5)


@pytest.mark.parametrize("fields", [{"key": "k", "kind": "delegation"}, {}], ids=["one key", "one document"])
def test_retries_that_overlap_make_one_handoff(agent, fields):
    answers = at_once(*[partial(agent.try_hand_off, task_ref=None, **fields)] * 8)
    assert (sorted(answer.status_code for answer in answers), Handoff.objects.count()) == ([200] * 7 + [201], 1)


def test_parallel_writers_leave_no_gap_and_one_loop_card(agent, project):
    at_once(*(partial(agent.delegate, "lead", "worker", "The very same words", return_when=n) for n in range(10)))

    previous = ""
    for seq, event in enumerate(project.events.order_by("seq"), start=1):
        assert (event.seq, event.hash) == (seq, event.chained_to(previous))
        previous = event.hash
    assert sorted(Handoff.objects.values_list("number", flat=True)) == list(range(1, 11))
    assert [len(card["detail"]["held"]) for card in agent.cards()] == [8]


def test_scenario_1_of_twenty_workers_that_start_at_once_one_is_granted(agent, reviewer):
    action = reviewer.approve(agent.act())
    answers = at_once(*(partial(agent.start, action, key=f"worker-{n % 10}") for n in range(20)))

    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 19
    assert {answer.json().get("code") for answer in answers} == {None, "in_doubt"}
    assert [card["kind"] for card in agent.cards()] == ["operation"]
    assert (ok(agent.result(action))["operation"]["attempt"], agent.cards()) == (1, [])


def test_one_operation_key_from_many_tasks_at_once_is_one_action(agent):
    sent = at_once(*(partial(agent.act, task_ref=f"SUP-{n}", operation_key="refund:1") for n in range(8)))
    assert (len({action["id"] for action in sent}), len(agent.items("/tasks"))) == (1, 1)


def test_a_start_and_a_revocation_never_both_succeed(agent, reviewer):
    for number in range(6):
        action = reviewer.approve(agent.act(task_ref=f"SUP-{number}"))
        answers = at_once(partial(agent.start, action), partial(reviewer.post, f"/handoffs/{action['id']}/withdraw"))
        assert [answer.status_code for answer in answers] in ([201, 409], [409, 200])


def test_one_person_approving_twice_at_once_is_one_approval(agent, approver, second_approver, sample_policy):
    action = agent.act(arguments={"amount": 5000})
    at_once(*[partial(approver.try_verdict, action, "approve")] * 4)
    assert agent.reread(action)["status"] == "pending"

    other = agent.act(arguments={"amount": 6000})
    at_once(partial(approver.try_verdict, other, "approve"), partial(second_approver.try_verdict, other, "approve"))
    assert agent.reread(other)["status"] == "approved"
