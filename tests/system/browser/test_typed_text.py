"""What a person has typed stays when the page changes around it, and goes once it has been sent."""

from playwright.sync_api import expect

from tests.support.browsers import PHONE, press
from tests.support.clients import ok


def test_an_answer_stays_when_the_card_is_shown_as_it_is_now(visit, agent, reviewer):
    for _ in range(3):
        agent.delegate("drafter", "checker", "Which notice period applies?")
    page = visit(reviewer, f"/reviews/{agent.cards(kind='loop')[0]['id']}")
    press(page, "Answer")
    page.keyboard.type("Ninety days")

    agent.delegate("drafter", "checker", "Which notice period applies, then?")
    page.get_by_role("link", name="Show it as it is now").click()

    expect(page.locator("#card-news")).to_be_empty()
    expect(page.get_by_label("Your answer")).to_be_visible()
    expect(page.get_by_label("Your answer")).to_have_value("Ninety days")


def test_a_comment_stays_while_another_form_is_sent_and_goes_when_it_is_sent(visit, agent, approver):
    agent.hand_off()
    agent.propose(task_ref="SUP-1")
    page = visit(approver, "/p/support/tasks/SUP-1")
    comment = page.get_by_label("Comment")
    comment.fill("Ask the broker")

    press(page, "Approve")
    expect(page.locator("#decided")).to_contain_text("Renew for 24 months")
    expect(comment).to_have_value("Ask the broker")

    press(page, "Comment")
    expect(page.locator(".timeline")).to_contain_text("Ask the broker")
    expect(comment).to_have_value("")


def test_following_a_link_to_an_editor_shows_what_is_stored(visit, admin):
    page = visit(admin, "/p/support/policy")
    stored = page.get_by_label("The rules").input_value()
    page.get_by_label("The rules").fill("rules: []")

    page.get_by_role("link", name="Policy", exact=True).click()

    expect(page.get_by_label("The rules")).to_have_value(stored)


def test_a_double_click_on_a_form_that_loads_a_new_page_has_one_effect(visit, agent, reviewer):
    page = visit(reviewer, "/p/support/handoffs/new?task_ref=SUP-1")
    page.get_by_label("Paste or type it").fill("## Where we are\nHalf way.")
    press(page, "Preview")
    save = page.get_by_role("button", name="Save")

    # The first sending reaches the server, and its answer is dropped, as a second click makes a browser do.
    save.evaluate("(save) => fetch(save.form.action, { method: 'POST', body: new FormData(save.form, save) })")
    save.click()

    expect(page.locator(".lead")).to_contain_text("left a note")
    assert len(agent.items("/handoffs")) == 1


def test_an_inbox_that_loaded_empty_can_be_filtered_and_a_comment_keeps_the_filter(visit, agent, reviewer):
    page = visit(reviewer)
    expect(page.get_by_text("Filter", exact=True)).to_be_hidden()
    agent.act()
    expect(page.locator(".ask")).to_have_text("Refund 500")

    page.keyboard.press("f")
    expect(page.get_by_label("Kind")).to_be_focused()
    page.get_by_label("Kind").select_option("Action")
    page.wait_for_url("**/?kind=action")
    press(page, "Assign it, or comment")
    page.get_by_label("Comment").fill("Checking the ledger")
    press(page, "Comment")

    expect(page.locator("#card .facts").last).to_contain_text("Checking the ledger")
    assert page.url.endswith("?kind=action")


def test_a_card_that_arrives_below_the_screen_is_pointed_out(visit, agent, reviewer):
    for number in range(12):
        agent.hand_off(to=f"drafter-{number}", task_ref=f"T-{number}")
    page = visit(reviewer)
    expect(page.locator("#arrivals")).to_be_hidden()

    agent.hand_off(task_ref="new", action="Draft the reply")
    expect(page.get_by_role("button", name="A new card")).to_be_in_viewport()
    press(page, "A new card")

    expect(page.locator(".ask")).to_have_text("Draft the reply")
    expect(page.locator("#arrivals")).to_be_hidden()


def test_on_a_phone_a_toast_does_not_cover_news_about_the_card(visit, agent, reviewer, approver):
    first, second = (agent.hand_off(task_ref=name, action=f"{name}, " * 20) for name in ("First", "Second"))
    page = visit(reviewer, first["review"]["url"], viewport=PHONE)
    press(page, "Approve")
    expect(page.locator("#card")).to_contain_text("Second")

    ok(approver.try_verdict(second, "approve"))
    expect(page.locator("#card-news")).to_contain_text("This no longer needs a verdict")

    news, toast = page.locator("#card-news p").bounding_box(), page.locator(".toasts").bounding_box()
    assert toast["y"] > news["y"] + news["height"]
