from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings
from tests.support.clients import codes, refused


def observe(agent, sender, to, action=None, **fields):
    return agent.hand_off(sender, to, action, observed=True, sources=[], **fields)


def test_an_observed_handoff_is_recorded_however_thin_and_permits_nothing(agent):
    handoff = observe(agent, "a", "b")
    assert (handoff["status"], handoff["problems"], handoff["outcome"]) == ("recorded", [], None)
    assert (agent.task()["owner"], agent.cards()) == ("b", [])


def test_it_does_not_move_a_task_that_has_live_handoffs(agent):
    agent.hand_off("a", "b")
    observe(agent, "a", "thief")
    assert agent.task()["owner"] == "a"


def test_an_observed_delegation_makes_no_delegate(agent):
    agent.hand_off("a", "b")
    observe(agent, "a", "thief", "Help", kind="delegation")

    assert codes(agent.delegate("thief", "x", "Go")["flags"]) == ["not_owner"]
    refused(agent.try_hand_off("thief", kind="return", summary="Done"), 422, "incomplete")


def test_the_timeline_and_the_owner_follow_when_things_happened(agent):
    for sender, to, time in [("b", "c", "10:00+01:00"), ("c", "d", "09:30Z"), ("a", "b", "08:00Z")]:
        observe(agent, sender, to, occurred_at=f"2026-03-01T{time}")

    entries, cursor = [], {}
    while cursor is not None:
        page = agent.get("/tasks/SUP-1/timeline", limit=1, **cursor).json()
        entries, cursor = entries + page["items"], page["next"] and {"cursor": page["next"]}
    assert [entry["handoff"]["from"] for entry in entries if entry["handoff"]] == ["a", "b", "c"]
    assert agent.task()["owner"] == "d"


def test_an_observed_loop_marks_the_task_and_opens_a_card_only_if_asked(agent, project):
    for _ in range(3):
        observe(agent, "a", "b", "The same again", kind="delegation")
    assert (agent.task()["loop"]["counts"]["repeats"], agent.cards()) == (3, [])

    change_settings(project, observed_loops_open_cards=True, by=COMMAND_LINE)
    assert observe(agent, "a", "b", "The same again", kind="delegation")["status"] == "recorded"
    assert [card["kind"] for card in agent.cards()] == ["loop"]


def test_handoffs_with_no_content_are_not_repeats(agent):
    for _ in range(6):
        observe(agent, "a", "b", kind="delegation")
    assert agent.task()["loop"] is None
