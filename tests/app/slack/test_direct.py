"""Direct messages follow a person's choices and quiet hours."""

from datetime import timedelta

import pytest

from decisions.lifecycle import deadlines
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Member
from handrail.notifications import work
from handrail.notifications.models import Delivery, Preference
from handrail.slack import setup
from handrail.slack.models import App, Message
from tests.app.slack.conftest import linked
from tests.support.clients import ok
from tests.support.floods import flood


@pytest.fixture
def user(slack, project, reviewer):
    setup.choose(project, use="decide", channel="", by=COMMAND_LINE)
    App.objects.update(has_socket=True, leased_until=clock.now() + timedelta(days=1))
    return linked(reviewer)


@pytest.fixture
def has_mail(settings, reviewer):
    settings.MAIL_IS_CONFIGURED = True
    reviewer.person.email = "reviewer@example.com"
    reviewer.person.save()


def notify(posting, seconds=0):
    with clock.at(max(posting.now, clock.now()) + timedelta(seconds=seconds)):
        deadlines.run_due()
        work.run_due()
    posting.run(seconds + 1)


def assigned(agent, admin, **fields):
    action = agent.act(**fields)
    ok(admin.post(f"/reviews/{action['review']['id']}/assign", {"person": "reviewer"}))
    return action


def quiet_for_an_hour(person, start):
    times = {"quiet_from": start.time(), "quiet_until": (start + timedelta(hours=1)).time()}
    Preference.objects.create(person=person, time_zone="UTC", **times)


def test_by_default_only_an_assigned_card_is_sent_and_it_is_kept_up_to_date(slack, posting, user, agent, admin):
    agent.act(tool="other")
    action = assigned(agent, admin)
    notify(posting)
    [message] = slack.messages
    assert (message.channel, list(message.buttons)) == (f"D{user}", ["approve", "reject", "open"])
    admin.approve(action)
    posting.run()
    assert "admin approved it" in message.text


def test_a_person_can_have_none_or_all_and_many_are_counted(slack, posting, user, agent, admin, reviewer):
    assert "/accounts/notifications/slack/" in reviewer.browser.read("/accounts/notifications/")
    reviewer.browser.post("/accounts/notifications/", scope_slack="none")
    assigned(agent, admin)
    notify(posting)
    assert slack.messages == []
    reviewer.browser.post("/accounts/notifications/", scope_slack="all")
    flood(agent, 8)
    notify(posting)
    for _ in range(5):
        posting.run(2)
    assert "3 more cards wait for you in Support" in slack.messages[0].text
    assert len(slack.messages) == 6


def test_quiet_hours_hold_a_message(slack, posting, user, agent, admin, reviewer):
    quiet_for_an_hour(reviewer.person, clock.now() - timedelta(minutes=5))
    assigned(agent, admin)
    notify(posting)
    assert slack.messages == []
    notify(posting, 3600)
    assert len(slack.messages) == 1


def test_quiet_hours_that_begin_while_slack_is_slow_hold_it_too(slack, posting, user, agent, admin, reviewer):
    quiet_for_an_hour(reviewer.person, clock.now() + timedelta(minutes=10))
    slack.refuse_next("chat.postMessage", retry_after=900)
    assigned(agent, admin)
    notify(posting)
    posting.run(901)
    assert slack.messages == []
    posting.run(3600)
    assert len(slack.messages) == 1


def test_an_escalation_of_a_card_that_was_sent_notifies_again(slack, posting, user, agent, admin):
    ok(admin.put("/policy", {"rules": [{"then": "review", "escalate_after": "10m", "escalate_to": "reviewer"}]}))
    assigned(agent, admin)
    notify(posting)
    notify(posting, 700)
    assert slack.messages[1].text.startswith("Escalated: a card waits for you in Support.")


@pytest.mark.usefixtures("has_mail")
def test_a_project_without_slack_uses_the_next_way(slack, posting, project, user, agent, admin):
    setup.choose(project, use="off", channel="", by=COMMAND_LINE)
    assigned(agent, admin)
    notify(posting)
    assert set(Delivery.objects.values_list("destination__kind", flat=True)) == {"mail"}


@pytest.mark.usefixtures("has_mail")
@pytest.mark.parametrize("error", ["channel_not_found", "ratelimited"])
def test_a_message_that_slack_refuses_goes_to_the_next_way(slack, posting, user, agent, admin, error):
    slack.refuse_next("chat.postMessage", error, retry_after=600)
    action = assigned(agent, admin)
    notify(posting)
    assert not Message.objects.exists()
    assert list(Delivery.objects.get(destination__kind="mail").reviews) == [action["review"]["id"]]


def test_someone_who_has_left_the_project_learns_nothing_more(slack, posting, user, agent, admin, reviewer):
    action = assigned(agent, admin)
    notify(posting)
    Member.objects.filter(person=reviewer.person).delete()
    admin.reject(action, "Confidential")
    posting.run()
    assert slack.messages[0].text.startswith("This card is no longer shown to you")
