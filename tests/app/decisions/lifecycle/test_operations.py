import pytest

from decisions.lifecycle.deadlines import run_due
from tests.support.clients import agent_of, later, ok, refused


@pytest.fixture
def action(agent, reviewer):
    return reviewer.approve(agent.act(operation_key="refund:1"))


@pytest.fixture
def started(agent, action):
    assert ok(agent.start(action, key="first"), 201)["attempt"] == 1
    return action


def test_a_later_start_gets_the_stored_result(agent, started):
    ok(agent.result(started, result={"id": 2**60}))
    for key in ("first", "second", None):
        answer = ok(agent.start(started, key=key), 200)
        assert (answer["granted"], answer["result"]) == (False, {"id": 2**60})
    assert ok(agent.result(started, result="again"))["operation"]["result"] == {"id": 2**60}
    refused(agent.result(started, "failed"), 409, "already_reported")


@pytest.mark.parametrize("key", ["first", "another", None])
def test_scenario_2_an_agent_that_died_before_reporting_gets_no_second_grant(agent, reviewer, started, key):
    again = agent.act(operation_key="refund:1", run_id="restarted")
    answer = refused(agent.start(again, key=key), 409, "in_doubt")
    refused(agent.start(again), 409, "in_doubt")

    [card] = agent.cards()
    assert (again["id"], card["id"], card["kind"]) == (started["id"], answer["review"], "operation")
    refused(agent.try_verdict(card, "did_not_happen"), 403, "people_only")
    reviewer.verdict(card, "happened")
    assert ok(agent.start(again), 200)["state"] == "succeeded"


def test_an_unreported_operation_goes_to_the_inbox_and_only_a_persons_no_allows_another(agent, reviewer, started):
    with later(minutes=9):
        assert not run_due()
    with later(minutes=11):
        assert run_due()
    assert "In doubt, so do not repeat it" in agent.markdown()

    reviewer.verdict(agent.cards()[0], "did_not_happen")
    refused(agent.start(started, key="first"), 409, "key_used")
    assert ok(agent.start(started), 201)["attempt"] == 2


def test_scenario_7_only_the_edited_arguments_are_granted(agent, reviewer):
    action = reviewer.approve(agent.act(), edit={"arguments": {"amount": 50}})
    for arguments in ({"amount": 500}, {"amount": "50"}, {"amount": 50, "to": "me"}, {}):
        assert refused(agent.start(action, arguments), 409, "arguments_differ")["arguments"] == {"amount": 50}
    assert ok(agent.start(action, {"amount": 50.0}), 201)["arguments"] == {"amount": 50}


def test_scenario_19_a_failure_shows_with_its_attempt_on_the_card_the_timeline_and_the_inbox(agent, reviewer, started):
    ok(agent.result(started, "failed", result="Card declined"))

    assert all(text in reviewer.browser.read(started["url"]) for text in ("Attempt 1", "Failed", "Card declined"))
    assert "Attempt 1 of handoff 1 failed" in reviewer.browser.read("/p/support/tasks/SUP-1")
    outcomes = reviewer.browser.read("/").partition("Results of your approvals")[2]
    assert all(text in outcomes for text in ("Failed", "attempt 1"))
    assert ok(agent.start(started), 201)["attempt"] == 2
    refused(agent.result(started, attempt=3), 409, "unknown_attempt")


def test_a_repeated_report_of_an_old_failure_does_not_free_the_attempt_under_way(agent, started):
    ok(agent.result(started, "failed"))
    ok(agent.start(started), 201)
    ok(agent.result(started, "failed", attempt=1))
    refused(agent.start(started), 409, "in_doubt")


