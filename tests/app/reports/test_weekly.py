from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Person, Role
from handoffs.projects.management import give_role
from handrail.notifications import work
from handrail.notifications.models import Pace, Scope
from handrail.notifications.preferences import choose
from handrail.reports import weekly, weekly_text
from tests.app.notifications.conftest import mailbox  # noqa: F401
from tests.app.notifications.running import run_all
from tests.app.reports.reading import refund
from tests.support.mail import links_in, text_of

SWITCH = "/p/support/report/weekly"
MONDAY = datetime(2090, 3, 13, 6, tzinfo=UTC)


@pytest.fixture(autouse=True)
def inbox(mailbox, policy, approver):  # noqa: F811
    """The approver wants no mail about reviews, and turns the weekly mail on in the week before `MONDAY`."""
    Person.objects.filter(pk=approver.person.pk).update(email="approver@example.com")
    choose(approver.person, scope=Scope.NONE, pace=Pace.SOON, muted=set())
    with clock.at(MONDAY - timedelta(days=5)):
        assert approver.browser.post(SWITCH, on="").status_code == 302
        yield mailbox


def at(**offset):
    return clock.at(MONDAY + timedelta(**offset))


def sent_by(inbox, **offset):
    with at(**offset):
        weekly.queue_due()
        work.run_due()
    return len(inbox.messages)


def test_each_monday_brings_one_mail_with_the_weeks_figures_and_no_content(inbox, agent, reviewer, approver):
    refund(agent, "order-of-a-customer", 20)
    action = refund(agent, "T-2", 500)
    with at(days=-5, seconds=90):
        reviewer.reject(action, "A private remark")
    with at(hours=-1):
        refund(agent, "next-week", 20)

    assert [sent_by(inbox, seconds=-1), sent_by(inbox), sent_by(inbox, seconds=1), sent_by(inbox, days=6)] == [
        0,
        1,
        1,
        1,
    ]
    assert sent_by(inbox, days=7) == 2

    first, second = inbox.to("approver@example.com")
    text = text_of(first)
    assert first["Subject"] == "The week in Support, 2090-03-06 to 2090-03-12: 2 actions"
    assert second["Subject"].endswith("2090-03-19: 1 action")
    for words in ("Allowed by a rule: 1\nRejected by people: 1", "reviewer: 1 verdict, median 1 min", "Refunds: 1 v"):
        assert words in text
    assert not any(words in text for words in ("customer", "private", "payer"))
    report, switch = map(urlsplit, links_in(first))
    assert "2 actions" in approver.browser.read(f"{report.path}?{report.query}")
    assert (switch.path, first["List-Unsubscribe"]) == (SWITCH, f"<{switch.geturl()}>")


def test_a_process_that_loses_the_race_queues_nothing(inbox, monkeypatch):
    wording = weekly_text.wording

    def overtaken(week):
        monkeypatch.undo()
        weekly.queue_due()
        work.run_due()
        return wording(week)

    monkeypatch.setattr(weekly_text, "wording", overtaken)

    assert sent_by(inbox) == 1


def test_a_process_that_dies_while_queueing_loses_nothing(inbox, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(weekly, "_queue", lambda *_: 1 / 0)
        sent_by(inbox)

    assert sent_by(inbox, minutes=1) == 1


def test_after_weeks_without_a_mail_server_only_the_latest_is_sent(inbox, settings):
    settings.MAIL_IS_CONFIGURED = False
    assert sent_by(inbox) == 0
    settings.MAIL_IS_CONFIGURED = True

    assert sent_by(inbox, weeks=3, days=2) == 1
    assert "2090-03-27 to 2090-04-02" in inbox.messages[0]["Subject"]


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize("change", ["turned off", "demoted", "deactivated"])
def test_it_stops(inbox, project, approver, change, is_queued):
    if is_queued:
        with at():
            weekly.queue_due()
    if change == "turned off":
        assert SWITCH in approver.browser.read("/accounts/notifications/")
        assert "It is off" in approver.browser.post(SWITCH, follow=True, off="").text
    elif change == "demoted":
        give_role(project, approver.person, Role.REVIEWER, by=COMMAND_LINE)
    else:
        Person.objects.filter(pk=approver.person.pk).update(is_active=False)

    assert (sent_by(inbox), sent_by(inbox, weeks=1)) == (0, 0)
    assert not project.weekly_mails.exists()


def test_turning_it_off_and_on_does_not_send_a_week_again(inbox, approver):
    assert sent_by(inbox) == 1
    with at(hours=1):
        for button in ("off", "on", "on"):
            approver.browser.post(SWITCH, **{button: ""})

    assert (sent_by(inbox, hours=2), sent_by(inbox, weeks=1)) == (1, 2)


def test_it_does_not_use_up_the_days_one_mail_about_reviews(inbox, agent, approver):
    choose(approver.person, scope=Scope.ALL, pace=Pace.DAILY, muted=set())
    assert sent_by(inbox) == 1
    with at(hours=1):
        refund(agent, "T-1", 5000)
        run_all()

    assert "To review in Support" in inbox.messages[-1]["Subject"]


def test_it_takes_the_role_an_address_and_a_mail_server(project, reviewer, admin, settings):
    assert reviewer.browser.post(SWITCH, on="").status_code == 403
    assert "no e-mail address" in admin.browser.post(SWITCH, on="").text
    settings.MAIL_IS_CONFIGURED = False
    assert admin.browser.post(SWITCH, on="").status_code == 409
    assert [wish.person.username for wish in project.weekly_mails.all()] == ["approver"]
