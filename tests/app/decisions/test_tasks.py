import pytest

from tests.support.clients import agent_of, later, ok, refused


def test_an_agent_fills_what_is_empty_and_only_a_person_changes_it(agent, reviewer):
    ok(agent.post("/tasks", {"ref": "SUP-1", "goal": "First"}), 201)
    task = ok(agent.post("/tasks", {"ref": "sup-1", "goal": "Second", "plan": "Step one"}), 200)
    agent.hand_off(goal="Third", acceptance="Cited")
    refused(agent.patch("/tasks/SUP-1", {"goal": "Fourth"}), 403, "people_only")
    assert (task["plan"], agent.task()["goal"], agent.task()["acceptance"]) == (["Step one"], "First", ["Cited"])

    changed = ok(reviewer.patch("/tasks/SUP-1", {"goal": "Fifth"}))
    assert (changed["goal"], changed["plan"]) == ("Fifth", ["Step one"])


def test_scenario_16_closing_takes_all_three_reviews_out_of_the_inbox(agent, reviewer):
    approved = reviewer.approve(agent.act(tool="send_mail"))
    waiting = [agent.hand_off(), agent.act(), agent.propose(task_ref="SUP-1")]
    elsewhere = agent.hand_off(task_ref="SUP-2")
    assert len(agent.cards(task="SUP-1")) == 3

    ok(reviewer.patch("/tasks/SUP-1", {"state": "closed"}))

    assert [card["handoff"] for card in agent.cards()] == [elsewhere["id"]]
    assert {agent.reread(thing)["status"] for thing in (approved, *waiting)} == {"withdrawn"}
    refused(agent.try_hand_off(), 409, "task_closed")
    refused(agent.post("/decisions", {"text": "More", "task_ref": "SUP-1"}), 409, "task_closed")
    ok(reviewer.patch("/tasks/SUP-1", {"state": "open"}))
    assert agent.hand_off()["status"] == "pending"


def test_reassigning_supersedes_what_waits_and_what_is_unused(agent, reviewer):
    voided = [reviewer.approve(agent.act()), agent.hand_off()]
    assert ok(reviewer.patch("/tasks/SUP-1", {"owner": "lawyer"}))["owner"] == "lawyer"
    assert {agent.reread(handoff)["status"] for handoff in voided} == {"superseded"}


def test_a_change_that_fails_in_part_changes_nothing(agent, reviewer):
    agent.hand_off(goal="First")
    refused(reviewer.patch("/tasks/SUP-1", {"goal": "Second", "owner": ""}), 422, "owner_required")
    assert agent.task()["goal"] == "First"


def test_its_owner_finishes_a_task_once_nothing_waits_and_new_work_reopens_it(agent, reviewer, project):
    handoff = agent.hand_off()
    refused(agent.post("/tasks/SUP-1/finish"), 409, "still_waiting")
    reviewer.approve(handoff)
    refused(agent_of(project, agent="researcher").post("/tasks/SUP-1/finish"), 403, "wrong_sender")

    assert ok(agent_of(project, agent="drafter").post("/tasks/SUP-1/finish"))["state"] == "done"
    agent.hand_off("drafter", "checker")
    assert agent.task()["state"] == "open"


@pytest.mark.parametrize("ref", ["org/repo#12", "100% done?", "a b&c=d", "東京", "<b>", "a%2Fb", "back\\slash"])
def test_any_ref_has_working_addresses(agent, viewer, ref):
    url = ok(agent.post("/tasks", {"ref": ref}))["url"]
    path = "/tasks/" + url.partition("/tasks/")[2]

    assert ok(agent.get(path))["ref"] == agent.items(f"{path}/timeline")[0]["task_ref"] == ref
    assert viewer.browser.get(url).status_code == 200


def test_scenario_14_a_dead_owner_shows_as_stalled_and_reassigning_voids_its_approvals(agent, reviewer):
    reviewer.approve(agent.hand_off())
    with later(minutes=29):
        assert not agent.task()["stalled"]
    action = reviewer.approve(agent.act("drafter"))
    agent.hand_off("researcher", kind="note", summary="Someone else is alive")
    with later(minutes=31):
        assert agent.task()["stalled"]
        assert "SUP-1" in reviewer.browser.read("/p/support/tasks?view=stalled")
        assert "has stalled" in reviewer.browser.read("/p/support/tasks/SUP-1")

        assert not ok(reviewer.patch("/tasks/SUP-1", {"owner": "stand-in"}))["stalled"]
        refused(agent.start(action), 409, "not_approved")


def test_any_word_from_the_receiver_ends_the_silence(agent, reviewer):
    reviewer.approve(agent.hand_off())
    agent.hand_off("drafter", kind="note", summary="On it")
    with later(hours=1):
        assert not agent.task()["stalled"]


def test_an_old_delegate_cannot_undo_a_reassignment(agent, reviewer, routing):
    agent.delegate("a", "c", "Dig")
    ok(reviewer.patch("/tasks/SUP-1", {"owner": "n"}))
    assert (agent.hand_off("c", "d")["status"], agent.task()["owner"]) == ("pending", "n")


def test_finishing_ends_the_allowed_action_for_good(agent, routing):
    agent.hand_off("a", "b", "Send the e-mail")
    ok(agent.post("/tasks/SUP-1/finish"))
    agent.delegate("b", "c", "Something new")
    assert (agent.task()["state"], agent.briefing()["allowed_next_action"]) == ("open", None)


def test_a_ref_cannot_end_like_a_route(agent):
    refused(agent.post("/tasks", {"ref": "x/timeline"}), 400, "invalid_field")


def test_comments_are_for_people_and_stay_out_of_briefings(agent, reviewer):
    handoff = agent.hand_off()
    ids = {ok(reviewer.post("/tasks/SUP-1/comments", {"text": "Between us"}, key="k"))["seq"] for _ in range(2)}
    reviewer.browser.post(f"/reviews/{handoff['review']['id']}/comment", text="On the card")

    assert len(ids) == 1
    assert "On the card" in reviewer.browser.read("/")
    assert "Between us" in reviewer.browser.read("/p/support/tasks/SUP-1")
    assert "Between us" not in agent.markdown()


def test_an_assigned_review_comes_first_for_that_person_and_others_can_still_settle_it(
    agent, viewer, reviewer, approver
):
    agent.hand_off(action="Older")
    newer = agent.hand_off(action="Newer", task_ref="SUP-2")
    path = f"/reviews/{newer['review']['id']}/assign"
    refused(reviewer.post(path, {"person": "viewer"}), 422, "bad_assignee")
    assert ok(reviewer.post(path, {"person": "approver"}))["assignee"] == "approver"

    pages = [who.browser.read("/") for who in (reviewer, approver)]
    assert [page.index("Newer") < page.index("Older") for page in pages] == [False, True]
    assert reviewer.approve(newer)["status"] == "approved"


def test_the_form_edits_the_goal_plan_and_checks(agent, reviewer):
    ok(agent.post("/tasks", {"ref": "SUP-1", "plan": ["One step\nof two lines"]}))
    reviewer.browser.post(
        "/p/support/edit/SUP-1", goal="Renew", plan="One step\r\nof two lines", acceptance="A\r\n\r\nB"
    )

    task = agent.task()
    assert (task["goal"], task["plan"], task["acceptance"]) == ("Renew", ["One step\nof two lines"], ["A", "B"])
