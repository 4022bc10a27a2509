import pytest

from decisions.audit.verify import verify
from decisions.models import FloodRejection
from decisions.reviews import flood_rejection
from handoffs.actors import COMMAND_LINE
from handoffs.models import Role
from handoffs.projects.management import give_role
from tests.support.clients import ok, refused
from tests.support.floods import flood, small_floods
from tests.support.races import at_once

pytestmark = pytest.mark.usefixtures(small_floods.__name__)


def reject_all(project, person, shown_seq=None):
    project.refresh_from_db()
    given = {"shown_seq": shown_seq or project.last_seq, "reason": "A bug", "by": person.person.as_actor()}
    return flood_rejection.reject_all(project, "Runaway", **given)


def try_act(agent, sender, number):
    return agent.try_hand_off(sender, None, None, kind="action", tool="mail", arguments={"n": number})


def test_a_flood_starts_and_ends_once_however_its_count_hovers(project, agent, reviewer):
    def announced():
        return [(event["type"], event["data"]["agent"]) for event in agent.items("/events", type="flood.*")]

    cards = flood(agent, 7)
    agent.act("bystander")
    assert announced() == []

    for number in (7, 8):
        reviewer.reject(flood(agent, 1, start=number)[0])
    assert announced() == [("flood.started", "runaway")]

    for card in cards:
        reviewer.reject(card)
    assert announced() == [("flood.started", "runaway"), ("flood.ended", "runaway")]
    project.refresh_from_db()
    assert (project.open_cards, project.floods, verify(project.pk).seq) == (1, {}, project.last_seq)


def test_past_the_limit_an_agent_gets_no_new_card_and_others_still_do(project, routing, agent, reviewer, settings):
    settings.OPEN_CARD_LIMIT = 2
    first, _ = (ok(try_act(agent, "runaway", n)) for n in (1, 2))
    events = project.events.count()

    problem = refused(try_act(agent, "Runaway", 3), 409, "too_many_open_cards")
    refused(agent.post("/tasks/SUP-1/questions", {"question": "Why?", "agent": "runaway"}), 409, problem["code"])
    refused(agent.post("/decisions", {"text": "More", "agent": "runaway"}), 409, problem["code"])

    assert (problem["limit"], project.events.count()) == (2, events)
    assert ok(try_act(agent, "runaway", 1), 200)["id"] == first["id"]
    assert agent.hand_off("runaway", task_ref="SUP-2")["status"] == "approved"
    assert [try_act(agent, sender, 1).status_code for sender in "abc"] == [201, 201, 409]
    reviewer.reject(first)
    ok(try_act(agent, "runaway", 3), 201)


@pytest.mark.django_db(transaction=True)
def test_racing_requests_never_pass_the_limit(agent, settings):
    settings.OPEN_CARD_LIMIT = 2

    answers = at_once(*(lambda n=n: try_act(agent, "runaway", n).status_code for n in range(5)))

    assert (sorted(answers), len(agent.cards())) == ([201, 201, 409, 409, 409], 2)


def test_rejecting_all_covers_only_what_the_person_was_shown_and_may_settle(project, agent, reviewer, admin):
    rules = [{"when": {"tool": "high"}, "then": "review", "role": "approver"}, {"then": "review", "approvals": 2}]
    ok(admin.put("/policy", {"rules": rules}))
    plain, edited = flood(agent, 2)
    question = ok(agent.post("/tasks/F-0/questions", {"question": "Why?", "agent": "runaway"}))
    spared = [edited, agent.act("runaway", "high"), agent.act("bystander")]
    shown_seq = agent.items("/events")[-1]["seq"]
    admin.approve(edited, edit={"arguments": {"n": "fewer"}})
    spared += flood(agent, 1, start=2)

    assert reject_all(project, reviewer, shown_seq)

    outcome = agent.reread(plain)["outcome"]
    assert (outcome["reason"], outcome["actor"]["name"]) == ("A bug", "reviewer")
    assert agent.reread(question)["answer"] == "A bug"
    assert [agent.reread(each)["status"] for each in spared] == ["pending"] * 4


@pytest.mark.parametrize(("role", "left"), [("reviewer", 0), ("viewer", 3)])
def test_the_background_job_finishes_a_rejection_while_the_person_has_the_role(
    project, agent, reviewer, monkeypatch, role, left
):
    monkeypatch.setattr(flood_rejection, "BATCH", 2)
    monkeypatch.setattr(flood_rejection, "SECONDS_AT_A_TIME", 0)
    flood(agent, 5)
    assert (reject_all(project, reviewer), len(agent.cards())) == (False, 3)

    give_role(project, reviewer.person, Role(role), by=COMMAND_LINE)
    while flood_rejection.run_due():
        pass

    assert (len(agent.cards()), FloodRejection.objects.count()) == (left, 0)
    verify(project.pk)
