"""A device lasts as long as its browser's session."""

import json
from io import BytesIO

import pytest
from django.conf import settings as django_settings
from django.contrib.sessions.models import Session
from PIL import Image

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Person
from handoffs.projects.management import change_settings
from handrail.administration.people import set_active
from handrail.notifications import work
from handrail.notifications.models import Device
from handrail.notifications.push import devices
from tests.support.clients import Browser, later
from tests.support.push import DEVICES, PAGE, Subscription, encode

PASSWORD, NEW_PASSWORD = "a long walk on the pier", "a short swim in the lake"


def signed_in(person, browser=None):
    """Sign in by the form, in a browser that may have been used before."""
    browser = browser or Browser()
    browser.cookies.delete(django_settings.SESSION_COOKIE_NAME)
    keep_session(browser, browser.post("/accounts/login/", login=person.username, password=PASSWORD))
    return browser


def keep_session(browser, response):
    name = django_settings.SESSION_COOKIE_NAME
    browser.cookies.set(name, response.cookies[name])


def with_password(person):
    person.set_password(PASSWORD)
    person.save()
    return person


@pytest.fixture
def person(reviewer):
    return with_password(reviewer.person)


@pytest.fixture
def browser(person):
    return signed_in(person)


@pytest.fixture
def phone(service, browser):
    return service.turn_on(browser)


def pushed(agent, *subscriptions):
    agent.hand_off()
    work.run_due()
    return [len(each.pushes) for each in subscriptions]


def test_signing_out_ends_that_device_only(service, phone, browser, person, agent):
    laptop = service.turn_on(Browser(person))
    browser.post("/accounts/logout/")
    assert Device.objects.count() == 1
    assert pushed(agent, phone, laptop) == [0, 1]


def test_a_new_password_ends_every_device_but_the_one_that_set_it(service, phone, browser, person, agent):
    laptop = service.turn_on(Browser(person))
    fields = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    keep_session(browser, browser.post("/accounts/password/change/", **fields))
    assert pushed(agent, phone, laptop) == [1, 0]
    assert "This device" in browser.read(PAGE)


@pytest.mark.parametrize("ending", ["sessions deleted", "password reset", "new secret key", "deactivated", "removed"])
@pytest.mark.once
def test_whatever_ends_the_session_ends_the_device(phone, browser, person, agent, settings, ending):
    if ending == "sessions deleted":
        Session.objects.all().delete()
    elif ending == "password reset":
        Person.objects.filter(pk=person.pk).update(password="!another")
    elif ending == "new secret key":
        settings.SECRET_KEY = "another key"
    elif ending == "deactivated":
        Session.objects.update(expire_date=clock.now())  # Deactivating leaves the rows of expired sessions.
        set_active(person, False, by=COMMAND_LINE)
        set_active(person, True, by=COMMAND_LINE)
    else:
        browser.post(f"{DEVICES}/{Device.objects.get().pk}", do="remove")
    assert pushed(agent, phone) == [0]
    devices.remove_ended()
    assert not Device.objects.exists()


def test_an_expired_session_is_told_without_content_until_its_owner_signs_in(phone, browser, person, project, agent):
    change_settings(project, push_shows_content=True, by=COMMAND_LINE)
    Session.objects.update(expire_date=clock.now())
    pushed(agent)
    [push] = phone.take()
    assert (push.json["title"], push.json["body"]) == ("A review waits", "Sign in to Handrail again to decide.")

    signed_in(person, browser)
    with later(minutes=1):
        agent.hand_off(task_ref="SUP-2", action="Draft clause 4")
        work.run_due()
    assert "Draft clause 4" in phone.take()[0].json["body"]

    with later(days=14 + 31):
        agent.hand_off(task_ref="SUP-3")
        work.run_due()
    assert phone.take() == []


def test_someone_elses_sign_in_ends_the_browsers_device(phone, browser, approver, agent):
    signed_in(with_password(approver.person), browser)  # The first session was never signed out.
    assert (pushed(agent, phone), Device.objects.count()) == ([0], 0)


def test_a_browser_has_one_device_and_an_address_one_owner(service, phone, browser, approver):
    again = service.turn_on(browser)
    assert Device.objects.get().endpoint == again.fields["endpoint"]
    approver.browser.post(DEVICES, **again.fields)
    assert Device.objects.get().person == approver.person


@pytest.mark.once
def test_a_bad_subscription_is_refused_with_its_cause(reviewer, monkeypatch):
    good = Subscription("https://localhost/send").fields
    for wrong, words in [
        ({"endpoint": ""}, "Give one address"),
        ({"endpoint": "https://127.0.0.1/send"}, "not a public one"),
        ({"endpoint": "https://[::1]/send"}, "not a public one"),
        ({"endpoint": "file:///send"}, "must look like"),
        ({"endpoint": "http://push.invalid/send"}, "must look like https://push"),
        ({"endpoint": "https://name:secret@localhost/send"}, "must look like https://push"),
        ({"endpoint": "https://localhost:/send"}, "must look like https://push"),
        ({"p256dh": encode(b"\x04" + bytes(64))}, "keys"),
        ({"p256dh": "é!"}, "keys"),
        ({"auth": encode(bytes(15))}, "keys"),
    ]:
        response = reviewer.browser.post(DEVICES, **good | wrong)
        assert (response.status_code, words in response.text) == (422, True), wrong
    assert not Device.objects.exists()

    monkeypatch.setattr(devices, "MOST", 1)
    assert reviewer.browser.post(DEVICES, **good).status_code == 302
    assert (
        "Remove one first" in Browser(reviewer.person).post(DEVICES, **good | {"endpoint": "https://localhost/2"}).text
    )


@pytest.mark.once
def test_the_manifest_and_its_icons_need_no_sign_in(db):
    def fetch(path):
        return Browser().get(path).raise_for_status().content

    assert b'rel="manifest" href="/static/manifest.json"' in fetch("/accounts/login/")
    manifest = json.loads(fetch("/static/manifest.json"))
    assert (manifest["display"], manifest["start_url"]) == ("standalone", "/")
    icons = [*manifest["icons"], {"src": "icons/apple-touch-icon.png", "sizes": "180x180"}]
    for icon in icons:
        assert "{}x{}".format(*Image.open(BytesIO(fetch(f"/static/{icon['src']}"))).size) == icon["sizes"]
    assert {"192x192", "512x512"} <= {icon["sizes"] for icon in icons}
