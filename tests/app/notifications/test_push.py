"""What a device is sent. The `service` fixture decrypts each message and checks its VAPID token."""

import gzip
from datetime import timedelta
from email.utils import format_datetime

import pytest

from decisions.audit.erase import erase
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.encryption import stored_value
from handoffs.models import Member, Task
from handoffs.projects.management import change_settings
from handrail.notifications import work
from handrail.notifications.models import Destination, Device, PushKey
from tests.app.notifications.running import run_all
from tests.support.backups import taken
from tests.support.clients import Browser, agent_of, later, ok
from tests.support.floods import flood, small_floods
from tests.support.push import DEVICES, PAGE


@pytest.fixture
def phone(service, agent, reviewer):
    return service.turn_on(reviewer.browser)


def pushed(device, seconds=0):
    with later(seconds=seconds):
        work.run_due()
    return [push.json for push in device.take()]


def test_each_device_is_told_at_once_and_without_content(service, phone, agent, reviewer):
    laptop = service.turn_on(Browser(reviewer.person))
    handoff = agent.hand_off("lawyer", "clerk", "Draft clause 4")
    work.run_due()

    for [push] in (phone.take(), laptop.take()):
        assert push.json == {
            "title": "A review waits",
            "body": "Open Handrail to decide.",
            "path": f"/reviews/{handoff['review']['id']}",
            "tag": push.headers["topic"],
            "waiting": 1,
            "renotify": True,
            "is_test": False,
        }
        assert (push.headers["ttl"], push.headers["urgency"]) == ("86400", "high")
    assert pushed(phone, 3600) == []


@pytest.mark.once
def test_only_those_who_can_decide_are_told(service, phone, project, admin, approver, viewer, outsider):
    others = [service.turn_on(each.browser) for each in (viewer, outsider, approver, admin)]
    terms = (
        "role: approver, allow_self_approval: false, expires_after: 10m, escalate_after: 5m, escalate_to: [reviewer]"
    )
    ok(admin.put("/policy", f"rules: [{{when: {{kind: action}}, then: review, {terms}}}]"))
    agent_of(project, works_for=approver.person).act()
    work.run_due()
    assert others[-1].pushes[0].headers["ttl"] == "600"
    with later(minutes=6):
        run_all()
    assert [len(each.pushes) for each in (phone, *others)] == [0, 0, 0, 0, 2]


@pytest.mark.parametrize("change", ["settled", "removed", "erased"])
@pytest.mark.once
def test_it_is_checked_again_just_before_sending(phone, project, agent, reviewer, admin, change):
    change_settings(project, push_shows_content=True, by=COMMAND_LINE)
    phone.status = 500
    handoff = agent.hand_off()
    work.run_due()
    phone.status = 201
    if change == "settled":
        admin.approve(handoff)
    elif change == "removed":
        Member.objects.filter(person=reviewer.person).delete()
    else:
        erase(Task.objects.get(), confirm="SUP-1", by=admin.person.as_actor())
    assert (pushed(phone, 60), phone.attempts) == ([], 1)


@pytest.mark.once
def test_a_burst_is_one_notification_that_is_updated_without_a_sound(phone, agent):
    flood(agent, 3)
    [first] = pushed(phone)
    for second in (2, 4):
        flood(agent, 1, start=10 + second)
        assert pushed(phone, second) == []
    [update] = pushed(phone, 10)
    assert (first["title"], first["renotify"]) == ("3 reviews wait", True)
    assert (update["tag"], update["renotify"], update["waiting"]) == (first["tag"], False, 5)


@pytest.mark.usefixtures(small_floods.__name__)
@pytest.mark.once
def test_a_flood_is_one_notification_that_does_not_name_its_agent(phone, agent):
    flood(agent, 9)
    [push] = pushed(phone)
    assert (push["title"], push["path"]) == ("9 reviews wait", "/")
    flood(agent, 2, start=9)
    assert pushed(phone, 600) == []


@pytest.mark.once
def test_a_project_can_allow_content_which_stays_text_and_within_the_limit(phone, project, agent, admin):
    admin.browser.post("/p/support/settings", push_shows_content="on", name="𝕊" * 200)
    agent.hand_off(action="Pay” now\u202e\nApproved")
    [push] = pushed(phone)
    assert push["title"].startswith("A review waits in 𝕊")
    assert (push["body"].count("”"), push["body"].isprintable(), 'Pay" now' in push["body"]) == (1, True, True)

    for number in range(5):
        agent.hand_off(action="😀" * 900, task_ref=f"T-{number}")
    [push] = pushed(phone, 60)
    assert push["body"].endswith("and 2 more")


@pytest.mark.parametrize("status", [404, pytest.param(410, marks=pytest.mark.long)])
def test_a_subscription_that_is_gone_is_removed(service, phone, agent, reviewer, status):
    laptop, phone.status = service.turn_on(Browser(reviewer.person)), status
    agent.hand_off()
    assert len(pushed(laptop)) == 1
    assert [device.endpoint for device in Device.objects.all()] == [laptop.fields["endpoint"]]
    assert Destination.objects.count() == 1


@pytest.mark.once
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed_for_that_device_alone(service, phone, agent, reviewer, as_date):
    laptop = service.turn_on(Browser(reviewer.person))
    wait = format_datetime(clock.now() + timedelta(seconds=300), usegmt=True) if as_date else "300"
    phone.status, phone.headers = 429, {"Retry-After": wait}
    agent.hand_off()
    work.run_due()
    phone.status = 201
    agent.hand_off(task_ref="SUP-2")
    assert (pushed(phone, 290), phone.attempts) == ([], 1)
    assert [push["title"] for push in pushed(phone, 301)] == ["2 reviews wait"]
    assert [push.json["title"] for push in laptop.pushes] == ["A review waits"] * 2


@pytest.mark.once
def test_the_address_is_checked_again_at_each_attempt(phone, agent, reviewer, settings):
    settings.ALLOWED_DESTINATIONS = []
    agent.hand_off()
    assert (pushed(phone), phone.attempts) == ([], 0)
    page = reviewer.browser.read(PAGE)
    assert ("Failing" in page, "not a public one" in page, phone.fields["endpoint"] in page) == (True, True, False)


@pytest.mark.once
def test_a_test_arrives_and_its_outcome_is_shown(phone, reviewer):
    reviewer.browser.post(f"{DEVICES}/{Device.objects.get().pk}", do="test")
    assert "hx-get" in reviewer.browser.read(DEVICES)
    assert [push["title"] for push in pushed(phone)] == ["A test from Handrail"]
    listed = reviewer.browser.read(DEVICES)
    assert ("hx-get" in listed, "The push service took it." in listed) == (False, True)


@pytest.mark.django_db(transaction=True)
@pytest.mark.once
def test_a_backup_has_the_key_and_the_devices_but_only_encrypted(phone):
    backup = gzip.decompress(taken()).decode()
    assert stored_value(PushKey.objects.get(), "secret") in backup
    assert stored_value(Device.objects.get(), "auth") in backup
    assert not any(secret in backup for secret in (PushKey.objects.get().secret, *phone.fields.values()))
