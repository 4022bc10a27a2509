"""With a real server: what is open when access ends."""

import pytest
from playwright.sync_api import expect

from handoffs.projects.keys import find_key
from tests.app.administration.steps import KEYS, PASSWORD, PEOPLE, SETTINGS, done, manage, remove
from tests.support.browsers import press
from tests.support.clients import agent_of
from tests.support.mcp_apps import model_with
from tests.support.waiters import Waiter


def test_open_waits_end_with_access(server, project, agent, admin, operator, reviewer, approver):
    path, spare = f"/handoffs/{agent.hand_off()['id']}", agent_of(project, server.url)
    for who, act, code in [
        (spare, lambda: admin.browser.post(f"{KEYS}/{find_key(spare.key).pk}/revoke"), "bad_key"),
        (reviewer, lambda: remove(admin, reviewer), "bad_key"),
        (approver, lambda: manage(operator, approver, "deactivate"), "bad_key"),
        (agent, lambda: admin.browser.post(f"{SETTINGS}/archive"), "project_archived"),
    ]:
        with Waiter(who, path) as waiter:
            assert waiter.is_waiting()
            done(act())
            assert waiter.answer()["code"] == code


@pytest.mark.once
def test_a_model_can_read_an_archive_but_not_write(server, agent, admin):
    done(admin.browser.post(f"{SETTINGS}/archive"))
    with model_with(agent.key, server.url) as model:
        assert model("get_briefing").startswith("# Briefing")
        model.fails("project_archived", "remember", namespace="a", key="b", value=1)


def test_a_newcomer_joins_and_open_pages_end_with_access(visit, agent, admin, operator, approver):
    agent.hand_off()
    managing = visit(admin, PEOPLE)
    press(managing, "Make a link")
    inbox = visit(None, managing.locator("#new-link pre").inner_text())
    inbox.get_by_label("Choose a username").fill("newcomer")
    inbox.get_by_label("Choose a password").fill(PASSWORD)
    press(inbox, "Create an account and join")
    expect(inbox.locator("#card")).to_contain_text("Draft clauses")
    connect, other_inbox = inbox.context.new_page(), visit(approver)
    connect.goto("/p/support/connect")

    managing.reload()
    press(managing, "Remove newcomer")
    press(managing, "Remove from the project")
    done(manage(operator, approver, "deactivate"))
    expect(inbox.locator("#card")).to_contain_text("You are not in a project")
    expect(connect.locator("main")).to_contain_text("not a member")
    expect(other_inbox.get_by_text("Your sign-in has ended")).to_be_visible()
