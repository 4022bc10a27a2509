"""Loops are held for lack of progress. `tests/unit/test_progress.py` has the cases that need no database."""

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.models import Task
from handoffs.projects.management import change_settings
from tests.support.clients import later, ok


def levels(handoff):
    return [flag["level"] for flag in handoff["flags"]]


def batch_of_three(agent):
    for number in (71, 72, 73):
        sent = agent.delegate("lead", "clerk", f"Weigh crate {number}, compare it with the manifest and note any gap")
        if sent["status"] == "approved":
            agent.report("clerk", "No gap")
    return sent


def test_a_batch_goes_on_and_its_count_is_shown_quietly(agent, viewer):
    last = batch_of_three(agent)

    assert (last["status"], levels(last), agent.task()["loop"], agent.cards()) == ("approved", ["info"], None, [])
    assert "3 times, but the work appears to advance" in viewer.browser.read("/p/support/tasks/SUP-1")


def test_a_project_can_have_the_plain_counts_hold_work(agent, project):
    change_settings(project, loops_ignore_progress=True, by=COMMAND_LINE)
    assert batch_of_three(agent)["held_by"] == agent.cards()[0]["id"]


def test_a_ping_pong_across_turns_is_held_and_another_turn_does_not_free_it(agent, routing, reviewer):
    def there(turn):
        return agent.hand_off("desk", "depot", "Find the parcel", run={"turn_id": turn})

    for turn in "12":
        there(turn)
        agent.hand_off("depot", "desk", "Ask the sender", run={"turn_id": turn})
    held, again = there("3"), there("4")

    [card] = agent.cards()
    assert held["held_by"] == again["held_by"] == card["id"]
    assert card["why"] == "desk has sent depot nearly the same thing 3 times: “Find the parcel”."
    reviewer.verdict(card, "continue")
    assert (agent.reread(again)["status"], agent.task()["loop"]) == ("approved", None)


def test_a_chain_that_only_gets_deeper_is_held_and_can_be_erased(agent, admin):
    sent = [agent.delegate(f"aide-{n}", f"aide-{n + 1}", "Label the <b>samples</b>") for n in range(5)]

    assert [each["status"] for each in sent] == ["approved"] * 4 + ["pending"]
    page = admin.browser.read(f"/reviews/{sent[-1]['held_by']}")
    assert "5 levels down from aide-0, and nothing has come back: “Label the &lt;b&gt;samples" in page
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1", "reason": "The customer asked"}))
    assert Task.objects.get().trail == {}
    assert "samples" not in admin.browser.read("/p/support/tasks/SUP-1")


def test_a_long_run_gets_a_card_once_it_stops_advancing(agent, project):
    change_settings(project, loop_unattended=2, loop_repeats=0, loop_transfers=0, by=COMMAND_LINE)
    assert [levels(agent.delegate("a", "b", f"Part {n}")) for n in range(2)] == [[], ["info"]]
    assert agent.cards() == []

    sent = [agent.delegate("a", "b", "Part 1") for _ in range(10)]
    assert (levels(sent[-1]), [card["kind"] for card in agent.cards()]) == (["warning"], ["loop"])


@pytest.fixture
def call(agent, admin):
    ok(admin.put("/policy", {"rules": [{"then": "allow"}]}))

    def call(result="empty", outcome="succeeded", tool="search", **arguments):
        action = agent.act("buyer", tool, arguments or {"for": "flour"})
        if action["status"] == "approved":
            ok(agent.start(action))
            ok(agent.result(action, outcome, result=result))
        return action

    return call


def test_the_same_call_is_flagged_the_third_time_and_held_the_sixth(agent, reviewer, call):
    sent = [call() for _ in range(6)]

    assert [levels(each) for each in sent] == [[]] * 2 + [["warning"]] * 4
    assert [each["status"] for each in sent] == ["approved"] * 5 + ["pending"]
    [card] = agent.cards()
    assert card["why"] == "buyer has called search with the same arguments 6 times."
    assert "flour" in reviewer.browser.read(f"/reviews/{card['id']}")
    assert agent.delegate("buyer", "grocer", "Order it by phone")["status"] == "approved"
    reviewer.verdict(card, "continue")
    ok(agent.start(agent.reread(sent[-1])))


def test_polling_is_no_loop_while_its_result_changes(agent, call):
    assert [call({"rows": n})["flags"] for n in range(4)] == [[]] * 4


def test_the_card_of_a_poll_leaves_when_the_result_changes(agent, call):
    for second in range(3):
        call({"state": "queued", "at": f"2031-01-01T10:00:0{second}Z"})
    assert [card["kind"] for card in agent.cards()] == ["loop"]

    call({"state": "shipped"})
    assert (agent.cards(), agent.task()["loop"]) == ([], None)


def test_running_the_tests_again_after_each_edit_is_no_loop(call):
    for line in range(4):
        call(tool="edit", line=line)
        assert call("1 failed", tool="test")["flags"] == []


def test_a_scheduled_check_is_no_loop(call):
    for minutes in (0, 5, 10, 15):
        with later(minutes=minutes):
            assert call()["flags"] == []


def test_a_request_that_is_sent_again_is_one_call(agent):
    assert [agent.act()["flags"] for _ in range(4)] == [[]] * 4


def test_a_call_that_a_person_reviews_has_the_flag_on_its_own_card(agent, reviewer):
    for _ in range(2):
        action = reviewer.approve(agent.act())
        ok(agent.start(action))
        ok(agent.result(action))

    assert (levels(agent.act()), [card["kind"] for card in agent.cards()]) == (["warning"], ["handoff"])


def test_observed_calls_mark_the_task(agent):
    sent = [agent.act(observed=True, run={"call_id": str(n)}) for n in range(3)]
    assert (levels(sent[-1]), agent.task()["loop"]["cause"], agent.cards()) == (["warning"], "calls", [])
