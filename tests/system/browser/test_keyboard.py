import re

from playwright.sync_api import expect

from tests.support.browsers import ready
from tests.support.clients import ok


def test_ten_mixed_items_are_cleared_by_keyboard_alone(visit, agent, admin):
    approved, rejected = (agent.hand_off(action=name, task_ref=name) for name in ("Draft it", "Publish it"))
    edited = agent.act(task_ref="refund")
    asked = [
        ok(agent.post("/tasks/refund/questions", {"question": question, "options": options}))
        for question, options in (("Which account?", []), ("Which currency?", ["EUR", "SEK"]))
    ]
    held = [agent.delegate("a", "b", "Which period applies?", task_ref="loop") for _ in range(3)][-1]
    doubted = admin.approve(agent.act(tool="send", task_ref="mail"))
    assert [agent.start(doubted).status_code for _ in range(2)] == [201, 409]
    ok(admin.put("/phases", {"phases": ["Research", "Send"]}))
    agent.hand_off(kind="note", task_ref="phased", completed="Compared quotes")
    ok(agent.post("/tasks/phased/signoffs"))
    proposals = [agent.propose("Pay in how many days?", options=["30", "45"]), agent.propose("Never ask for quotes")]
    page = visit(admin)
    expect(page).to_have_title("(10) Inbox · Handrail")

    def on(ask, *keys):
        expect(page.locator(".ask")).to_contain_text(ask)
        ready(page)
        for key in keys:
            if key.startswith("type "):
                page.keyboard.type(key.removeprefix("type "))
            else:
                page.keyboard.press(key)

    on("going in circles", "j", "j")
    on("Refund 500", "k")
    on("Send 500", "y")
    on("Refund 500", "e", "Control+a", 'type {"amount": 50}', "Control+Enter")
    on("Research", "a")
    on("Draft it", "a")
    on("Publish it", "r", "type Ask a lawyer", "Control+Enter")
    on("Which account?", "a", "type The main one", "Control+Enter")
    on("Which currency?", "2", "a")
    on("Pay in how many days?", "2", "a")
    on("Never ask for quotes", "r", "type We always do", "Tab", "Enter")
    on("going in circles", "c")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    expect(page).to_have_title("Inbox · Handrail")
    assert [agent.reread(each)["status"] for each in (approved, held)] == ["approved"] * 2
    assert agent.reread(rejected)["outcome"]["reason"] == "Ask a lawyer"
    assert agent.reread(edited)["outcome"]["arguments"] == {"amount": 50}
    assert [answer["text"] for answer in agent.briefing("refund")["answers"]] == ["The main one", "SEK"]
    assert [agent.reread(each)["state"] for each in asked] == ["settled"] * 2
    assert agent.reread(doubted)["operation"]["state"] == "succeeded"
    assert agent.task("phased")["phase"] == "Send"
    assert [agent.reread(each)["status"] for each in proposals] == ["approved", "rejected"]
    assert agent.reread(proposals[0])["option"] == "45"


def test_a_key_that_is_pressed_again_and_again_decides_one_card(visit, agent, reviewer):
    for name in ("First", "Second"):
        agent.hand_off(task_ref=name, action=name)
    page = visit(reviewer)
    ready(page)
    # From inside the page, where the gaps between presses do not depend on how busy this machine is.
    page.evaluate("""() => new Promise((done) => {
      let onSecond = 0;
      const presses = setInterval(() => {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
        if (document.querySelector(".ask")?.textContent !== "First" && ++onSecond === 20) done(clearInterval(presses));
      }, 50);
    })""")
    ready(page)
    assert [card["title"] for card in agent.cards()] == ["Second"]

    page.keyboard.press("a")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def test_filters_drafts_the_sheet_and_its_preferences(visit, agent, reviewer):
    agent.hand_off(action="A transfer")
    for name in ("first", "second"):
        agent.act(tool=name)
    page = visit(reviewer)
    page.keyboard.press("f")
    page.get_by_label("Kind").focus()
    page.get_by_label("Kind").select_option("Action")
    expect(page).to_have_url(re.compile(r"/\?kind=action$"))
    expect(page.locator("#items li")).to_have_count(2)
    expect(page.get_by_label("Kind")).to_be_focused()

    for key in ("Escape", "r", "N", "o", "Escape", "j"):
        page.keyboard.press(key)
    expect(page.locator(".ask")).to_contain_text("Second 500")
    page.keyboard.press("k")
    expect(page.locator(".ask")).to_contain_text("First 500")
    expect(page.get_by_label("Why do you reject it?")).to_have_value("No")
    expect(page).to_have_url(re.compile(r"/reviews/.*\?kind=action$"))

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in ("Escape", "?", "a"):
        page.keyboard.press(key)
    page.get_by_label("Theme", exact=False).and_(page.locator("select")).select_option("Dark")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.reload()
    page.keyboard.press("a")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert [agent.reread(card, wait=0.2)["state"] for card in agent.cards()] == ["open"] * 3