def test_a_late_success_blocks_further_attempts_and_tells_a_person(agent, reviewer, started):
    refused(agent.start(started), 409, "in_doubt")
    reviewer.verdict(agent.cards()[0], "did_not_happen")
    ok(agent.start(started), 201)
    ok(agent.result(started, attempt=1, result="It went through"))
    ok(agent.result(started, "failed", attempt=2))

    assert ok(agent.start(started), 200)["result"] == "It went through"
    [card] = agent.cards()
    assert "may have run twice" in reviewer.browser.read(card["url"])
    refused(reviewer.try_verdict(card, "did_not_happen"), 409, "already_reported")
    reviewer.verdict(card, "happened")
    with later(days=2):
        assert not run_due()


def test_a_key_is_one_action_across_tasks_and_refuses_other_arguments(agent, outsider, action):
    assert agent.act("other", task_ref="SUP-2", operation_key="refund:1")["id"] == action["id"]
    response = agent.try_hand_off(kind="action", tool="refund", arguments={"amount": 1}, operation_key="refund:1")
    refused(response, 409, "operation_key_reused")
    assert outsider.act(operation_key="refund:1")["id"] != action["id"]


def test_a_key_is_free_again_only_if_it_is_certain_that_nothing_happened(agent, reviewer, started):
    ok(agent.result(started, "failed"))
    ok(reviewer.post(f"/handoffs/{started['id']}/withdraw"))
    second = reviewer.approve(agent.act(operation_key="refund:1", arguments={"amount": 1}))

    ok(agent.result(started, attempt=1))
    assert "already done" in refused(agent.start(second), 409, "not_approved")["detail"]


def test_only_an_approved_action_starts_and_only_for_its_sender(agent, project, reviewer, action):
    others = [agent.act(tool="pending"), agent.delegate("researcher", "b", "Go"), agent.act(observed=True)]
    for other in (*others, reviewer.approve(agent.hand_off())):
        refused(agent.start(other), 409, "not_approved")
    refused(agent_of(project, agent="drafter").start(action), 403, "wrong_sender")
    refused(reviewer.start(action), 403, "wrong_sender")
    ok(agent_of(project, agent="researcher").start(action), 201)  # it outlives the transfer


def test_an_approval_can_be_revoked_until_it_is_used(agent, reviewer, started):
    unused = reviewer.approve(agent.act(tool="other"))
    ok(reviewer.post(f"/handoffs/{unused['id']}/withdraw", {"reason": "Wrong account"}))

    assert "Wrong account" in refused(agent.start(unused), 409, "not_approved")["detail"]
    refused(reviewer.post(f"/handoffs/{started['id']}/withdraw"), 409, "already_started")


def test_an_unused_approval_ends_after_a_day_though_no_job_has_run(agent, action):
    with later(hours=24):
        refused(agent.start(action), 409, "not_approved")
        assert run_due()
    assert agent.reread(action)["status"] == "expired"


@pytest.mark.parametrize("change", [{"owner": "other"}, {"state": "closed"}])
def test_an_approval_that_ends_mid_attempt_keeps_its_doubt_and_allows_no_retry(agent, reviewer, started, change):
    refused(agent.start(started), 409, "in_doubt")
    ok(reviewer.patch("/tasks/SUP-1", change))

    reviewer.verdict(agent.cards()[0], "did_not_happen")
    refused(agent.start(started), 409, "not_approved")


def test_a_required_readback_comes_before_any_operation(agent, admin):
    ok(admin.put("/contracts/x", "fields: {law: {type: constraint, probe: Whose?}}\nreadback: required"))
    transfer = admin.approve(agent.hand_off(law="Sweden"))
    action = admin.approve(agent.act("drafter"))
    for answer in ("Denmark", "Sweden"):
        assert refused(agent.start(action), 409, "readback_required")["handoff"] == transfer["id"]
        ok(agent.post(f"/handoffs/{transfer['id']}/readback", {"answers": {"law": answer}}))
    ok(agent.start(action), 201)


def test_a_note_from_before_an_operation_finished_may_be_out_of_date(agent, started):
    agent.hand_off(kind="note", summary="The refund has not gone out")
    assert "out of date" not in agent.markdown()
    ok(agent.result(started))
    assert all(text in agent.markdown() for text in ("possibly out of date", "Done, so do not repeat it"))
