import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import remove_member
from tests.support.browsers import press
from tests.support.clients import agent_of, member, ok, session_of


def test_an_update_leaves_the_card_the_focus_and_what_was_typed(visit, agent, reviewer, approver):
    reading = agent.hand_off(action="Being read")
    page = visit(reviewer)
    press(page, "Reject")
    page.keyboard.type("Half a rea")
    reason = page.get_by_label("Why do you reject it?")
    place = page.locator(".ask").bounding_box()

    agent.hand_off(action="Newer", task_ref="SUP-2")
    expect(page).to_have_title("(2) Inbox · Handrail")
    expect(page.locator("#items li")).to_have_count(2)
    approver.approve(reading)
    expect(page.locator("#card-news")).to_contain_text("This no longer needs a verdict. approver approved it.")

    page.keyboard.type("son")
    expect(reason).to_have_value("Half a reason")
    expect(page.locator("#items strong")).to_have_text(["Newer"])
    assert page.locator(".ask").bounding_box() == place


def test_the_row_under_the_pointer_stays_there_until_the_pointer_leaves(visit, agent, admin):
    ok(admin.put("/policy", {"rules": [{"when": {"kind": "action"}, "then": "review", "expires_after": "5m"}]}))
    above, *_ = (agent.hand_off(action=name, task_ref=name) for name in ("Above", "Pointed at", "Below"))
    page = visit(admin)
    row = page.locator("#items a", has_text="Pointed at")
    row.hover()
    place = row.bounding_box()

    admin.approve(above)
    agent.hand_off(kind="action", to=None, tool="x", action="Urgent")
    expect(page.locator("#items strong")).to_have_text(["Above", "Pointed at", "Urgent", "Below"])
    assert row.bounding_box() == place

    page.locator(".ask").hover()
    expect(page.locator("#items strong")).to_have_text(["Urgent", "Pointed at", "Below"])


def test_a_task_page_follows_its_timeline_and_keeps_a_reason_for_a_proposal_that_went(visit, agent, approver, admin):
    agent.hand_off()
    going = agent.propose("Going", task_ref="SUP-1")
    page = visit(approver, "/p/support/tasks/SUP-1")
    press(page.locator("#proposed"), "Reject")
    page.keyboard.type("Too dear")

    admin.approve(going)
    agent.propose("Coming", task_ref="SUP-1")
    agent.delegate("researcher", "lawyer", "Look at clause 9")

    expect(page.locator(".timeline")).to_contain_text("Look at clause 9")
    expect(page.locator("#proposed li", has_text="Coming").locator("textarea")).to_have_value("")
    kept = page.locator("#proposed .gone", has_text="Going").locator("textarea")
    expect(kept).to_have_value("Too dear")
    expect(kept).to_be_focused()


@pytest.mark.parametrize("script", ["", "delete Navigator.prototype.locks"], ids=["with locks", "over plain HTTP"])
def test_ten_tabs_all_hear_of_every_project_and_none_blocks_another(visit, agent, reviewer, outsider, script):
    other = outsider.person.memberships.get().project
    member(other, "reviewer")
    context = visit(reviewer, "/history").context
    context.pages[0].close()
    context.add_init_script(script)
    tabs = [context.new_page() for _ in range(10)]
    for tab in tabs:
        tab.goto("/history", timeout=20_000)  # a blocked one would wait for a held request's 25 s

    for count, sender in enumerate((agent, agent_of(other, agent.url)), start=1):
        sender.hand_off()
        for tab in tabs:
            expect(tab).to_have_title(f"({count}) History · Handrail")
        tabs.pop().close()  # the one that was asking


def test_a_lost_connection_and_an_ended_sign_in_are_said_and_lose_nothing(visit, agent, reviewer, server):
    handoff = agent.hand_off()
    page = visit(reviewer, expected=("ERR_INTERNET_DISCONNECTED", "htmx:"))
    press(page, "Reject")
    page.keyboard.type("Not this week")

    page.context.set_offline(True)
    expect(page.get_by_text("Handrail cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Handrail cannot be reached")).to_be_hidden()

    Session.objects.all().delete()
    press(page, "Reject with this reason")
    expect(page.get_by_text("Your sign-in has ended")).to_be_visible()
    # Signing in again brings a new session and a new CSRF token.
    cookies = {settings.SESSION_COOKIE_NAME: session_of(reviewer.person), settings.CSRF_COOKIE_NAME: "n" * 32}
    page.context.add_cookies([{"name": name, "value": value, "url": server.url} for name, value in cookies.items()])
    expect(page.get_by_text("Your sign-in has ended")).to_be_hidden()

    press(page, "Reject with this reason")
    assert agent.reread(handoff, wait=20)["outcome"]["reason"] == "Not this week"


def test_someone_who_is_removed_stops_seeing_the_project(visit, project, agent, reviewer):
    agent.hand_off(action="Confidential")
    pages = [visit(reviewer, path) for path in ("/", "/p/support/briefing/SUP-1")]

    remove_member(project, reviewer.person, by=COMMAND_LINE)

    expect(pages[0].get_by_text("You are not in a project yet")).to_be_visible()
    expect(pages[1].get_by_text("Nothing here")).to_be_visible()


def test_times_move_on_and_give_the_exact_local_time(visit, agent, reviewer):
    agent.hand_off()
    page = visit(reviewer, timezone_id="Asia/Tokyo", locale="en-GB")
    page.clock.install()
    page.reload()
    time = page.locator("#card header time")
    page.clock.fast_forward("05:10")
    expect(time).to_have_text("5 min ago")
    time.click()
    expect(time).to_contain_text("GMT+9")
