"""POST /handoffs: the check, the five kinds, ownership and repeats."""

from datetime import timedelta

import pytest
from django.db import connection

from decisions.policy.saving import start_project
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Event, Handoff
from handoffs.projects.management import change_settings
from tests.support.clients import agent_of, codes, ok, refused


def test_a_transfer_waits_and_its_sender_keeps_the_task(agent):
    handoff = ok(agent.try_hand_off(goal="Renew"), 201)

    assert (handoff["status"], handoff["outcome"], handoff["held_by"]) == ("pending", None, None)
    assert [card["id"] for card in agent.cards()] == [handoff["review"]["id"]]
    assert (agent.task()["owner"], agent.task()["goal"]) == ("researcher", "Renew")


@pytest.mark.parametrize(
    ("document", "fields"),
    [
        ({}, ["allowed_next_action", "evidence"]),
        ({"task": " ", "sources": ["", None]}, ["allowed_next_action", "evidence"]),
        ({"task": "Go", "unknown": ["Is it signed?"]}, ["evidence"]),
        ({"kind": "delegation"}, ["allowed_next_action"]),
        ({"kind": "action"}, ["tool"]),
        ({"kind": "note"}, ["summary"]),
        ({"kind": "return"}, ["summary", "previous"]),
    ],
)
def test_an_incomplete_handoff_is_recorded_with_every_problem(agent, document, fields):
    answer = refused(agent.post("/handoffs", document), 422, "incomplete")

    assert [problem["field"] for problem in answer["problems"]] == fields
    assert agent.reread(answer["handoff"])["status"] == "incomplete"
    assert agent.cards() == []


@pytest.mark.parametrize("evidence", ["sources", "artifacts", "verified", "completed", "observations"])
def test_any_one_piece_of_evidence_will_do(agent, evidence):
    assert ok(agent.post("/handoffs", {"task": "Go", evidence: "x"}))["status"] == "pending"


def test_a_project_can_do_without_evidence(agent, project):
    change_settings(project, needs_evidence=False, by=COMMAND_LINE)
    assert agent.hand_off(sources=[])["status"] == "pending"


def test_checking_stores_nothing(agent):
    events = Event.objects.count()
    answer = ok(agent.post("/handoffs/check", {"task_ref": "NEW-1", "nextTask": "Go"}), 200)

    assert codes(answer["problems"]) == ["missing_evidence"]
    assert answer["document"]["allowed_next_action"] == "Go"
    assert (Event.objects.count(), agent.items("/tasks")) == (events, [])


def test_refs_and_names_ignore_case_and_spaces(agent, reviewer):
    reviewer.approve(agent.hand_off(task_ref="Åby-1", to="Drafter"))
    second = agent.hand_off(" DRAFTER ", "checker", task_ref=" åby-1 ")

    assert (second["task_ref"], second["from"], second["flags"]) == ("Åby-1", "Drafter", [])


def test_a_new_ref_skips_those_that_are_taken(agent):
    agent.hand_off(task_ref="t-1")
    assert agent.hand_off(task_ref=None)["task_ref"] == "T-2"


def test_a_named_key_speaks_only_for_its_agent(project):
    drafter = agent_of(project, agent="drafter")

    assert drafter.hand_off(None, "checker")["from"] == "drafter"
    refused(drafter.try_hand_off("researcher"), 403, "wrong_sender")
    refused(drafter.try_hand_off("researcher", observed=True), 403, "wrong_sender")


def test_a_document_cannot_pose_as_a_person(agent):
    handoff = agent.hand_off(status="approved", actor={"type": "person"}, outcome={"by": "people"})
    assert (handoff["status"], handoff["actor"]["type"], handoff["outcome"]) == ("pending", "agent", None)


def test_returns_close_the_oldest_delegation_unless_they_name_one(agent):
    first, second, third = (agent.delegate("lead", "worker", f"Part {part}") for part in ("one", "two", "three"))
    assert (first["status"], first["outcome"]["by"], first["review"]) == ("approved", "policy", None)

    assert agent.report("worker", previous=second["id"])["closes"] == second["id"]
    assert [agent.report("worker")["closes"] for _ in range(2)] == [first["id"], third["id"]]
    extra = refused(agent.try_hand_off("worker", kind="return", summary="More"), 422, "incomplete")
    assert codes(extra["problems"]) == ["no_open_delegation"]
    assert agent.task()["owner"] == "lead"


