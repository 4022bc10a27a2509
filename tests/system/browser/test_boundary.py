"""Contracts, flags, briefings and notes, in the browser."""

from playwright.sync_api import expect

from tests.support.browsers import press
from tests.support.clients import ok, refused, texts


def test_a_handoff_that_went_wrong_becomes_a_contract(visit, agent, admin):
    admin.approve(agent.hand_off("planner", "researcher", constraints="jurisdiction: Sweden"))
    agent.hand_off(audience="Lawyers")
    page = visit(admin)
    expect(page.locator(".callout").first).to_contain_text("A constraint was dropped")

    page.get_by_role("link", name="Make a contract from this").click()
    expect(page.locator("#stopped")).to_contain_text("The constraint jurisdiction")
    editor = page.get_by_label("The contract")
    draft = editor.input_value()
    editor.fill(draft.replace("fields:", "feilds:"))
    press(page, "Save")
    expect(page.locator("main [role=alert]")).to_contain_text("Line 3: feilds is not a known key")
    expect(editor).to_have_value(draft.replace("fields:", "feilds:"))
    editor.fill(draft)
    press(page, "Replay on past handoffs")
    expect(page.locator("main [role=status]")).to_contain_text("It would have stopped 1 of 1")
    assert agent.items("/contracts") == []
    press(page, "Save")
    expect(page.get_by_text("In force", exact=True)).to_be_visible()

    problems = refused(agent.try_hand_off(task_ref="SUP-2"), 422, "incomplete")["problems"]
    assert [problem["field"] for problem in problems] == ["audience", "jurisdiction"]


def test_the_card_shows_what_changed_and_what_the_receiver_will_be_told(visit, agent, approver):
    def terms(days):
        return {"path": "terms.md", "content": f"Term: 2 years\nPayment: {days} days"}

    approver.approve(agent.hand_off("planner", "researcher", constraints="Swedish law governs", artifacts=terms(30)))
    second = agent.hand_off(artifacts=terms(45), decision="The cap is agreed", unknown="Insurance is current")
    page = visit(approver, permissions=["clipboard-read", "clipboard-write"])

    expect(page.get_by_text("Since handoff 1:")).to_contain_text("− 1 constraint")
    press(page, "What changed since handoff 1")
    expect(page.locator(".revision del")).to_have_text("Payment: 30 days")
    expect(page.locator(".revision ins")).to_have_text("Payment: 45 days")
    press(page, "Make it a decision")
    expect(page.get_by_text("Since then it has been decided")).to_be_visible()

    press(page, "What drafter will be told")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("() => navigator.clipboard.readText()")
    approver.approve(second)
    assert copied == agent.markdown(agent="drafter")
    assert "Decision: “The cap is agreed”" in copied


def test_standing_constraints_are_lifted_or_made_rules(visit, agent, approver):
    approver.approve(agent.hand_off(constraints=["At most 12 pages", "Swedish law governs"]))
    page = visit(approver, "/p/support/tasks/SUP-1")
    press(page.locator("#constraints li").first, "Lift")
    press(page, "Lift the constraint")
    expect(page.locator("#constraints li")).to_have_count(1)
    press(page, "Make it a rule")
    press(page, "Make the rule")
    expect(page.locator("#decided")).to_contain_text("Swedish law governs")

    assert (texts(agent.briefing()["rules"]), agent.briefing()["constraints"]) == (["Swedish law governs"], [])


def test_a_note_is_shown_as_it_was_read_before_it_is_saved(visit, agent, reviewer):
    ok(agent.post("/tasks", {"ref": "SUP-1"}))
    page = visit(reviewer, "/p/support/tasks/SUP-1")
    press(page, "Add a note")
    note = "## Where we are\r\nHalf way.\r\n\r\n## Not completed\r\n- Clause 2\r\n\r\n## Weather\r\nRain\r\n"
    upload = {"name": "HANDOFF.md", "mimeType": "text/markdown", "buffer": note.encode("utf-16")}
    page.get_by_label("Or upload a file").set_input_files(upload)
    press(page, "Preview")
    expect(page.locator(".preview .facts li")).to_have_text(["PlannedClause 2"])
    expect(page.locator(".preview .values")).to_have_text("WeatherRain")

    editor = page.get_by_label("Paste or type it")
    editor.fill(editor.input_value().replace("Half way", "Nearly done"))
    press(page, "Save")
    expect(page.locator(".preview .ask")).to_have_text("Nearly done.")
    assert agent.items("/handoffs") == []
    press(page, "Save")
    expect(page.locator(".lead")).to_contain_text("reviewer")
    assert agent.briefing()["left_off"]["text"] == "Nearly done."


def test_scenario_18_long_arguments_can_all_be_read_and_a_hidden_character_is_shown(visit, agent, reviewer):
    lines = [f"step {number:05} of the long script" for number in range(1400)]
    agent.act(arguments={"script": "\n".join(lines), "file": "report\u202efdp.exe"})
    page = visit(reviewer)

    script = page.locator(".values dd").first
    expect(script.get_by_text(lines[-1])).to_be_hidden()
    script.get_by_text("The rest: 1,380 lines").click()
    assert "".join(script.locator("pre").all_inner_texts()).splitlines() == lines
    assert len(script.inner_text()) > 40_000
    assert script.bounding_box()["height"] > 1400 * 14
    expect(page.locator(".values .prose").last).to_have_text("reportU+202Efdp.exe")
    page.locator(".values mark").scroll_into_view_if_needed()
    expect(page.locator(".values mark")).to_be_in_viewport()
