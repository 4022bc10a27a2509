import pytest
from playwright.sync_api import expect

from tests.support.browsers import open_card, press
from tests.support.clients import SAMPLES, ok, refused
from tests.support.waiters import Waiter


def post_sample(agent, name):
    return agent.post("/handoffs", (SAMPLES / "handoffs" / name).read_bytes())


def test_the_samples_are_decided_by_clicks_and_each_waiting_agent_hears(visit, agent, reviewer):
    page = visit(reviewer)
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    sent = [ok(post_sample(agent, f"{name}.json"), 201) for name in ("brief", "artifacts", "action")]
    thin = refused(post_sample(agent, "too-thin.json"), 422, "incomplete")
    assert "Add one piece of evidence" in thin["detail"]

    brief, artifacts, action = (Waiter(agent, f"/handoffs/{handoff['id']}") for handoff in sent)
    with brief, artifacts, action:
        expect(page.locator(".queue li")).to_have_count(3)
        open_card(page, "Refund 500 EUR")
        expect(page.locator(".values")).to_contain_text("9007199254740993")
        press(page, "Edit and approve")
        arguments = page.get_by_label("Arguments")
        arguments.fill(arguments.input_value().replace("500", "50"))
        assert action.is_waiting()
        press(page, "Approve as edited")
        outcome = action.answer()["outcome"]
        assert outcome["edited"]
        assert outcome["arguments"] == {"invoice": 9007199254740993, "amount": 50, "currency": "EUR"}

        expect(page.locator(".ask")).to_contain_text("Write the importer")
        press(page, "Reject")
        expect(page.get_by_label("Why do you reject it?")).to_be_focused()
        page.keyboard.type("Settle the units first")
        assert artifacts.is_waiting()
        press(page, "Reject with this reason")
        answer = artifacts.answer()
        assert (answer["status"], answer["outcome"]["reason"]) == ("rejected", "Settle the units first")

        expect(page.locator(".ask")).to_have_text("Draft clauses 1 to 3; send nothing")
        expect(page.locator(".facts li", has_text="Insurance certificate")).to_contain_text("Not checked")
        assert brief.is_waiting()
        press(page, "Approve")
        assert brief.answer()["status"] == "approved"

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.goto(thin["handoff"]["url"])
    expect(page.locator("main .callout.bad")).to_contain_text("Add one piece of evidence")


def test_scenario_6_approving_a_replaced_transfer_shows_the_second(visit, agent, reviewer):
    agent.hand_off(action="Draft text only")
    page = visit(reviewer)
    second = agent.hand_off(action="Draft and publish")
    expect(page.locator(".queue")).to_contain_text("Draft and publish")
    expect(page.locator(".ask")).to_have_text("Draft text only")

    press(page, "Approve")

    expect(page.locator(".notice")).to_contain_text("researcher replaced it with handoff 2. Nothing was decided.")
    expect(page.locator(".ask")).to_have_text("Draft and publish")
    expect(page).to_have_url(second["review"]["url"])
    assert agent.items("/handoffs", status="approved") == []


def test_the_slower_reviewer_is_told_who_settled_it(visit, agent, reviewer, approver):
    handoff = agent.hand_off()
    page = visit(reviewer)
    approver.reject(handoff)
    press(page, "Approve")
    expect(page.locator(".notice")).to_contain_text("approver rejected it")


def test_the_second_click_of_a_double_click_does_not_decide_the_next_card(visit, agent, reviewer):
    for name in ("First", "Second"):
        agent.hand_off(task_ref=name, action=name)
    page = visit(reviewer)
    press(page, "Approve")
    expect(page.locator(".ask")).to_have_text("Second")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    assert agent.reread(agent.cards()[0], wait=1)["state"] == "open"


