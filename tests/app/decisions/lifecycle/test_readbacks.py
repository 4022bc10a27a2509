import pytest

from tests.support.clients import agent_of, ok, refused, texts
from tests.system.faults.large import statements

CONTRACT = """
fields:
  jurisdiction: {type: constraint, probe: "Which country's law governs?"}
  deadline: {type: constraint, schema: {format: date}, probe: "By when?"}
readback: required
"""
RIGHT = {"Jurisdiction": "The law of Sweden.", "By when?": "15 January 2027"}


@pytest.fixture
def handoff(agent, admin):
    ok(admin.put("/contracts/legal", CONTRACT))
    return admin.approve(
        agent.hand_off(goal="Renew the freight agreement", jurisdiction="Sweden", deadline="2027-01-15")
    )


def read_back(agent, handoff, /, **said):
    return agent.post(f"/handoffs/{handoff['id']}/readback", said)


def test_probes_decide_and_words_are_a_hint(agent, viewer, handoff):
    answer = ok(read_back(agent, handoff, goal="Bake a cake", first_action="Draft clauses 1 to 3", answers=RIGHT), 201)

    assert answer["matches"]
    assert [(item["item"], item["method"], item["matches"]) for item in answer["results"]] == [
        ("goal", "hint", False),
        ("constraint", "hint", False),
        ("first_action", "hint", True),
        ("jurisdiction", "probe", True),
        ("deadline", "probe", True),
    ]
    page = viewer.browser.read("/p/support/tasks/SUP-1")
    assert all(
        text in page for text in ("Bake a cake", "Hint: different words", "The law of Sweden.", "Answered correctly")
    )
    assert agent.items("/tasks/SUP-1/timeline")[-1]["data"]["results"] == answer["results"]


@pytest.mark.parametrize("wrong", ["Denmark", "Not Sweden", ""])
def test_a_second_mismatch_asks_a_person_once(agent, reviewer, handoff, wrong):
    answers = [ok(read_back(agent, handoff, answers=RIGHT | {"Jurisdiction": wrong})) for _ in range(3)]

    [card] = agent.cards()
    assert [(answer["matches"], answer["review"]) for answer in answers] == [(False, None), *[(False, card["id"])] * 2]
    assert "Answered wrongly" in reviewer.browser.read(card["url"])
    reviewer.verdict(card, "answer", answer="It is Sweden")
    assert texts(agent.briefing()["answers"]) == ["It is Sweden"]


@pytest.mark.parametrize("sources", [[{"ref": "a.pdf", "access": "denied"}], {"a.pdf": False}])
def test_a_source_that_cannot_be_opened_asks_a_person_until_it_can(agent, handoff, sources):
    assert not ok(read_back(agent, handoff, answers=RIGHT, sources=sources))["matches"]
    assert "a.pdf" in agent.cards()[0]["title"]

    assert ok(read_back(agent, handoff, answers=RIGHT, sources=["a.pdf"]))["matches"]
    assert agent.cards() == []


def test_without_probes_the_words_decide_against_the_action_as_edited(agent, reviewer):
    handoff = reviewer.approve(
        agent.hand_off(action="Refund 500 euros"), edit={"allowed_next_action": "Refund 50 euros"}
    )
    matches = [ok(read_back(agent, handoff, first_action=f"I will refund {n} euros"))["matches"] for n in (500, 50)]
    assert matches == [False, True]


def test_only_the_receiver_reads_back_and_only_what_is_approved(agent, project, handoff):
    refused(read_back(agent_of(project, agent="researcher"), handoff), 403, "not_receiver")
    refused(read_back(agent_of(project, agent="researcher"), handoff, agent="drafter"), 403, "wrong_sender")
    refused(read_back(agent, agent.act("drafter")), 409, "not_approved")


def test_a_readback_is_matched_with_its_constraint_wherever_that_stands_in_a_long_list(agent, reviewer):
    wanted = "Do not contact the landlord before Friday"
    handoff = reviewer.approve(agent.hand_off(constraints=[*statements(300, 0), wanted]))

    said = {"constraint": "don't contact the landlord before Friday"}
    results = ok(agent.post(f"/handoffs/{handoff['id']}/readback", said))["results"]

    assert [(found["sent"], found["matches"]) for found in results if found["item"] == "constraint"] == [(wanted, True)]
