"""The two walk-throughs, followed from the first step to the last against a real server and browser."""

import pytest
from playwright.sync_api import expect

from tests.ecosystem.manual.reader import reading
from tests.support.browsers import ready
from tests.support.programs import eventually


def open_the_card(reader, text):
    reader.choose("Inbox")
    reader.page.locator("#items a", has_text=text).click()
    expect(reader.page.locator("#card .ask")).to_contain_text(text)
    ready(reader.page)


def reject(reader, reason):
    reader.press("Reject")
    reader.page.get_by_label("Why do you reject it?").fill(reader.told(reason, "`"))
    reader.press("Reject with this reason")


def test_a_support_team_ends_with_fewer_cards(tmp_path):
    folder = "handrail-support"
    with reading("support-team", tmp_path) as reader, reader.serve(folder) as server:
        page = reader.page
        reader.create_the_admin(server)

        reader.press("Create a project")
        reader.fill("Name", "Support")
        page.get_by_label(reader.told("Customer support")).check()
        reader.press("Allow small amounts without asking (optional)")
        reader.fill("Up to this much a day", "100")
        reader.fill("In the currency", "USD")
        reader.press("Create the project")
        reader.press("Make a key")
        reader.run(YOUR_KEY=page.locator("#new-key pre").inner_text())

        reader.choose("Contracts")
        reader.press("New contract")
        page.get_by_label("The contract").fill(reader.take("yaml"))
        reader.press("Save")
        reader.sees("Version 1, in force")
        reader.save(folder, "triage.py")
        reader.run()
        reader.run()

        reader.save(folder, "refund.py")
        reader.run()
        reader.run()

        reader.start()
        open_the_card(reader, reader.told("Refund 640 USD · order A-1002", '"'))
        reader.sees("I paid 460 dollars")
        reader.press("Edit and approve")
        arguments = page.get_by_role("textbox", name=reader.told("Arguments"))
        arguments.fill(arguments.input_value().replace("640", "460"))
        reader.press("Approve as edited")
        reader.finish()

        reader.start()
        open_the_card(reader, "Refund 80 USD")
        reader.sees("120", "SUP-1")
        reject(reader, "This order was already refunded in full.")
        reader.finish()

        reader.save(folder, "vouchers.py")
        reader.start()
        page.locator("#items a", has_text="20 ").click()
        page.get_by_label(reader.told("Choose all 20 without a warning")).check()
        reader.press("Approve 20")
        reader.finish()

        reader.choose("Policy")
        reader.choose("Suggested rules")
        reader.sees("under 15 USD")
        reader.press("Accept this rule")
        reader.run()
        reader.choose("Inbox")
        reader.sees("Nothing waits for you")

        reader.choose("Tasks")
        page.goto(f"{server.url}/p/support/tasks/SUP-1")
        reader.sees("Incomplete", "Allowed by policy", "Refund 40 USD")
        reader.choose("Settings")
        reader.choose("People")
        reader.press("Make a link")
        reader.sees("Copy this link now")

        # test_manual.py runs the agent that has no client.
        assert [language for language, _ in reader.blocks] == ["python"]


# `make test` shows the same hooks, pushes and comments in tests/ecosystem/coding_agents and tests/ecosystem/clients.
@pytest.mark.long
def test_a_coding_agent_is_held_reviewed_and_briefed(tmp_path):
    with reading("coding-team", tmp_path) as reader, reader.serve("handrail-coding") as server:
        page = reader.page
        reader.create_the_admin(server)
        reader.sees("Nothing waits for you")
        for _ in ("the key", "the repository", "the hooks", "the function", "a harmless command", "its result"):
            reader.run()

        reader.start()
        open_the_card(reader, "terraform destroy -auto-approve")
        reader.sees("shop", "main")
        reject(reader, "Staging is shared. Never destroy it.")
        reader.finish()

        reader.run()
        page.goto(reader.run().split()[-1])
        reader.sees("Show the free shipping on the checkout page", "Do not change prices in the database by hand")

        reader.start()
        open_the_card(reader, "Push")
        reader.sees("Ship large orders for free", "prices.py")
        page.locator("[data-at]", has_text="if total > 50:").locator(".gutter").last.click()
        page.keyboard.insert_text(reader.told("Use >= here: an order of exactly 50 ships for free.", "`"))
        reader.press("Reject")
        reader.press("Reject with your comments")
        reader.finish(status=1)

        reader.start()
        open_the_card(reader, "Push")
        reader.sees(reader.told("Line changed"))
        reader.press("Approve")
        reader.finish()

        # The hook reports the push from a background process, and the briefing's last line depends on that.
        eventually(lambda: reader.choose("Inbox") or page.locator("#outcomes", has_text="Succeeded").count())
        reader.run()

        page.context.clear_cookies()
        page.goto(reader.run().split()[-1])
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("navigation", name="Main")).to_contain_text("Web shop")
        assert reader.blocks == []
