"""Toasts, rows and History say what a verdict allowed, and whether it counted."""

import json

import pytest

from tests.support.clients import member, ok
from tests.support.crawling import Html
from tests.support.forms import form_with

TWO_APPROVERS = {"rules": [{"when": {"kind": "action"}, "then": "review", "approvals": 2}]}


def words(source):
    return " ".join(Html(source).text.split())


def history(person):
    return words(person.browser.read("/history"))


def test_an_approval_that_an_edit_discarded_is_no_longer_counted(agent, admin, reviewer, approver):
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act(arguments={"order": "A-7", "amount": 5000})
    reviewer.approve(action)
    approver.approve(agent.reread(action), edit={"arguments": {"order": "A-7", "amount": 9000}})
    assert "Refund 9000 · order A-7 Edited" in words(reviewer.browser.read("/"))
    action = admin.approve(agent.reread(action))
    ok(agent.start(action, action["outcome"]["arguments"]))
    ok(agent.result(action))

    for shown in (history(reviewer), words(reviewer.browser.read("/"))):
        assert "No longer counted" in shown
        assert "Succeeded" not in shown
        assert "9000" not in shown
    assert "Edited and approved Refund 9000 · order A-7" in history(approver)
    assert "Approved Refund 9000 · order A-7" in history(admin)
    assert "Succeeded" in history(admin)


def test_an_approval_from_someone_who_then_lost_the_role_is_no_longer_counted(
    project, agent, admin, reviewer, approver
):
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act()
    reviewer.approve(action)
    member(project, "viewer", "reviewer")
    approver.approve(action)
    admin.approve(action)

    assert "No longer counted It was settled by approver and admin" in history(reviewer)


def test_an_approval_that_a_rejection_outweighed_shows_the_rejection(agent, admin, reviewer):
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act()
    reviewer.approve(action)
    admin.reject(action, "Paid by hand")

    assert "Rejected Paid by hand" in history(reviewer)


def test_the_toast_and_history_name_the_edited_action(agent, reviewer):
    agent.hand_off(action="Email all 400 customers")

    page = form_with("allowed_next_action", reviewer.browser, "/").send(True, allowed_next_action="Email one customer")

    assert "Approved as edited: Email one customer" in words(page.text)
    assert "Edited and approved Email one customer" in history(reviewer)
    assert "400 customers" not in history(reviewer) + words(page.text)


def test_edited_arguments_replace_the_agents_own_sentence(agent, reviewer):
    agent.act(summary="Refund 900 in full", arguments={"amount": 900, "notify": True})

    page = form_with("arguments", reviewer.browser, "/").send(True, arguments=json.dumps({"amount": 90}))

    assert "Approved as edited: Refund 90" in words(page.text)
    assert "in full" not in history(reviewer) + words(page.text)


def test_opening_the_editor_and_changing_nothing_is_a_plain_approval(agent, reviewer):
    agent.act()

    page = form_with("arguments", reviewer.browser, "/").send(True)

    assert "Approved: Refund 500" in words(page.text)
    assert "Edited" not in history(reviewer)


def test_an_approval_that_became_the_last_one_unseen_is_asked_for_again(agent, admin, reviewer):
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act()
    form = form_with("verdict", reviewer.browser, "/")
    admin.approve(action)

    refused = form.send()
    assert (refused.status_code, agent.reread(action)["status"]) == (409, "pending")
    assert "Approve (the last approval)" in words(refused.text)

    form_with("verdict", reviewer.browser, "/", refused.text).send()
    assert agent.reread(action)["status"] == "approved"


def test_without_javascript_an_option_beside_an_answer_is_refused_and_both_are_kept(agent, reviewer):
    agent.hand_off(kind="note", summary="Paying")
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which account?", "options": ["Old", "New"]}))

    refused = form_with("answer", reviewer.browser, "/").send(option="Old", answer="The escrow account")

    assert (refused.status_code, agent.reread(question)["state"]) == (422, "open")
    again = form_with("answer", reviewer.browser, "/", refused.text)
    assert (again.fields["option"], again.fields["answer"]) == ("Old", "The escrow account")
    again.send(option="")
    assert agent.briefing()["answers"][0]["text"] == "The escrow account"


@pytest.mark.parametrize("path", ["/p/support/tasks/SUP-1", "/p/support/decisions"])
def test_only_its_resolver_and_admins_are_offered_a_verdict_on_a_proposal(
    agent, approver, second_approver, admin, path
):
    agent.hand_off(kind="note", summary="Paying")
    agent.propose(task_ref="SUP-1", resolver="approver")

    offered = ["/verdict" in person.browser.read(path) for person in (approver, admin, second_approver)]

    assert offered == [True, True, False]


def test_a_task_says_why_it_cannot_be_marked_as_done(agent, approver):
    agent.hand_off(kind="note", summary="Paying")
    proposal = agent.propose(task_ref="SUP-1")
    assert "can be marked as done once proposal D-1 is decided" in words(
        approver.browser.read("/p/support/tasks/SUP-1")
    )

    approver.approve(proposal)
    assert "Mark as done" in approver.browser.read("/p/support/tasks/SUP-1")
