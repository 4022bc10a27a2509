"""The whole app on its own threads: Slack's SDK, its socket and the stand-in."""

import copy
import re
import time
from datetime import timedelta

import pytest

from decisions.audit.verify import verify
from decisions.models import Verdict
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.db.transaction import project_transaction
from handoffs.models import Member
from handrail.slack import service, setup
from handrail.slack.models import App
from handrail.slack.service import Service
from tests.app.slack.conftest import linked
from tests.support.clients import ok
from tests.support.programs import eventually
from tests.support.slack import APP_TOKEN, BOT_TOKEN

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def running(slack, monkeypatch):
    monkeypatch.setattr(service, "TICK", 0.02)
    slack.now = time.time
    started = Service.start()
    eventually(lambda: App.objects.get().is_connected)
    yield started
    started.stop(patience=30)


def posted(slack, number=0):
    return eventually(lambda: slack.in_channel("#approvals")[number:])[0]


def told(slack, user, act):
    """Do something, and return what that user alone is then told."""
    before = len(slack.ephemerals)
    act()
    [message] = eventually(lambda: slack.ephemerals[before:])
    assert message.user == user
    return message


def test_an_unlinked_user_links_and_approves_and_the_record_says_through_slack(slack, running, project, agent, admin):
    action, message = agent.act(), posted(slack)
    invitation = told(slack, "U1", lambda: slack.click("U1", message, "approve"))
    assert "Nothing was decided" in invitation.text
    assert not Verdict.objects.exists()

    page = admin.browser.post("/accounts" + invitation.buttons["link"]["url"].partition("/accounts")[2])
    code, form = re.search(r"<pre>(\d+)", page.text)[1], slack.open_form("U1", invitation, "enter_code")
    assert "linked to admin" in told(slack, "U1", lambda: slack.submit("U1", form, code=code)).text

    slack.click("U1", message, "approve")
    eventually(lambda: "admin approved it" in message.text)
    assert agent.reread(action)["status"] == "approved"
    assert agent.reread(action["review"])["verdicts"][0]["by"]["through"] == "slack"
    for path in ("/p/support/settings/audit", "/p/support/tasks/SUP-1", f"/reviews/{action['review']['id']}"):
        assert "through Slack" in admin.browser.read(path)
    verify(project.pk)


def test_rejecting_and_answering_through_forms(slack, running, agent, reviewer):
    user, action = linked(reviewer), agent.act()
    asked = {"question": "Which carrier?", "options": ["Rail", "Road, " + "very " * 30 + "slowly"]}
    question = ok(agent.post("/tasks/SUP-1/questions", asked))
    form = slack.open_form(user, posted(slack), "reject")
    assert slack.reply_to(slack.submit(user, form, reason=" "))["response_action"] == "errors"
    slack.submit(user, form, reason="Offer a voucher")
    eventually(lambda: "Reason: Offer a voucher" in posted(slack).text)
    assert agent.reread(action)["outcome"]["reason"] == "Offer a voucher"

    form = slack.open_form(user, posted(slack, 1), "answer")
    assert "not both" in slack.reply_to(slack.submit(user, form, option=0, answer="Air"))["errors"]["answer"]
    slack.submit(user, form, option=1)
    eventually(lambda: "reviewer answered it" in posted(slack, 1).text)
    assert Verdict.objects.get(review=question["id"]).answer == asked["options"][1]


def test_two_of_two_with_a_repeated_envelope_and_a_removed_member(slack, running, agent, admin, reviewer, approver):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    first, second, removed = linked(reviewer), linked(admin), linked(approver)
    Member.objects.filter(person=approver.person).delete()
    action, message = agent.act(), posted(slack)
    slack.deliver(slack.click(first, message, "approve"))
    eventually(lambda: "1 of 2, from reviewer" in message.text)
    assert "you have none" in told(slack, removed, lambda: slack.click(removed, message, "approve")).text
    assert "already" in told(slack, first, lambda: slack.click(first, message, "approve")).text
    assert agent.reread(action)["status"] == "pending"

    slack.deliver(slack.click(second, message, "approve"))
    eventually(lambda: "reviewer and admin approved it" in message.text)
    running.stop(patience=30)
    assert (Verdict.objects.count(), len(slack.ephemerals)) == (2, 2)


def test_a_stale_button_or_form_decides_nothing_and_loses_no_words(slack, running, agent, admin, reviewer):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    user, action = linked(reviewer), agent.act()
    stale = copy.deepcopy(posted(slack))
    form = slack.open_form(user, stale, "reject")
    admin.approve(action, edit={"arguments": {"amount": 900}})
    assert "has changed since you saw it" in told(slack, user, lambda: slack.click(user, stale, "approve")).text
    assert "You wrote: Too much" in told(slack, user, lambda: slack.submit(user, form, reason="Too much")).text
    assert Verdict.objects.count() == 1


def test_clicks_are_acknowledged_and_forms_open_while_verdicts_wait_for_the_lock(
    slack, running, project, agent, reviewer
):
    user, action, message = linked(reviewer), agent.act(), posted(slack)
    with project_transaction(project.pk):
        for _ in range(4):
            slack.click(user, message, "approve")
        slack.open_form(user, message, "reject")
        assert "link" in slack.command(user).buttons
    eventually(lambda: len(slack.ephemerals) == 3)
    assert agent.reread(action)["status"] == "approved"


def test_the_socket_is_opened_again_after_a_drop_and_a_refresh(slack, running, agent, reviewer, operator):
    user, action, message = linked(reviewer), agent.act(), posted(slack)
    for end in (lambda old: old.drop(), lambda old: old.send({"type": "disconnect", "reason": "refresh_requested"})):
        old = slack.sockets[-1]
        end(old)
        eventually(lambda old=old: slack.sockets[-1:] not in ([], [old]))
    slack.click(user, message, "approve")
    eventually(lambda: agent.reread(action)["status"] == "approved")

    eventually(lambda: ">Connected<" in operator.browser.read("/slack"))
    slack.is_down = True
    slack.sockets[-1].drop()
    eventually(lambda: ">Not connected<" in operator.browser.read("/slack"))


@pytest.mark.long
def test_reconnecting_waits_out_a_429(slack, running):
    old = slack.sockets[-1]
    slack.refuse_next("apps.connections.open", retry_after=2)
    old.drop()
    eventually(lambda: slack.sockets[-1:] not in ([], [old]))
    assert slack.calls.count("apps.connections.open") == 4  # to check the token, to connect, refused, and again


def test_one_process_runs_the_app_until_its_lease_or_its_tokens_end(slack, running):
    assert Service.start() is None
    with clock.at(clock.now() + service.LEASE + timedelta(seconds=10)):
        successor = Service.start()
    try:
        eventually(lambda: not running.is_running)
        assert successor.is_running
        setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
        eventually(lambda: not successor.is_running)
    finally:
        successor.stop(patience=30)
