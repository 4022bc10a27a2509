from playwright.sync_api import expect

from tests.support.browsers import open_card, press
from tests.support.clients import codes, ok, refused
from tests.support.waiters import Waiter

CHECKS = {"Research": "Three quotes are compared", "Drafting": "The notice period is stated", "Send": "It was sent"}


def sign(first=None, last=None):
    for page, words in ((first, "Sign off"), (last, "Sign off (the last approval)")):
        if page is None:
            continue
        page.goto("/p/support/phases")
        press(page, "Read and sign off")
        press(page, words)
        expect(page.locator(".toast")).to_be_visible()


def decide(page, text):
    page.get_by_label("What should be decided?").fill(text)
    page.get_by_label("Make it a rule").check()
    press(page, "Decide it now")
    expect(page.locator("#decided")).to_contain_text(text)


def test_one_task_goes_through_three_phases_with_two_approvers(visit, agent, admin, approver, second_approver):
    setup = visit(admin, "/p/support/phases/edit")
    for number, (name, check) in enumerate(CHECKS.items(), start=1):
        phase = setup.get_by_role("group", name=f"Phase {number}")
        phase.get_by_label("Name").fill(name)
        phase.get_by_label("Acceptance checks").fill(check)
        for person in ("approver", "second-approver"):
            phase.get_by_label(person, exact=True).check()
    press(setup, "Save the phases")
    expect(setup.locator(".board h2")).to_have_count(3)
    first, second = visit(approver), visit(second_approver)

    def report(sender, phase, content):
        artifact = {"path": f"{phase}.md", "content": content}
        agent.hand_off(
            sender, None, None, kind="note", summary=f"{phase} is done", artifacts=artifact, verified=CHECKS[phase]
        )
        return ok(agent.post("/tasks/SUP-1/signoffs"))

    with Waiter(agent, f"/reviews/{report('researcher', 'Research', 'Quotes: A, B')['id']}") as waiter:
        expect(first.locator(".artifact")).to_contain_text("Quotes: A, B")
        press(first, "Send back")
        first.get_by_label("What must change?").fill("That is only two quotes")
        press(first, "Send back with this reason")
        assert waiter.answer()["verdict"] == "reject"
    report("researcher", "Research", "Quotes: A, B, C")
    held = agent.hand_off(phase="Drafting")
    sign(first)
    assert agent.reread(held)["held_by"]
    sign(last=second)
    open_card(second, "Draft clauses 1 to 3")
    press(second, "Approve")
    expect(second.get_by_text("Nothing waits for you")).to_be_visible()

    first.goto("/p/support/decisions/propose?task_ref=SUP-1")
    decide(first, "Give 60 days' notice")
    second.goto("/p/support/decisions")
    press(second, "Replace")
    decide(second, "Give 90 days' notice")
    outdated = refused(agent.try_hand_off("drafter", "sender", "Send it", decisions="D-1"), 422, "incomplete")
    assert codes(outdated["problems"]) == ["decision_replaced"]
    report("drafter", "Drafting", "Notice: 90 days")
    sign(first, second)

    action = agent.act("drafter", "send_mail", {"to": "landlord@example.com"}, decisions="D-2")
    refused(agent.start(action), 409, "not_approved")
    first.goto("/")
    press(first, "Approve")
    assert agent.reread(action, wait=20)["status"] == "approved"
    ok(agent.start(action), 201)
    ok(agent.result(action))
    report("drafter", "Send", "Sent at noon")
    sign(second, first)
    ok(agent.post("/tasks/SUP-1/finish"))

    first.goto("/p/support/tasks/SUP-1")
    story = [
        "approver sent Research back",
        "That is only two quotes",
        "approver signed; more are needed",
        "approver and second-approver signed off Research; Drafting begins",
        "approver decided D-1",
        "second-approver decided D-2",
        "D-1 is no longer in force",
        "cites D-1, which was replaced by D-2",
        "signed off Drafting; Send begins",
        "was not allowed to start",
        "was granted",
        "succeeded",
        "second-approver and approver signed off Send",
        "finished the task",
    ]
    rest = first.locator(".timeline").inner_text()
    for step in story:
        assert step in rest
        rest = rest.partition(step)[2]

    first.locator(".progress").get_by_role("link", name="Signed off").first.click()
    expect(first.locator("#verdicts li")).to_have_count(2)
    first.emulate_media(media="print")
    expect(first.locator("main").get_by_text("Quotes: A, B, C", exact=True).last).to_be_visible()
    expect(first.locator(".sidebar")).to_be_hidden()


def test_an_admin_mends_previews_and_saves_a_policy(visit, agent, admin):
    agent.act(arguments={"amount": 5})
    page = visit(admin, "/p/support/policy")
    editor = page.get_by_label("The rules")
    draft = "rules:\n  - when: {arguments: {amount: {under: 50}}}\n    then: alow\n"
    editor.fill(draft)
    press(page, "Save")
    press(page, "Show line 3")
    page.keyboard.type("    then: allow")
    press(page, "Preview on recent handoffs")
    expect(page.locator("#trials")).to_contain_text("Needs one reviewer → Allowed")
    assert agent.act(arguments={"amount": 6})["status"] == "pending"

    press(page, "Save")
    expect(page.locator("main [role=status]")).to_contain_text("This is the policy in force")
    assert agent.act(arguments={"amount": 7})["status"] == "approved"


def test_a_question_and_an_operation_in_doubt_are_settled_by_clicks(visit, agent, approver):
    action = approver.approve(agent.act())
    ok(agent.start(action))
    refused(agent.start(action), 409, "in_doubt")
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which account?", "options": ["Old", "New"]}))
    page = visit(approver)

    press(page, "It did not happen: allow another attempt")
    with Waiter(agent, f"/reviews/{question['id']}") as waiter:
        page.get_by_label("New", exact=True).check()
        press(page, "Send it as a decision")
        assert waiter.answer()["answer"] == "New"
    assert ok(agent.start(action), 201)["attempt"] == 2
    assert agent.briefing()["decisions"][0]["text"] == "Which account? — New"
