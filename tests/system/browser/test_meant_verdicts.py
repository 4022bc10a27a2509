"""No tap, click or key gives a verdict that the person did not mean.

The page's clock is stopped and moved by hand, so that the gaps between inputs do not depend on this machine's load.
"""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browsers import press, ready
from tests.support.clients import ok
from tests.tiers import when_long

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
TWO_APPROVERS = {"rules": [{"when": {"kind": "action"}, "then": "review", "approvals": 2}]}


class StoppedPage:
    """A page whose clock stands still, and the verdicts that it has sent."""

    def __init__(self, page):
        self.page, self.sent = page, []
        page.clock.pause_at(datetime.now(UTC) + timedelta(minutes=1))
        with page.expect_request("**/live"):
            page.reload()
        self.wait(1000)  # its buttons are now ready, and it is listening for events
        page.on("request", lambda request: request.method == "POST" and self.sent.append(request.url))

    def wait(self, milliseconds):
        self.page.clock.run_for(milliseconds)

    def type(self, text, gap=150):
        for character in text:
            self.page.keyboard.type(character)
            self.wait(gap)

    def verdicts(self):
        self.wait(2000)
        self.page.evaluate("() => fetch('/healthz')")  # by when any earlier request has been seen
        return self.sent


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(agent, count):
    return [agent.hand_off(to=f"drafter-{n}", task_ref=f"T-{n}", action=f"Draft part {n}") for n in range(1, count + 1)]


def in_doubt(agent, approver):
    action = approver.approve(agent.act())
    assert [agent.start(action).status_code for _ in range(2)] == [201, 409]
    return action


def test_a_second_tap_does_not_approve_the_card_that_the_first_one_opened(visit, agent, reviewer):
    cards(agent, 7)
    page = visit(reviewer, **PHONE)
    stopped, place = StoppedPage(page), (50, 660)

    page.touchscreen.tap(*place)
    expect(page.locator(".ask")).to_be_visible()
    stopped.wait(400)
    page.touchscreen.tap(*middle_of(button(page, "Approve")))
    stopped.wait(400)  # the first attempt began the wait again
    page.touchscreen.tap(*middle_of(button(page, "Approve")))
    assert stopped.verdicts() == []

    page.touchscreen.tap(*middle_of(button(page, "Approve")))
    expect(page.locator("#items li")).to_have_count(6)


def test_without_javascript_a_new_button_ignores_the_pointer_at_first(visit, agent, reviewer):
    cards(agent, 1)
    page = visit(reviewer, java_script_enabled=False)
    ignores = """(button, time) => {
      button.style.display = "none";
      button.offsetTop;
      button.style.display = "";
      button.getAnimations()[0].currentTime = time;
      return getComputedStyle(button).pointerEvents === "none";
    }"""
    assert [button(page, "Approve").evaluate(ignores, time) for time in (400, 700)] == [True, False]


def test_a_button_that_has_just_moved_takes_no_click_but_one_that_was_scrolled_does(visit, agent, approver, admin):
    agent.hand_off()
    first, second = (agent.propose(text, task_ref="SUP-1") for text in ("Pay in 30 days", "Waive the deposit"))
    page = visit(approver, "/p/support/tasks/SUP-1", viewport={"width": 1440, "height": 560})
    stopped, approve = StoppedPage(page), page.locator(f"#{second['ref']}").get_by_role("button", name="Approve")
    ready(page)

    admin.reject(first)
    expect(page.locator("#proposed li")).to_have_count(1)
    page.mouse.click(*middle_of(approve))
    assert stopped.verdicts() == []

    page.evaluate("() => scrollBy(0, 30)")
    assert page.evaluate("() => scrollY") == 30
    page.mouse.click(*middle_of(approve))
    assert agent.reread(second["review"], wait=20)["state"] == "settled"


@pytest.mark.parametrize(
    "text", ["a bad idea", "have a look\n", *when_long("no, bad idea", "all wrong", "that is a no")]
)
def test_words_typed_outside_a_field_reach_no_shortcut(visit, agent, reviewer, text):
    cards(agent, 1)
    page = visit(reviewer)
    stopped, address = StoppedPage(page), page.url
    button(page, "Approve").focus()

    stopped.type(text)

    expect(page.locator("#typing-hint")).to_be_visible()
    assert (stopped.verdicts(), page.url) == ([], address)
    stopped.type("a", gap=400)
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


@pytest.mark.everywhere
def test_a_reason_typed_while_the_next_card_loads_goes_nowhere(visit, agent, reviewer):
    cards(agent, 2)
    page = visit(reviewer)
    loading = []
    # Before the page is loaded again: in a page that is already open, Chromium starts to intercept a moment late.
    page.route("**/reviews/*", lambda route: loading.append(route), times=1)
    stopped = StoppedPage(page)

    with page.expect_request("**/reviews/*"):
        stopped.type("jrn", gap=40)
    while not loading:
        page.wait_for_timeout(20)  # Playwright calls the route's handler only while it is waiting
    loading[0].continue_()
    expect(page.locator(".ask")).to_have_text("Draft part 2")
    stopped.type("o, bad idea", gap=400)

    assert stopped.verdicts() == []
    expect(page.locator(".panel[open]")).to_have_count(0)


def test_another_attempt_is_never_one_key(visit, agent, approver):
    action = in_doubt(agent, approver)
    page = visit(approver)
    stopped = StoppedPage(page)

    for text in ("rno\n", "no\n", "yes it did", "n"):
        stopped.type(text)
        assert stopped.verdicts() == []

    expect(page.get_by_text("Press Enter to confirm")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert ok(agent.start(action), 201)["attempt"] == 2


def test_enter_after_a_reason_does_not_approve_a_proposal(visit, agent, approver):
    agent.propose()
    page = visit(approver)
    stopped = StoppedPage(page)
    page.get_by_label("Why? (optional)").focus()

    stopped.type("Too long\n")

    assert stopped.verdicts() == []


@pytest.mark.parametrize("last", ["words", "option"])
def test_a_question_gets_an_option_or_words_whichever_came_last(visit, agent, reviewer, last):
    agent.hand_off(kind="note", summary="Paying")
    ok(agent.post("/tasks/SUP-1/questions", {"question": "Which account?", "options": ["Old", "New"]}))
    page = visit(reviewer)

    page.get_by_label("Old", exact=True).check()
    page.get_by_label("Your answer").fill("The escrow account")
    expect(page.get_by_label("Old", exact=True)).not_to_be_checked()
    if last == "option":
        page.get_by_label("New", exact=True).check()
    press(page, "Send the answer")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert agent.briefing()["answers"][0]["text"] == {"words": "The escrow account", "option": "New"}[last]


def test_the_count_of_approvals_follows_and_the_button_says_when_it_is_the_last(visit, agent, admin, approver):
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act()
    page = visit(approver)
    stopped = StoppedPage(page)
    expect(page.locator("#card")).to_contain_text("0 of 2 approvals")
    page.mouse.move(*middle_of(button(page, "Approve")))

    admin.approve(action)
    expect(page.locator("#card")).to_contain_text("1 of 2 approvals: admin")
    page.mouse.click(*middle_of(button(page, "Approve (the last approval)")))
    assert stopped.verdicts() == []

    page.mouse.click(*middle_of(button(page, "Approve (the last approval)")))
    assert agent.reread(action, wait=20)["status"] == "approved"
