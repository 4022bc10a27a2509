"""Setting Slack up, and linking an account."""

import json
import re
from html import unescape

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.errors import Refused
from handoffs.models import Event
from handrail.slack import linking, setup
from handrail.slack.linking import SlackUser
from handrail.slack.models import App, Link, ProjectSetting
from handrail.slack.service import Service
from tests.app.slack.conftest import linked, text_of
from tests.support.clients import Browser, later, refused
from tests.support.slack import APP_TOKEN, BOT_TOKEN, TEAM

PROJECT, ACCOUNT = "/p/support/settings/notifications/slack", "/accounts/notifications/slack/"
USER = SlackUser(TEAM, "U0USER", "slack.name")


def address(user=USER):
    return ACCOUNT + linking.address_for(user).partition(ACCOUNT)[2]


def confirm(who, path):
    return re.search(r"<pre>(\d{6})</pre>", who.browser.post(path).text)[1]


def refusal_of(user, code):
    with pytest.raises(Refused) as caught:
        linking.enter_code(user, code)
    return caught.value.code


def test_the_page_gives_a_manifest_and_saves_only_tokens_that_slack_accepts(stand_in, project, operator):
    manifest = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", operator.browser.read("/slack"), re.DOTALL)[1]))
    assert manifest["settings"]["socket_mode_enabled"]
    for bot, app, words in [
        (APP_TOKEN, BOT_TOKEN, "must begin with xoxb-"),
        ("xoxb-wrong", APP_TOKEN, "the bot token failed its check. Slack does not accept"),
        (BOT_TOKEN, "xapp-wrong", "the app-level token failed its check"),
    ]:
        response = operator.browser.post("/slack", do="connect", bot_token=bot, app_token=app)
        assert (response.status_code, words in response.text, App.objects.count()) == (422, True, 0)
        assert "-wrong" not in response.text

    page = operator.browser.post("/slack", True, do="connect", bot_token=f" {BOT_TOKEN}\n", app_token=APP_TOKEN).text
    assert "Example Inc" in page
    assert "Not connected" in page
    assert "stand-in" not in page + json.dumps(list(Event.objects.values_list("data")))
    assert "operator connected Handrail to the Slack workspace Example Inc" in operator.browser.read(
        "/p/support/settings/audit"
    )


def test_without_its_address_slack_is_never_contacted(operator):
    response = operator.browser.post("/slack", do="connect", bot_token=BOT_TOKEN, app_token=APP_TOKEN)
    assert (response.status_code, "Set HANDRAIL_SLACK_API_URL" in response.text) == (409, True)


def test_a_project_sends_nothing_until_its_admin_chooses_a_channel_that_works(stand_in, posting, project, agent, admin):
    setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
    agent.act()
    posting.run()
    for channel, words in [("nowhere", "Slack has no such channel"), ("two words", "must be a Slack channel")]:
        assert words in admin.browser.post(PROJECT, use="show", channel=channel).text
    assert (stand_in.messages, ProjectSetting.of(project).use) == ([], "off")

    assert admin.browser.post(PROJECT, use="show", channel="#approvals").status_code == 302
    assert "will post the cards of Support here" in stand_in.messages[0].text
    assert "with the channel #approvals and deciding off" in admin.browser.read("/p/support/settings/audit")
    stand_in.is_down = True
    assert admin.browser.post(PROJECT, use="off", channel="#approvals").status_code == 302


@pytest.mark.parametrize(
    "rule",
    [
        {"then": "review", "decide_on": "phone"},
        {"then": "allow", "decide_on": "site"},
        {"then": "review", "slack_channel": "@here"},
    ],
)
def test_a_policy_refuses_terms_that_mean_nothing(admin, rule):
    assert list(rule)[1] in json.dumps(refused(admin.put("/policy", {"rules": [rule]}), 422, "invalid_policy"))


def test_linking_takes_a_confirmation_and_then_the_code_and_can_be_undone(slack, reviewer, admin):
    path = address()
    assert "/accounts/login/" in Browser().get(path).headers["Location"]
    assert "slack.name (U0USER) of Example Inc to your account, reviewer?" in text_of(reviewer.browser.read(path))
    code = confirm(reviewer, path)
    assert not Link.objects.exists()
    assert admin.browser.post(path).status_code == 409
    assert linking.enter_code(USER, f" {code} ") == reviewer.person
    assert refusal_of(USER, code) == "no_link_request"
    assert "You are linked to slack.name" in text_of(reviewer.browser.read(ACCOUNT))

    reviewer.browser.post(ACCOUNT, do="unlink")
    assert not Link.objects.exists()
    log = admin.browser.read("/p/support/settings/audit")
    assert "reviewer linked their account to the Slack user slack.name" in log
    assert "reviewer unlinked their account" in log


def test_a_forwarded_address_links_nobody(slack, admin):
    code = confirm(admin, address())  # The admin was sent it, and confirmed without reading.
    assert refusal_of(SlackUser(TEAM, "U0ADMIN", "admin"), code) == "no_link_request"
    assert [refusal_of(USER, "guess") for _ in range(linking.TRIES)] == ["wrong_code"] * linking.TRIES
    assert refusal_of(USER, code) == "no_link_request"
    assert not Link.objects.exists()


def test_an_address_must_be_fresh_whole_and_of_this_workspace(slack, reviewer):
    old, code = address(), confirm(reviewer, address())
    assert reviewer.browser.post(address(SlackUser("T0OTHER", "U0USER", "x"))).status_code == 409
    assert reviewer.browser.post(old[:-3]).status_code == 422
    with later(minutes=11):
        assert reviewer.browser.post(old).status_code == 409
        assert refusal_of(USER, code) == "no_link_request"


def test_linking_asks_for_the_password_again(slack, reviewer):
    reviewer.person.set_password("a long password")
    reviewer.person.save()
    assert "/accounts/password/again/" in Browser(reviewer.person).post(address()).headers["Location"]


def test_links_survive_new_tokens_but_not_another_workspace(slack, reviewer):
    linked(reviewer)
    setup.disconnect(by=COMMAND_LINE)
    setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
    assert Link.objects.exists()
    slack.team = "T0OTHER"
    setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
    assert not Link.objects.exists()


def test_a_restored_copy_waits_for_an_admin_and_then_redraws_what_is_open(slack, posting, agent, operator):
    agent.act()
    posting.run()
    App.objects.update(is_restored=True)
    assert Service.start() is None
    assert "restored from a backup" in operator.browser.read("/slack")
    operator.browser.post("/slack", do="reconnect")
    posting.run()
    assert (App.in_use() is not None, slack.calls.count("chat.update")) == (True, 1)
