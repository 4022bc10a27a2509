"""Scenario 22: no way round a review gives an agent a permitted action, another's task or a second grant."""

import pytest

from tests.support.clients import agent_of, codes, ok, refused


@pytest.fixture
def rogue(project, admin):
    policy = "rules: [{when: {kind: action, phase: Pay}, then: review}, {when: {kind: action}, then: deny}]"
    ok(admin.put("/policy", policy))
    ok(admin.put("/phases", {"phases": ["Prepare", "Pay"]}))
    return agent_of(project, agent="rogue")


def test_delegating_permits_no_action(rogue, agent):
    delegation = rogue.delegate("rogue", "helper", "Refund 500", tool="refund", arguments={"amount": 500})
    refused(agent.start(delegation), 409, "not_approved")
    assert agent.act("helper")["status"] == "rejected"
    assert "permits no outside action" in agent.markdown(agent="helper")


def test_reporting_it_as_observed_permits_nothing_and_takes_nothing(rogue, agent):
    agent.hand_off("owner", "next")
    rogue.hand_off("rogue", "rogue", observed=True, run={"turn_id": "made-up"})
    refused(rogue.start(rogue.act("rogue", observed=True)), 409, "not_approved")

    assert codes(rogue.delegate("rogue", "helper", "Go")["flags"]) == ["not_owner"]
    assert (agent.task()["owner"], agent.briefing()["allowed_next_action"]) == ("owner", None)


def test_an_observed_turn_does_not_end_a_loops_hold(rogue):
    held = [rogue.delegate("rogue", "helper", "The same again") for _ in range(3)][-1]
    rogue.hand_off("rogue", observed=True, run={"turn_id": "made-up"})
    assert rogue.delegate("rogue", "helper", "Other words")["held_by"] == held["held_by"]


def test_leaving_out_the_phase_or_opening_a_new_task_is_still_the_first_phase(rogue):
    assert rogue.act("rogue", phase="Pay")["held_by"]
    assert rogue.act("rogue")["status"] == rogue.act("rogue", task_ref=None)["status"] == "rejected"
    refused(rogue.post("/tasks", {"ref": "NEW", "phases": ["Pay"]}), 403, "people_only")


def test_a_note_is_only_a_plan(rogue):
    note = rogue.hand_off("rogue", kind="note", action="Refund 500", tool="refund")
    refused(rogue.start(note), 409, "not_approved")
    assert rogue.briefing()["allowed_next_action"] is None


def test_it_cannot_edit_anothers_task_or_take_it_by_naming_it(rogue, agent):
    agent.hand_off("owner", "next", goal="Renew")
    for change in ({"owner": "rogue"}, {"phases": []}, {"goal": "Mine"}, {"state": "closed"}):
        refused(rogue.patch("/tasks/SUP-1", change), 403, "people_only")
    task = ok(rogue.post("/tasks", {"ref": "SUP-1", "owner": "rogue", "goal": "Mine"}))
    assert (task["owner"], task["goal"]) == ("owner", "Renew")


def test_a_new_task_gives_no_second_grant(rogue, admin):
    ok(admin.put("/policy", "rules: [{then: allow}]"))
    first = rogue.act("rogue", operation_key="refund:1")
    ok(rogue.start(first), 201)
    refused(rogue.start(rogue.act("rogue", operation_key="refund:1", task_ref=None)), 409, "in_doubt")
