import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings
from tests.support.clients import codes, ok, refused

ASK = "Please confirm which notice period applies to the second clause of the lease"


def ask_three_times(agent):
    for wording in (ASK, ASK.upper() + "!"):
        assert agent.delegate("drafter", "checker", wording)["status"] == "approved"
        agent.report("checker", "I cannot tell")
    return agent.delegate("drafter", "checker", ASK.replace("Please", "Kindly"))


@pytest.fixture
def held(agent):
    return ask_three_times(agent)


def test_the_third_near_repeat_is_held_behind_a_card_that_shows_the_words(agent, held):
    [card] = agent.cards()

    assert (held["status"], held["held_by"], held["review"]) == ("pending", card["id"], None)
    assert codes(held["flags"]) == ["loop"]
    assert agent.task()["loop"]["counts"]["repeats"] == 3
    assert "I cannot tell" in card["detail"]["loop"]["words"]


def test_all_later_requests_wait_behind_the_one_card(agent, reviewer, held):
    [seen] = agent.cards()
    others = [agent.delegate("drafter", name, "Something else entirely") for name in ("lawyer", "clerk")]

    assert {other["held_by"] for other in others} == {held["held_by"]}
    [card] = agent.cards()
    refused(reviewer.try_verdict(seen, "continue"), 409, "stale")
    reviewer.verdict(card, "continue")
    assert {agent.reread(handoff)["status"] for handoff in (held, *others)} == {"approved"}


def test_an_answer_reaches_the_held_agent_and_the_counts_start_again(agent, reviewer, held):
    refused(reviewer.try_verdict(agent.cards()[0], "answer"), 422, "answer_required")
    reviewer.verdict(agent.cards()[0], "answer", answer="Ninety days")

    released = agent.reread(held)
    assert (released["status"], released["held_by"], released["loop_answer"]) == ("approved", None, "Ninety days")
    assert agent.task()["loop"] is None
    assert ask_three_times(agent)["held_by"] not in (None, held["held_by"])


def test_a_released_transfer_still_meets_the_policy(agent, reviewer, admin):
    for _ in range(2):
        reviewer.approve(agent.hand_off("a", "b", "Check it"))
        reviewer.approve(agent.hand_off("b", "a", "Fix it"))
    held = agent.hand_off("a", "b", "Check it")
    ok(admin.put("/policy", {"rules": [{"then": "review", "role": "approver"}]}))
    reviewer.verdict(agent.cards()[0], "continue")

    released = agent.reread(held)
    assert (released["status"], released["held_by"], released["review"]["state"]) == ("pending", None, "open")


def test_reassigning(agent, reviewer, held):
    reviewer.verdict(agent.cards()[0], "reassign", owner="lawyer")
    assert (agent.reread(held)["status"], agent.task()["owner"], agent.cards()) == ("superseded", "lawyer", [])


def test_stopping(agent, reviewer, held):
    assert reviewer.verdict(agent.cards()[0], "stop", reason="Not worth it")["state"] == "settled"

    assert (agent.reread(held)["status"], agent.task()["state"]) == ("withdrawn", "closed")
    assert "Not worth it" in agent.reread(held)["outcome"]["reason"]


def test_scenario_9_the_counts_go_on_under_new_run_ids(agent, routing):
    sent = [
        agent.hand_off(*(("a", "b") if step % 2 == 0 else ("b", "a")), f"Step {step}", run_id=f"run-{step}")
        for step in range(9)
    ]
    assert [handoff["status"] for handoff in sent] == ["approved"] * 8 + ["pending"]
    assert agent.task()["loop"]["cause"] == "transfers"


def test_scenario_10_a_round_of_three_is_one_card_that_shows_the_cycle(agent, routing):
    for sender, to in ["AB", "BC", "CA"] * 2 + ["AB"]:
        last = agent.hand_off(sender, to, "Please take this")

    [card] = agent.cards()
    assert (card["kind"], card["id"], card["detail"]["loop"]["cycle"]) == ("loop", last["held_by"], ["A", "B", "C"])


@pytest.mark.parametrize("ignores_progress", [False, True])
def test_scenario_11_forty_different_delegations_are_never_held(agent, project, ignores_progress):
    change_settings(project, loops_ignore_progress=ignores_progress, by=COMMAND_LINE)
    for number in range(40):
        sent = agent.delegate("orchestrator", "worker", f"Translate chapter {number}", goal="Translate the whole book")
        assert (sent["status"], agent.report("worker")["status"]) == ("approved", "approved")

    assert (agent.task()["loop"]["cause"], agent.task()["loop"]["holds"]) == ("unattended", False)
    assert [card["detail"]["held"] for card in agent.cards()] == ([[]] if ignores_progress else [])
    assert [flag["level"] for flag in sent["flags"]] == ["warning" if ignores_progress else "info"]
    ok(agent.post("/tasks/SUP-1/finish"))
    assert agent.cards() == []


def test_scenario_11_a_customer_can_come_back_to_triage_in_every_turn(agent, routing):
    for turn in range(12):
        handoff = agent.hand_off("triage", "billing", "Help with the bill", run={"turn_id": turn})
        assert (handoff["status"], handoff["flags"]) == ("approved", [])
    assert (agent.task()["loop"], agent.cards()) == (None, [])


def test_going_back_to_an_old_turn_starts_nothing_again(agent):
    sent = [agent.delegate("a", "b", ASK, run={"turn_id": turn}) for turn in "1212"]
    assert [handoff["status"] for handoff in sent] == ["approved"] * 3 + ["pending"]


def test_superseded_and_withdrawn_handoffs_do_not_count(agent):
    for version in range(25):
        last = agent.hand_off(sources=[f"draft {version}"])
        if version % 2:
            ok(agent.post(f"/handoffs/{last['id']}/withdraw"))
    assert (last["flags"], agent.task()["loop"]) == ([], None)


def test_a_persons_decision_ends_a_long_run(agent, reviewer, project):
    change_settings(project, loop_unattended=3, by=COMMAND_LINE)
    sent = [agent.delegate("a", "b", f"Part {number}") for number in range(3)]
    assert [codes(handoff["flags"]) for handoff in sent] == [[], [], ["loop"]]

    reviewer.approve(agent.act("a"))
    assert (agent.task()["loop"], agent.cards(), agent.delegate("a", "b", "Part 4")["flags"]) == (None, [], [])


def test_a_long_runs_card_becomes_the_card_of_a_real_loop(agent, project):
    change_settings(project, loop_unattended=2, by=COMMAND_LINE)
    held = ask_three_times(agent)
    [card] = agent.cards()
    assert (card["id"], card["detail"]["loop"]["cause"]) == (held["held_by"], "repeats")


def test_three_incomplete_handoffs_in_a_row_are_a_loop_until_one_is_whole(agent):
    for attempt in range(4):
        refused(agent.try_hand_off(sources=[]), 422, "incomplete")
        assert [card["kind"] for card in agent.cards()] == (["loop"] if attempt >= 2 else [])

    assert agent.hand_off()["held_by"] is None
    assert ([card["kind"] for card in agent.cards()], agent.task()["loop"]) == (["handoff"], None)


def test_a_project_can_flag_without_holding(agent, project):
    change_settings(project, loops_hold=False, by=COMMAND_LINE)
    third = ask_three_times(agent)
    assert (third["status"], codes(third["flags"])) == ("approved", ["loop"])


def test_a_personal_key_cannot_release_its_own_handoffs(reviewer):
    ask_three_times(reviewer)
    refused(reviewer.try_verdict(reviewer.cards()[0], "continue"), 403, "own_submission")
