from playwright.sync_api import expect

from tests.support.browsers import ready
from tests.support.clients import ok


def test_checks_are_marked_from_the_keyboard(visit, agent, admin, reviewer):
    ok(admin.put("/policy", "rules: [{then: allow, spot_check: 100%, max_error: 5%}]"))
    for amount in (11, 22):
        agent.act(arguments={"amount": amount})
    page = visit(reviewer, "/p/support/spot-checks")

    page.keyboard.press("c")
    expect(page.locator(".ask")).to_contain_text("22")
    ready(page)
    page.keyboard.press("a")
    expect(page.locator(".ask")).to_contain_text("11")
    ready(page)
    page.keyboard.press("r")
    page.keyboard.type("Not ours")
    page.keyboard.press("Control+Enter")

    expect(page.locator("#spot-checks")).to_contain_text("Back to asking")
    assert [(each["state"], each["reason"]) for each in admin.items("/spot-checks")] == [
        ("wrong", "Not ours"),
        ("right", ""),
    ]
