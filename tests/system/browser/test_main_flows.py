"""What a reviewer does every day, in Chromium and Firefox and on both databases.

The flows share few tests, since Firefox takes seconds to open each new window.
"""

import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from playwright.sync_api import expect

from handoffs.models import Person
from tests.support.browsers import open_card, press, ready
from tests.support.clients import ok
from tests.support.waiters import Waiter

pytestmark = pytest.mark.everywhere
PASSWORD = "plum-kettle-orbit"


def on_card(page, text):
    expect(page.locator(".ask")).to_contain_text(text)
    ready(page)


def test_a_reviewer_signs_in_and_decides_cards_that_arrive_live_by_mouse(visit, agent, reviewer):
    # One round of the server's own hasher, which is quick to make. The server upgrades it at the first sign-in.
    hashed = PBKDF2PasswordHasher().encode(PASSWORD, "a" * 22, iterations=1)
    Person.objects.update(password=hashed, email="reviewer@example.com")
    page = visit(None)
    page.get_by_label("Username or e-mail address").fill("reviewer@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").dblclick()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    approved, rejected = (agent.hand_off(action=name, task_ref=name) for name in ("Draft it", "Publish it"))
    edited = agent.act(task_ref="refund")
    ok(agent.post("/tasks/refund/questions", {"question": "Which account?"}))
    expect(page).to_have_title("(4) Inbox · Handrail")

    open_card(page, "Draft it")
    ready(page)
    with Waiter(agent, f"/handoffs/{approved['id']}") as waiter:
        page.get_by_role("button", name="Approve", exact=True).dblclick(delay=60)
        assert waiter.answer()["status"] == "approved"
    on_card(page, "Publish it")
    assert len(agent.cards()) == 3

    press(page, "Reject")
    page.get_by_label("Why do you reject it?").fill("Ask a lawyer")
    press(page, "Reject with this reason")

    on_card(page, "Which account?")
    page.get_by_label("Your answer").fill("The main one")
    press(page, "Send the answer")

    on_card(page, "Refund 500")
    press(page, "Edit and approve")
    page.get_by_label("Arguments").fill('{"amount": 50}')
    press(page, "Approve as edited")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert agent.reread(rejected)["outcome"]["reason"] == "Ask a lawyer"
    assert agent.reread(edited)["outcome"]["arguments"] == {"amount": 50}
    assert [answer["text"] for answer in agent.briefing("refund")["answers"]] == ["The main one"]


def test_cards_are_decided_by_keyboard_and_typed_text_outlasts_an_update(visit, agent, reviewer):
    approved, rejected = (agent.hand_off(action=name, task_ref=name) for name in ("Draft it", "Publish it"))
    page = visit(reviewer)
    on_card(page, "Draft it")
    page.keyboard.press("j")
    on_card(page, "Publish it")
    page.keyboard.press("r")
    page.keyboard.type("A bad")

    edited = agent.act(task_ref="refund")
    expect(page).to_have_title("(3) Inbox · Handrail")
    page.keyboard.type(" idea")
    ready(page)
    page.keyboard.press("Control+Enter")

    on_card(page, "Refund 500")
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type('{"amount": 5}')
    ready(page)
    page.keyboard.press("Control+Enter")

    on_card(page, "Draft it")
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert agent.reread(approved)["status"] == "approved"
    assert agent.reread(rejected)["outcome"]["reason"] == "A bad idea"
    assert agent.reread(edited)["outcome"]["arguments"] == {"amount": 5}
