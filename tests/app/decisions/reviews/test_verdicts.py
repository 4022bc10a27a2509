import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings
from tests.support.clients import agent_of, member, ok, refused


def test_approving_a_transfer_moves_the_task(agent, reviewer):
    handoff = reviewer.approve(agent.hand_off())

    assert (handoff["status"], agent.task()["owner"], agent.cards()) == ("approved", "drafter", [])
    outcome = handoff["outcome"]
    assert (outcome["by"], outcome["edited"], outcome["allowed_next_action"]) == (
        "people",
        False,
        "Draft clauses 1 to 3",
    )
    [verdict] = handoff["review"]["verdicts"]
    assert (verdict["by"]["name"], verdict["by"]["personal_key"]) == ("reviewer", True)


def test_rejecting_needs_a_reason_and_allows_nothing(agent, reviewer):
    handoff = agent.hand_off()
    refused(reviewer.try_verdict(handoff, "reject", reason=" "), 422, "reason_required")

    outcome = reviewer.reject(handoff, "Ask legal first")["outcome"]
    assert (outcome["reason"], outcome["allowed_next_action"]) == ("Ask legal first", None)
    assert agent.task()["owner"] == "researcher"


def test_the_agent_gets_the_edit_and_the_record_keeps_the_request(agent, reviewer):
    action = agent.act(arguments={"invoice": 2**53 + 1, "amount": 500})
    edited = reviewer.approve(action, edit={"arguments": {"invoice": 2**53 + 1, "amount": 50.5}})

    assert edited["outcome"]["edited"]
    assert edited["outcome"]["arguments"] == {"invoice": 2**53 + 1, "amount": 50.5}
    assert edited["document"]["arguments"]["amount"] == 500


def test_an_edit_that_changes_nothing_is_no_edit(agent, reviewer):
    handoff = reviewer.approve(agent.hand_off(), edit={"allowed_next_action": "Draft clauses 1 to 3"})
    assert not handoff["outcome"]["edited"]


@pytest.mark.parametrize(
    ("verdict", "fields", "code"),
    [
        ("approve", {"edit": {"allowed_next_action": ""}}, "bad_edit"),
        ("approve", {"edit": {"arguments": {"a": 1}}}, "bad_edit"),
        ("approve", {"edit": {"next_action": "Less"}}, "invalid_request"),
        ("approve", {"edits": {"allowed_next_action": "Less"}}, "invalid_request"),
        ("approve", {"owner": "x"}, "unused_field"),
        ("continue", {}, "unknown_verdict"),
    ],
)
def test_a_verdict_that_is_not_clear_decides_nothing(agent, reviewer, verdict, fields, code):
    handoff = agent.hand_off()
    refused(reviewer.try_verdict(handoff, verdict, **fields), 422, code)
    assert agent.reread(handoff) == handoff


def test_a_verdict_is_bound_to_the_digest_of_its_own_card(agent, reviewer):
    first, twin = agent.hand_off(task_ref=None), agent.hand_off(task_ref="SUP-2")
    refused(reviewer.try_verdict(first, "approve", digest=twin["review"]["digest"]), 409, "stale")
    assert agent.reread(first)["status"] == "pending"


def test_scenario_6_an_approval_does_not_carry_over_to_a_newer_transfer(agent, reviewer):
    first = agent.hand_off(action="Draft text only")
    second = agent.hand_off(action="Draft and publish")

    assert refused(reviewer.try_verdict(first, "approve"), 409, "stale")["superseded_by"] == second["id"]
    assert [agent.reread(handoff)["status"] for handoff in (first, second)] == ["superseded", "pending"]
    assert len(agent.cards()) == 1


def test_an_incomplete_transfer_replaces_nothing(agent):
    first = agent.hand_off()
    refused(agent.try_hand_off(sources=[]), 422, "incomplete")
    assert agent.reread(first)["status"] == "pending"


def test_an_approved_transfer_supersedes_its_rivals_but_not_actions(agent, reviewer):
    own, action, rival = agent.hand_off(), agent.act(), agent.hand_off("stranger", "thief")
    reviewer.approve(own)
    assert [agent.reread(handoff)["status"] for handoff in (action, rival)] == ["pending", "superseded"]


def test_a_second_verdict_is_told_who_gave_the_first(agent, reviewer, approver):
    handoff = reviewer.approve(agent.hand_off())
    answer = refused(approver.try_verdict(handoff, "reject", reason="No"), 409, "already_settled")
    assert "reviewer approved it" in answer["detail"]


def test_only_a_person_with_the_role_decides(agent, viewer, project):
    handoff = agent.hand_off()
    refused(agent.try_verdict(handoff, "approve"), 403, "people_only")
    refused(agent_of(project, works_for=member(project, "admin")).try_verdict(handoff, "approve"), 403, "people_only")
    refused(viewer.try_verdict(handoff, "approve"), 403, "role_required")


def test_a_personal_key_cannot_settle_what_its_person_submitted(reviewer, approver, project):
    handoff = reviewer.hand_off()
    for key in (reviewer, agent_of(project, person=reviewer.person)):
        refused(key.try_verdict(handoff, "approve"), 403, "own_submission")
    assert approver.approve(handoff)["status"] == "approved"


def test_a_personal_key_stops_with_its_membership_or_the_projects_leave(reviewer, approver, project):
    project.members.filter(person=reviewer.person).delete()
    refused(reviewer.get("/tasks"), 401, "bad_key")
    change_settings(project, allows_personal_keys=False, by=COMMAND_LINE)
    refused(approver.get("/tasks"), 403, "personal_keys_forbidden")


def test_only_its_sender_withdraws_a_handoff(agent, project):
    handoff = agent.hand_off()
    path = f"/handoffs/{handoff['id']}/withdraw"
    refused(agent_of(project, agent="drafter").post(path), 403, "wrong_sender")

    withdrawn = ok(agent_of(project, agent="researcher").request("POST", path))
    assert (withdrawn["status"], withdrawn["review"]["state"], agent.cards()) == ("withdrawn", "withdrawn", [])


def test_revoking_a_transfer_gives_the_task_back_and_voids_what_its_receiver_asked(agent, reviewer):
    first = reviewer.approve(agent.hand_off())
    onward = agent.hand_off("drafter", "checker")
    refused(agent.post(f"/handoffs/{first['id']}/withdraw"), 409, "already_settled")

    assert ok(reviewer.post(f"/handoffs/{first['id']}/withdraw", {"reason": "Oops"}))["outcome"]["reason"] == "Oops"
    assert (agent.task()["owner"], agent.reread(onward)["status"]) == ("researcher", "superseded")


def test_a_transfer_that_was_handed_on_cannot_be_revoked(agent, reviewer):
    first = reviewer.approve(agent.hand_off())
    reviewer.approve(agent.hand_off("drafter", "checker"))
    refused(reviewer.post(f"/handoffs/{first['id']}/withdraw"), 409, "already_settled")


def test_revoking_a_transfer_ends_its_receivers_approvals_but_not_a_rivals_constraints(agent, reviewer):
    first = reviewer.approve(agent.hand_off("a", "b", constraints="Never e-mail the customer"))
    granted = [reviewer.approve(agent.act("b")), agent.delegate("b", "c", "Dig")]
    rival = agent.hand_off("a", "d", constraints="Never e-mail the customer")
    ok(reviewer.post(f"/handoffs/{first['id']}/withdraw"))

    assert {agent.reread(handoff)["status"] for handoff in granted} == {"superseded"}
    reviewer.approve(rival)
    assert len(agent.task()["constraints"]) == 1
