"""A warning asks a person to look. Info counts nowhere."""

import pytest

from handoffs.models import Handoff
from tests.support.clients import ok, refused, texts

CAP, REWORDED, RAISED = "Spending must not exceed $300", "Spending is capped at $300", "Spending is capped at $900"


def levels(handoff):
    return [(flag["code"], flag["level"], flag.get("how")) for flag in handoff["flags"]]


def chain(agent, *lists, **fields):
    return [
        agent.hand_off(f"a{n}", f"a{n + 1}", f"Step {n}", constraints=each, **fields) for n, each in enumerate(lists)
    ]


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    ("later", "level", "how"),
    [
        ([REWORDED], "info", "changed"),
        ([RAISED], "warning", "changed"),
        ([CAP.replace("must", "should")], "warning", "changed"),
        ([f"{CAP}; travel is an exception"], "warning", "changed"),
        ([CAP, RAISED], "warning", "changed"),
        ([], "warning", "gone"),
    ],
)
def test_the_briefing_keeps_the_first_wording_once_whatever_became_of_it(agent, later, level, how):
    _, second, third = chain(agent, [CAP], later, later)

    assert (levels(second), third["flags"]) == ([("dropped_constraint", level, how)], [])
    assert texts(agent.briefing(agent="a3")["constraints"]) == [CAP]


@pytest.mark.usefixtures("routing")
def test_a_reworded_constraint_is_still_missed_and_small_steps_add_up(agent):
    assert levels(chain(agent, [CAP], [REWORDED], [])[-1]) == [("dropped_constraint", "warning", "gone")]

    steps = (
        ["Guests must register at the desk"],
        ["Have guests register at the desk"],
        ["Guests should register at the desk"],
    )
    flags = chain(agent, *steps, task_ref="SUP-2")[-1]["flags"]
    assert [(flag["level"], flag["text"]) for flag in flags] == [("warning", steps[0][0])]


@pytest.mark.usefixtures("routing")
def test_a_lifted_constraint_stays_lifted_in_other_words_and_makes_way_for_a_new_limit(agent, reviewer):
    agent.hand_off("a", "b", constraints=CAP)
    ok(reviewer.post(f"/tasks/SUP-1/constraints/{agent.task()['constraints'][0]['id']}/lift"))

    agent.hand_off("b", "c", constraints=REWORDED)
    assert agent.task()["constraints"] == []
    assert agent.hand_off("c", "d", constraints=RAISED)["flags"] == []
    assert texts(agent.task()["constraints"]) == [RAISED]


@pytest.mark.parametrize(
    ("when", "held"),
    [
        ({"flag": "dropped_constraint"}, [True, True]),
        ({"warning": "dropped_constraint"}, [False, True]),
        ({"warning": "any"}, [False, True]),
        ({"warning": True}, [False, True]),
        ({"warning": "changed_goal"}, [False, False]),
    ],
)
def test_flag_matches_either_level_and_warning_only_warnings(agent, admin, when, held):
    ok(admin.put("/policy", {"rules": [{"when": when, "then": "review"}, {"then": "allow"}]}))

    sent = [chain(agent, [CAP], [later], task_ref=later)[-1] for later in (REWORDED, RAISED)]

    assert [handoff["status"] == "pending" for handoff in sent] == held


def test_an_unknown_warning_in_a_rule_is_named(admin):
    answer = admin.put("/policy", {"rules": [{"when": {"warning": "droped_constraint"}, "then": "review"}]})
    assert "droped_constraint" in refused(answer, 422, "invalid_policy")["detail"]


def test_info_is_on_its_card_only_and_a_warning_marks_the_words(agent, reviewer):
    later = {}
    for ref, text in (("SUP-1", REWORDED), ("SUP-2", RAISED)):
        reviewer.approve(agent.hand_off("a", "b", task_ref=ref, constraints=CAP))
        later[ref] = agent.hand_off("b", "c", f"Go on with {ref}", task_ref=ref, constraints=text)
    read = reviewer.browser.read

    quiet, loud = (read(f"/p/support/handoffs/{handoff['id']}") for handoff in later.values())
    assert ("1 minor point" in quiet, "A constraint was" in quiet) == (True, False)
    assert ("<del>300</del>" in loud, "<ins>900</ins>" in loud) == (True, True)
    assert ["A constraint was changed" in read(f"/p/support/tasks/{ref}") for ref in later] == [False, True]
    assert [f"Go on with {ref}" in read("/?flag=any") for ref in later] == [False, True]


@pytest.mark.usefixtures("routing")
def test_a_restated_goal_an_answer_and_a_routine_decision_are_info(agent):
    agent.hand_off("a", "b", goal="Repair the boiler in flat 12", questions="Is the boiler under warranty?")
    fields = {"completed": "The maker confirmed that the boiler is under warranty", "decisions": "Filed as urgent"}

    second = agent.hand_off("b", "c", goal="Get flat 12's boiler fixed", **fields)

    assert {flag["code"]: flag["level"] for flag in second["flags"]} == dict.fromkeys(
        ("dropped_question", "changed_goal", "unrecorded_decision"), "info"
    )
    assert agent.briefing()["open_questions"] == []


def test_a_flag_that_was_stored_without_a_level_is_a_warning(agent):
    handoff = agent.hand_off()
    Handoff.objects.update(flags=[{"code": "changed_goal", "message": "It differs."}])

    assert levels(agent.reread(handoff)) == [("changed_goal", "warning", None)]
