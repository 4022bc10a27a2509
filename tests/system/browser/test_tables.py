from playwright.sync_api import expect

from tests.support.browsers import WIDE, ready


def test_the_keyboard_decides_the_chosen_rows_and_never_one_that_came_later(agent, reviewer, visit):
    def book(number):
        return agent.act("travel", "book", {"seat": number}, task_ref=f"T-{number}")

    sent = [book(number) for number in range(6)]
    page = visit(reviewer, viewport=WIDE)
    sent.append(book(6))
    expect(page.locator("#group-news")).to_contain_text("1 more arrived")
    approve = page.locator("button[value=approve]")

    for key in ("x", "ArrowDown", "Space", "Enter", "a"):  # The last two come too soon after the choice changed.
        page.keyboard.press(key)
    expect(approve).to_have_text("Approve 5")
    ready(page)
    assert len(agent.cards()) == 7
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.locator(".toast")).to_contain_text("Approved 5 requests.")
    assert [agent.reread(each)["status"] for each in sent] == ["pending", *["approved"] * 5, "pending"]

    page.keyboard.press("x")
    page.keyboard.press("r")
    page.keyboard.type("Full")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".toast")).to_contain_text("Rejected 2 requests.")
    assert agent.reread(sent[0])["outcome"]["reason"] == "Full"
