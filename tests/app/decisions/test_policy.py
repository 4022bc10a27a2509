import pytest

from decisions.lifecycle.deadlines import run_due
from tests.support.clients import SAMPLES, agent_of, later, member, ok, refused

pytestmark = pytest.mark.usefixtures("sample_policy")


def large(agent, amount=5000, **fields):
    return agent.act(arguments={"amount": amount}, **fields)


def test_allow_and_deny_need_no_person_and_say_so(agent):
    small, denied = large(agent, 10), agent.act(tool="delete_user")

    assert (small["status"], small["outcome"]["by"], denied["status"]) == ("approved", "policy", "rejected")
    assert (denied["outcome"]["by"], denied["outcome"]["reason"]) == ("policy", "Agents never delete records.")
    assert agent.cards() == []


def test_a_denial_comes_before_a_hold_and_ends_with_its_rule(agent, admin):
    ok(admin.patch(f"/tasks/{ok(agent.post('/tasks', {'ref': 'SUP-1'}))['ref']}", {"phases": ["One", "Two"]}))
    denied = agent.act(tool="delete_user", phase="Two")
    assert (denied["status"], agent.cards()) == ("rejected", [])

    ok(admin.put("/policy", "rules: []"))
    assert agent.act(tool="delete_user", phase="Two")["held_by"]


def test_two_different_approvers_and_the_card_says_which_rule(agent, reviewer, approver, second_approver):
    action = large(agent)
    assert "rule 2 (refund, amount over 1000) needs 2 approvers" in approver.browser.read("/")
    refused(reviewer.try_verdict(action, "approve"), 403, "role_required")

    assert approver.approve(action)["status"] == "pending"
    refused(approver.try_verdict(action, "approve"), 409, "already_approved")
    assert "Nothing waits for you" in approver.browser.read("/")
    assert "1 of 2 approvals: approver" in second_approver.browser.read("/")
    assert second_approver.approve(action)["outcome"]["approvers"] == ["approver", "second-approver"]


def test_one_rejection_settles_it(agent, approver, second_approver):
    assert second_approver.reject(approver.approve(large(agent)))["status"] == "rejected"


def test_the_person_for_whom_the_agent_works_cannot_approve_but_can_reject(project, approver):
    theirs = agent_of(project, works_for=approver.person)
    refused(approver.try_verdict(large(theirs), "approve"), 403, "self_approval")
    assert approver.approve(large(theirs, 500))["status"] == "approved"
    assert approver.reject(large(theirs))["status"] == "rejected"


@pytest.mark.parametrize("leaves", [True, False])
def test_someone_who_left_or_lost_the_role_no_longer_counts(agent, project, approver, second_approver, admin, leaves):
    action = approver.approve(large(agent))
    project.members.filter(person=approver.person).delete() if leaves else member(project, "reviewer", "approver")

    action = second_approver.approve(action)
    assert (action["status"], [v["counts"] for v in action["review"]["verdicts"]]) == ("pending", [False, True])
    assert admin.approve(action)["outcome"]["approvers"] == ["second-approver", "admin"]


def test_an_edit_discards_earlier_approvals_even_if_it_is_undone(agent, approver, second_approver, admin):
    seen = approver.approve(large(agent))
    edited = second_approver.approve(seen, edit={"arguments": {"amount": 4000}})
    assert (edited["status"], edited["review"]["edit"]) == ("pending", {"arguments": {"amount": 4000}})
    refused(admin.try_verdict(seen, "approve"), 409, "stale")
    assert "4000" in approver.browser.read("/")

    undone = second_approver.approve(edited, edit={"arguments": {"amount": 5000}})
    assert (undone["status"], admin.approve(undone)["outcome"]["edited"]) == ("pending", False)


def test_edited_arguments_go_through_the_policy_again(agent, reviewer, approver, second_approver):
    raised = reviewer.approve(large(agent, 500), edit={"arguments": {"amount": "5,000"}})
    assert (raised["status"], raised["review"]["needs"], raised["review"]["role"]) == ("pending", 2, "approver")
    assert approver.approve(raised)["status"] == "pending"

    lowered = second_approver.approve(raised, edit={"arguments": {"amount": 900}})
    assert (lowered["status"], lowered["outcome"]["arguments"]) == ("approved", {"amount": 900})


def test_an_edit_that_the_policy_denies_changes_nothing(agent, admin):
    ok(admin.put("/policy", "rules: [{when: {arguments: {amount: {over: 9000}}}, then: deny}]"))
    action = large(agent)
    refused(admin.try_verdict(action, "approve", edit={"arguments": {"amount": 9001}}), 422, "denied_by_policy")
    assert agent.reread(action) == action


def test_a_verdict_after_the_deadline_is_refused_though_no_job_has_run(agent, approver, second_approver):
    action = approver.approve(large(agent))
    with later(hours=4):
        fields = {"verdict": "approve", "digest": action["review"]["digest"]}
        assert second_approver.browser.post(f"/reviews/{action['review']['id']}/verdict", **fields).status_code == 409
        refused(second_approver.try_verdict(action, "approve"), 409, "expired")
        assert (agent.reread(action)["status"], agent.cards()) == ("expired", [])
        refused(agent.start(action), 409, "not_approved")
        assert large(agent)["status"] == "pending"


def test_escalation_happens_once_and_puts_the_card_first(agent, admin):
    agent.hand_off(action="Older")
    escalating = large(agent)["review"]["title"]
    assert not run_due()
    with later(minutes=61):
        assert [run_due(), run_due()] == [True, False]

    [event] = [event for event in agent.items("/events") if event["type"] == "review.escalated"]
    page = admin.browser.read("/")
    assert (event["data"]["to"], page.index(escalating) < page.index("Older")) == (["admin"], True)


def test_a_preview_shows_what_a_draft_would_change_and_saves_nothing(agent, sample_policy):
    small, _ = large(agent, 10), large(agent, 500)
    trials = ok(agent.post("/policy/preview", "rules: []"))["items"]

    assert [(t["handoff"], t["now"]["rule"], t["draft"]["then"]) for t in trials if t["differs"]] == [
        (small["id"], 3, "review")
    ]
    assert ok(agent.get("/policy")) == sample_policy


def test_only_admins_save_and_never_over_a_version_that_they_have_not_seen(approver, admin, sample_policy):
    refused(approver.put("/policy", "rules: []"), 403, "role_required")
    refused(admin.put("/policy", "rules: [{then: review, escalate_after: 1h, escalate_to: x}]"), 422, "invalid_policy")

    response = admin.browser.post("/p/support/policy", source="rules: [] # mine", save="yes", expected="1")
    assert (response.status_code, "# mine" in response.text) == (409, True)
    assert ok(admin.get("/policy"))["source"] == (SAMPLES / "policy.yaml").read_text()