def test_a_loop_is_drawn_on_the_timeline_and_answered_there(visit, agent, reviewer):
    agent.delegate("drafter", "lawyer", "Look at clause 1")
    held = [agent.delegate("drafter", "checker", "Which notice period applies?") for _ in range(3)][-1]
    page = visit(reviewer, "/p/support/tasks/SUP-1")
    expect(page.locator(".lane-names span")).to_have_text(["drafter", "lawyer", "checker"])
    expect(page.locator(".in-loop .headline")).to_have_count(3)
    lane, arrow = page.locator(".lane-names span").last.bounding_box(), page.locator("#handoff-4 .hop").bounding_box()
    assert arrow["x"] + arrow["width"] == pytest.approx(lane["x"] + lane["width"] / 2, abs=3)

    with Waiter(agent, f"/handoffs/{held['id']}") as waiter:
        press(page, "Answer")
        page.get_by_label("Your answer").fill("Ninety days")
        press(page, "Send the answer")
        assert waiter.answer()["loop_answer"] == "Ninety days"
    expect(page.locator(".timeline")).to_contain_text("reviewer answered the agents")


def test_a_rule_is_proposed_decided_replaced_and_withdrawn(visit, agent, reviewer, approver):
    page = visit(reviewer, "/p/support/decisions")
    press(page, "Propose")
    page.get_by_label("What should be decided?").fill("No refunds on Fridays")
    page.get_by_label("Make it a rule").check()
    press(page, "Propose")
    expect(page.locator("#proposed")).to_contain_text("No refunds on Fridays")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    page = visit(approver, "/p/support/decisions")
    press(page, "Approve")
    press(page.locator("#decided"), "Replace")
    page.get_by_label("What should be decided?").fill("No refunds at weekends")
    press(page, "Decide it now")
    expect(page.locator("#past")).to_contain_text("Replaced by D-2")
    press(page, "Withdraw")
    press(page, "Withdraw D-2")
    expect(page.locator("#decided")).to_contain_text("Nothing is decided yet")


def test_a_card_can_be_approved_on_a_phone(visit, agent, reviewer):
    action = agent.act(arguments={"path": "x" * 300})
    page = visit(reviewer, viewport={"width": 360, "height": 740})
    page.locator("#items a").click()
    expect(page.locator(".values")).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    press(page, "Approve")
    assert agent.reread(action, wait=20)["status"] == "approved"


def test_agents_markup_stays_text_on_every_page(visit, agent, approver):
    text = '"><img src=x onerror=alert(1)>{{7*7}}'
    lists = dict.fromkeys(["constraints", "completed", "verified", "questions", "artifacts", "observations"], text)
    sent = agent.hand_off(text, text + "2", text, task_ref=text, goal=text, **lists, **{text: {text: text}})
    agent.hand_off(text, kind="note", task_ref=text, summary=text, sources="javascript:alert(1)")
    proposal = agent.propose(text, task_ref=text, options=[text])
    for _ in range(3):
        agent.delegate(text, "b", text, task_ref=text)

    page = visit(approver)
    urls = [item["url"] for path in ("/tasks", "/handoffs", "/reviews") for item in agent.items(path)]
    for url in ["/", "/p/support/tasks", sent["url"], proposal["url"], *urls]:
        page.goto(url)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("img, a[href^=javascript]")).to_have_count(0)


def test_the_api_docs_load_offline(visit):
    expect(visit(None, "/api/v1/docs").get_by_text("Hand Off", exact=True)).to_be_visible()


def test_a_refused_edit_stays_open_and_the_unedited_request_cannot_be_approved_beside_it(visit, agent, reviewer):
    agent.act()
    page = visit(reviewer)
    press(page, "Edit and approve")
    page.get_by_label("Arguments").fill('{"amount": 50,}')
    press(page, "Approve as edited")

    expect(page.locator(".notice")).to_contain_text("not valid JSON")
    expect(page.get_by_label("Arguments")).to_be_visible()
    expect(page.get_by_label("Arguments")).to_have_value('{"amount": 50,}')
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_hidden()
