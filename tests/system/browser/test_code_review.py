"""Commenting on lines with the keyboard, a mouse and a finger."""

import pytest
from playwright.sync_api import expect

from tests.support.browsers import PHONE, press, ready
from tests.support.clients import ok
from tests.support.code_review import LOG, RETRIES, SECOND, edit


def said(agent, handoff):
    return [(each["quote"], each["text"]) for each in agent.reread(handoff, wait=15)["outcome"]["comments"]]


def comment(page, line, text):
    page.locator(f'[data-at="{line}"] .gutter').first.click()
    page.keyboard.type(text)


@pytest.mark.everywhere
def test_an_edit_is_sent_back_from_the_keyboard_and_its_next_round_shows_what_changed(visit, agent, reviewer):
    asked = edit(agent)
    page = visit(reviewer)
    expect(page.locator('.row[tabindex="0"]')).to_have_count(1)

    page.keyboard.press("l")
    expect(page.locator(".row.removed")).to_be_focused()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("a rate of three")
    page.keyboard.press("Control+Enter")
    expect(page.locator(f'[data-at="{RETRIES}"]')).to_be_focused()
    page.keyboard.press("r")
    ready(page)
    page.keyboard.press("Control+Enter")
    assert said(agent, asked) == [("+retries = 30", "a rate of three")]

    edit(agent, SECOND)
    expect(page.locator(".revision :is(del, ins)")).to_have_text(["retries = 30", "retries = 3"])
    expect(page.locator(".earlier-comments")).to_contain_text("Line changed")
    expect(page.locator(".draft")).to_have_count(0)


def test_comments_outlast_other_cards_going_back_and_a_refusal(visit, agent, reviewer):
    asked = edit(agent)
    agent.act(task_ref="SUP-2")
    page = visit(reviewer, asked["review"]["url"])
    comment(page, RETRIES, "Five")
    comment(page, LOG, "Never mind")
    press(page.locator(".draft").last, "Remove")
    press(page, "Change")
    page.get_by_label("Your comment on line 12").fill("Three")

    page.locator("#items a", has_text="SUP-2").click()
    expect(page.locator(".artifact")).to_have_count(0)
    page.go_back()
    expect(page.locator(".draft")).to_contain_text(["Three"])

    press(page, "Edit and approve")
    page.get_by_label("Arguments").fill("{")
    press(page, "Approve as edited")
    expect(page.locator(".notice")).to_be_visible()
    expect(page.locator(".draft:visible")).to_contain_text(["Three"])
    page.keyboard.press("Escape")
    press(page, "Approve")

    assert said(agent, asked) == [("+retries = 30", "Three")]
    page.wait_for_function("() => !JSON.stringify(sessionStorage).includes('Three')")


def test_on_a_phone_a_plan_takes_comments_that_outlast_a_change_to_it(visit, agent, admin):
    def write(text):
        agent.hand_off(kind="note", artifacts={"path": "plan.md", "content": f"# Plan\n\n1. Copy\n2. {text}\n"})

    ok(admin.put("/phases", {"phases": ["Plan", "Build"]}))
    write("Delete")
    card = ok(agent.post("/tasks/SUP-1/signoffs"))
    page = visit(admin, f"/reviews/{card['id']}", viewport=PHONE, has_touch=True)
    page.locator(".rendered").get_by_text("Delete").tap()
    page.keyboard.type("Wait a week")

    write("Delete at once")
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".notice .draft")).to_contain_text("Wait a week")
    page.locator(".rendered").get_by_text("Copy").tap()
    page.keyboard.type("In batches")
    press(page, "Send back")
    press(page, "Send back with your comments")

    expect(page.locator(".toast")).to_be_visible()
    told = agent.markdown()
    assert ("Wait a week" in told, "1. Copy" in told, "In batches" in told) == (True, True, True)


def test_the_end_of_a_long_file_gets_its_colours_when_it_is_reached(visit, agent, reviewer):
    content = "".join(f"import module_{number}  # {'.' * 60}\n" for number in range(1_000))
    page = visit(reviewer, agent.hand_off(artifacts={"path": "a.py", "content": content})["review"]["url"])
    page.locator("summary", has_text="Read it").click()
    last = page.locator('[data-at="1000"]')
    expect(last.locator(".keyword")).to_have_count(0)

    last.scroll_into_view_if_needed()

    expect(last.locator(".keyword")).to_have_text("import")
