"""The ways in, as a person takes them."""

import base64
import re
import time
from datetime import timedelta
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from handoffs import clock
from tests.support.clients import Browser, http
from tests.support.mail import links_in

PASSWORD, NEW_PASSWORD = "plum-kettle-orbit", "fern-ladder-comet"


class Visitor(Browser):
    """Keeps the cookies that it is given, and follows redirects within Handrail."""

    def request(self, method, path, follow=True, **options):
        with http(cookies=self.cookies) as client:
            response = client.request(method, path, **options)
            self.cookies = client.cookies
        for cookie in list(self.cookies.jar):
            if cookie.name == "handrail_csrf" and cookie.domain:
                self.cookies.jar.clear(cookie.domain, cookie.path, cookie.name)
        assert not re.search(r"<style|\sstyle=|<script(?![^>]* src=)|\son\w+=", response.text)
        if response.is_redirect and not urlsplit(response.headers["Location"]).netloc:
            return self.request("GET", response.headers["Location"])
        return response

    @property
    def username(self):
        found = re.search(r"under your username, <bdi>(.*?)</bdi>", self.get("/accounts/profile/").text)
        return found and found[1]


def signed_in(password=PASSWORD):
    visitor = Visitor()
    visitor.post("/accounts/login/", login="reviewer", password=password)
    return visitor


def later(**delta):
    return clock.at(clock.now() + timedelta(**delta))


def path_in(message):
    (link,) = links_in(message)
    assert link.startswith("https://handrail.example.com/")
    return link.removeprefix("https://handrail.example.com")


def code_of(secret, steps_ahead=0):
    """From another implementation than the one that checks it."""
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(time.time() + 30 * steps_ahead).decode()


def set_up_two_step(visitor):
    secret = re.search(r"<pre>(\w+)</pre>", visitor.read("/accounts/two-step/on/"))[1]
    page = visitor.post("/accounts/two-step/on/", code=code_of(secret)).text
    return secret, re.search(r"<pre>(.*?)</pre>", page, re.DOTALL)[1].split()


def provider_settings(issuer):
    client = {"client_id": "handrail", "client_secret": "for-tests", "auth_method": ""}
    return {"issuer": issuer, "name": "Example ID", "domains": [], "trust_email": False, **client}


def describe(issuer, subject, **claims):
    with http(issuer) as client:
        client.put(f"/users/{subject}", json=claims).raise_for_status()


def authorize(url, **form):
    """Fill in the provider's form, and return the path that it sends the browser back to."""
    with http(url) as client:
        return client.post(url, data=form).headers["Location"].removeprefix("http://localhost")


def through(issuer, subject, visitor=None, start="/accounts/sso/", **claims):
    describe(issuer, subject, **claims)
    visitor = visitor or Visitor()
    return visitor, visitor.get(authorize(visitor.get(start).headers["Location"], sub=subject))
