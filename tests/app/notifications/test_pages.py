import re

import pytest
from standardwebhooks import Webhook

from handrail.notifications import work
from handrail.notifications.models import Delivery, Destination, Preference

ALL = "/p/support/settings/notifications"


def secret_in(response):
    return re.search(r"whsec_[\w+/=]+", response.text)[0]


def test_an_admin_runs_a_webhook_from_start_to_finish(project, agent, admin, receiver):
    browser, before = admin.browser, project.events.count()
    url = f"http://user:hush@{receiver.host}/hook?token=hush"
    secret = secret_in(browser.post(ALL, kind="webhook", url=url, name="Billing", event_types="task.closed"))
    here = f"{ALL}/{Destination.objects.get().pk}"

    browser.post(here, do="test")
    work.run_due()
    (test,) = receiver.requests
    assert Webhook(secret).verify(test.body, test.headers)["type"] == "test"
    assert (test.path, test.headers["authorization"]) == ("/hook?token=hush", "Basic dXNlcjpodXNo")

    browser.post(here, do="save", name="Billing", event_types="review.opened, task.closed")
    receiver.status = 410
    agent.hand_off()
    work.run_due()
    assert all("It answered 410." in browser.read(path) for path in (ALL, here))

    receiver.status, replaced = 200, secret_in(browser.post(here, do="replace_secret"))
    for which in ("failed", Delivery.objects.latest("id").pk):
        browser.post(here, do="redeliver", delivery=which)
        work.run_due()
    assert [Webhook(replaced).verify(each.body, each.headers)["type"] for each in receiver.requests[2:]] == [
        "review.opened"
    ] * 2

    shown = browser.read(ALL) + browser.read(here) + str(list(project.events.values()))
    assert [each for each in ("hush", secret, replaced) if each in shown] == []
    for action in ("pause", "resume", "remove"):
        assert browser.post(here, do=action).status_code == 302
    assert not Destination.objects.exists()
    events = project.events.filter(seq__gt=before, type__startswith="webhook.").order_by("seq")
    assert " ".join(event.type.removeprefix("webhook.") for event in events) == (
        "added changed secret_replaced redelivered redelivered paused resumed removed"
    )


@pytest.mark.once
def test_bad_input_is_explained_and_kept(admin, subtests):
    for fields, words in [
        ({"url": "example.com/hook"}, "must look like"),
        ({"url": "ftp://localhost/"}, "must look like"),
        ({"url": "http://localhost:99999/"}, "must look like"),
        ({"url": "http://[::1/"}, "must look like"),
        ({"url": "http://localhost/a b"}, "without spaces"),
        ({"url": "http://127.0.0.1/"}, "HANDRAIL_ALLOWED_DESTINATIONS"),
        ({"event_types": "opened"}, "is not a type of event"),
        ({"event_types": "reveiw.opened"}, "is not a type of event"),
        ({"name": "slack://token"}, "cannot hold an address"),
        ({"kind": "channel", "url": "syslog://"}, "It knows Slack"),
    ]:
        with subtests.test(str(fields)):
            form = {"kind": "webhook", "url": "http://localhost/", "name": "Billing"} | fields
            response = admin.browser.post(ALL, **form)
            assert (response.status_code, words in response.text) == (422, True)
            assert all(f'value="{value}"' in response.text for value in form.values())
    assert admin.browser.post("/accounts/notifications/", scope="all", pace="7").status_code == 422
    assert not Destination.objects.exists()
    assert not Preference.objects.exists()


@pytest.mark.once
def test_only_the_projects_own_admins_reach_a_webhook(hook, approver, outsider):
    assert approver.browser.get(ALL).status_code == 403
    assert approver.browser.post(f"{ALL}/{hook.pk}", do="remove").status_code == 403
    assert outsider.browser.post(f"/p/other/settings/notifications/{hook.pk}", do="remove").status_code == 404
    assert Destination.objects.exists()


def test_the_log_keeps_asking_only_while_something_may_come(agent, admin, hook):
    log = f"{ALL}/{hook.pk}/deliveries"
    work.run_due()
    agent.hand_off()
    assert "hx-get" in admin.browser.read(log)
    work.run_due()
    assert "hx-get" not in admin.browser.read(log)
