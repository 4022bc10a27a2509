"""Two people have the same edit form open."""

import pytest

from tests.support.clients import ok
from tests.support.forms import form_with

EDIT = "/p/support/edit/SUP-1"


@pytest.fixture
def forms(agent, reviewer, approver):
    ok(agent.post("/tasks", {"ref": "SUP-1", "goal": "Renew the lease", "plan": ["Read it\nTwice", "Sign it"]}))
    return [form_with("goal", person.browser, EDIT) for person in (reviewer, approver)]


def test_changes_to_different_fields_are_both_kept(agent, forms):
    first, second = forms
    assert first.send(goal="End the lease").status_code == 302
    assert second.send(acceptance="The landlord has confirmed").status_code == 302

    task = agent.task()
    assert (task["goal"], task["acceptance"]) == ("End the lease", ["The landlord has confirmed"])
    assert task["plan"] == ["Read it\nTwice", "Sign it"]


def test_a_change_to_the_same_field_is_shown_before_it_is_replaced(agent, forms):
    first, second = forms
    first.send(goal="End the <b>lease</b>", plan="Give notice")

    refused = second.send(goal="Renew it for a year", acceptance="It is signed")
    assert refused.status_code == 409
    assert "changed “Goal” while you were editing: it is now “End the &lt;b&gt;lease&lt;/b&gt;”" in refused.text
    assert (agent.task()["goal"], agent.task()["acceptance"]) == ("End the <b>lease</b>", [])

    assert form_with("goal", second.browser, EDIT, refused.text).send().status_code == 302
    task = agent.task()
    assert (task["goal"], task["plan"], task["acceptance"]) == (
        "Renew it for a year",
        ["Give notice"],
        ["It is signed"],
    )


def test_making_the_same_change_is_no_conflict(forms):
    assert [form.send(goal="End the lease").status_code for form in forms] == [302, 302]


def test_a_new_owner_is_shown_before_it_is_replaced(agent, reviewer):
    transfer = agent.hand_off()
    form = form_with("owner", reviewer.browser, "/p/support/tasks/SUP-1")
    reviewer.approve(transfer)

    refused = form.send(owner="lawyer", reason="It is a legal matter")
    assert (refused.status_code, agent.task()["owner"]) == (409, "drafter")
    assert "it is now “drafter”" in refused.text

    form_with("owner", reviewer.browser, "/p/support/tasks/SUP-1", refused.text).send()
    assert agent.task()["owner"] == "lawyer"


def test_a_new_assignee_is_shown_before_they_are_replaced(agent, reviewer, approver):
    card = agent.hand_off()["review"]
    first, second = (form_with("person", person.browser, "/") for person in (reviewer, approver))
    first.send(person="reviewer")

    refused = second.send(person="approver")
    assert (refused.status_code, agent.reread(card)["assignee"]) == (409, "reviewer")
    assert "has just assigned this to reviewer" in refused.text

    form_with("person", approver.browser, "/", refused.text).send(person="approver")
    assert agent.reread(card)["assignee"] == "approver"