def test_a_note_is_recorded_from_anyone_and_permits_nothing(agent):
    agent.hand_off()
    note = agent.hand_off("stranger", kind="note", summary="Half done")
    assert (note["status"], note["flags"], note["outcome"]) == ("recorded", [], None)


def test_only_the_owner_and_open_delegates_go_unflagged(agent):
    agent.delegate("lead", "worker", "Part one")
    assert agent.delegate("worker", "helper", "A bit of it")["status"] == "approved"
    agent.report("worker")

    late = agent.delegate("worker", "helper", "Another bit")
    assert (late["status"], codes(late["flags"])) == ("pending", ["not_owner"])


def test_a_transfer_to_nobody_frees_the_task_for_the_next_sender(agent, reviewer):
    reviewer.approve(agent.hand_off(to=None))
    assert agent.task()["owner"] is None

    assert agent.hand_off("checker")["flags"] == []
    assert agent.task()["owner"] == "checker"


def test_watch_only_holds_nothing(db):
    agent = agent_of(start_project("watched", policy="watch", by=COMMAND_LINE))
    sent = [agent.hand_off("a", "b", sources=[]) for _ in range(4)] + [agent.act("stranger")]

    assert {handoff["status"] for handoff in sent} == {"approved"}
    assert codes(sent[3]["flags"]) == ["not_owner", "loop"]


@pytest.mark.parametrize("task_ref", ["SUP-1", None])
def test_sending_a_pending_document_again_gives_no_second_card_or_task(agent, task_ref):
    def checks(time):
        return [{"claim": "Signed", "result": "passed", "checked_at": time}]

    first = agent.hand_off(task_ref=task_ref, run_id="a", checks=checks("2026-01-01T10:00:00Z"))
    again = ok(agent.try_hand_off("RESEARCHER", task_ref=task_ref, run_id="b", checks=checks("2026-01-02")), 200)

    assert again["id"] == first["id"]
    assert (len(agent.cards()), len(agent.items("/tasks"))) == (1, 1)


def test_the_same_document_on_another_task_is_another_handoff(agent):
    assert len({agent.hand_off(task_ref=ref)["id"] for ref in ("SUP-1", "SUP-2", None)}) == 3


def test_scenario_8_a_rejected_request_gets_the_earlier_reason_for_ten_minutes(agent, reviewer):
    first = reviewer.reject(agent.hand_off(), "Never on a Friday")

    again = ok(agent.try_hand_off(), 200)
    assert (again["id"], again["outcome"]["reason"], agent.cards()) == (first["id"], "Never on a Friday", [])
    with clock.at(clock.now() + timedelta(minutes=11)):
        assert ok(agent.try_hand_off(), 201)["status"] == "pending"


def test_an_approved_action_is_not_asked_for_twice(agent, reviewer):
    first = reviewer.approve(agent.act())
    assert (agent.act()["id"], Handoff.objects.count()) == (first["id"], 1)
    assert agent.act(arguments={"amount": 501})["status"] == "pending"


def test_lists_are_paged_without_gaps(agent):
    sent = [agent.hand_off(task_ref=f"SUP-{number}")["id"] for number in range(5)]
    first = ok(agent.get("/handoffs", limit=3))
    second = ok(agent.get("/handoffs", limit=3, cursor=first["next"]))

    assert [item["id"] for item in first["items"] + second["items"]] == sent
    assert second["next"] is None
    assert [item["id"] for item in agent.items("/handoffs", task="sup-2", status="pending")] == [sent[2]]


def test_a_late_handoff_costs_no_more_queries_than_an_early_one(agent, project, django_assert_num_queries):
    change_settings(project, loop_unattended=0, by=COMMAND_LINE)
    for number in range(60):
        if number in (5, 59):
            # PostgreSQL gets the four writes as one statement.
            with django_assert_num_queries(10 if connection.vendor == "sqlite" else 7):
                agent.delegate("lead", "worker", f"Part {number}")
        else:
            agent.delegate("lead", "worker", f"Part {number}")
