"""What an admin does in the pages, and what it leaves in the log."""

import re

from handoffs.models import Event
from tests.support.clients import Browser

SETTINGS = "/p/support/settings"
PEOPLE, KEYS = f"{SETTINGS}/people", f"{SETTINGS}/keys"
PASSWORD = "a long enough phrase"


def done(response):
    assert response.status_code == 302, response.text
    assert "/accounts/login/" not in response.headers["Location"]
    return response


def says(response, status, words):
    assert (response.status_code, words in response.text) == (status, True), response.text
    return response.text


def shown_once(response):
    assert response.status_code == 200, response.text
    return re.sub(r"^http://[^/]+", "", re.search(r'class="copyable">.*?<pre>(.*?)</pre>', response.text)[1])


def invite(admin, role="reviewer", **fields):
    return shown_once(admin.browser.post(PEOPLE, role=role, **fields))


def join(link, name="newcomer", password=PASSWORD):
    return Browser().post(link, username=name, password=password)


def remove(admin, who):
    return admin.browser.post(f"{PEOPLE}/{who.person.pk}/remove")


def set_role(admin, who, role):
    return admin.browser.post(f"{PEOPLE}/{who.person.pk}/role", role=role)


def manage(operator, who, act):
    return operator.browser.post(f"/people/{who.person.pk}", act=act)


def keeping_cookies(browser, response):
    browser.cookies.update(response.cookies)
    return response


def logged(type, slug="support"):
    events = Event.objects.filter(project__slug=slug, type=type).order_by("seq")
    return [(event.actor["name"], event.data) for event in events]
