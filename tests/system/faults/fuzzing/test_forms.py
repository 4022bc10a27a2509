"""Spoilt forms and query strings get a page or a refusal, and never a server error."""

import socket
from collections import Counter
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decisions.audit.verify import verify
from tests.app.access.test_routes import undone
from tests.support import every_page
from tests.support.clients import Browser, ok
from tests.support.crawling import Html
from tests.support.forms import forms_in
from tests.system.faults.form import LONG
from tests.system.faults.fuzzing.inputs import ODD_TEXTS, a_word, as_bytes, fuzz

pytestmark = [] if LONG else pytest.mark.once
DATES = ["0001-01-01", "9999-12-31", "2027-02-30", "24:00", "9999-12-31T23:59"]


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    """A spoilt form can name any host, so no name is looked up and no connection is made."""

    def refuse(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "This test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.fixture
def addresses(agent, admin):
    def caller(api):
        return lambda method, path, *body: ok(getattr(api, method.lower())(path, *body))

    def site(method, path, body):
        return ok(Browser().request(method, path, json=body))

    return list(every_page.addresses(every_page.furnish("support", caller(agent), caller(admin), site)).values())


def with_a_spoilt_field(chance, fields):
    fields = dict(fields)
    for name in chance.choices([name for name in fields if name != "csrfmiddlewaretoken"], k=chance.choice([1, 1, 2])):
        edited, odd = a_word(chance, fields.get(name, "")), chance.choice([*ODD_TEXTS, *DATES, "<blink>"])
        fields[name] = chance.choice([edited, odd, odd])
        if chance.random() < 0.1:
            del fields[name]
    return urlencode({name: as_bytes(value) for name, value in fields.items()})


def test_a_spoilt_form_or_query(addresses, project, admin):
    browser, requests, statuses = admin.browser, {}, Counter()
    for address in addresses:
        path, _, query = address.partition("?")
        requests.setdefault(("GET", path), {"page": "1"}).update(parse_qsl(query))
        if not query or LONG:
            for form in forms_in(browser, browser.get(address).text, path):
                if form.fields.keys() - {"csrfmiddlewaretoken"}:
                    requests["POST", form.action, *form.fields] = form.fields

    @fuzz(25, 2400)
    @given(st.randoms(use_true_random=True))
    def check(chance):
        (method, path, *_), fields = chance.choice(list(requests.items()))
        sent, headers = with_a_spoilt_field(chance, fields), {"Content-Type": "application/x-www-form-urlencoded"}
        with undone():
            if method == "GET":
                response = browser.get(f"{path}?{sent}")
            else:
                response = browser.request(method, path, content=sent, headers=headers)
            assert response.status_code < 500, (method, path, sent)
            assert "<blink>" not in response.text or not Html(response.text).all("blink"), (method, path, sent)
            if method == "POST" and response.is_redirect:
                verify(project.pk)
        statuses[method, response.status_code] += 1

    check()
    assert statuses["GET", 200], statuses
    assert statuses["POST", 302] + statuses["POST", 303], statuses
