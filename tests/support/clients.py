"""Agents and people as the tests drive them: over HTTP, to Django in this process or to a real server."""

import json
from datetime import timedelta
from pathlib import Path

import httpx
from django.conf import settings
from django.test import Client

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Role
from handoffs.projects.keys import create_key
from handoffs.projects.management import give_role
from handrail.accounts import save_person
from handrail.web.garbage import Handler

SAMPLES = Path(__file__).parent.parent / "samples"
SHARED = Path(__file__).parents[3] / "shared"
_handler = Handler()


def application(environ, start_response):
    # WSGI carries a path as bytes read as Latin-1, which httpx leaves undone.
    return _handler({**environ, "PATH_INFO": environ["PATH_INFO"].encode().decode("latin-1")}, start_response)


def http(url=None, **options):
    if url:
        return httpx.Client(base_url=url, timeout=90, trust_env=False, verify=False, **options)
    return httpx.Client(
        base_url="http://localhost", transport=httpx.WSGITransport(application), trust_env=False, **options
    )


def ok(response, *statuses):
    assert response.status_code in (statuses or (200, 201)), response.text
    return response.json()


def refused(response, status, code):
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()


def codes(items):
    return [item["code"] for item in items]


def later(**delta):
    """Move the clock of this process's writes forward."""
    return clock.at(clock.now() + timedelta(**delta))


def texts(items):
    return [item["text"] for item in items]


class Api:
    """Whoever holds a key."""

    def __init__(self, key, url=None):
        self.key, self.url = key, url

    def request(self, method, path, headers=None, **options):
        with http(self.url, headers={"Authorization": f"Bearer {self.key}", **(headers or {})}) as client:
            return client.request(method, f"/api/v1{path}", **options)

    def get(self, path, **params):
        return self.request("GET", path, params=params or None)

    def post(self, path, body=None, key=None):
        content = body if isinstance(body, bytes | str) else json.dumps(body or {})
        return self.request("POST", path, content=content, headers={"Idempotency-Key": key} if key else {})

    def put(self, path, body):
        return self.request("PUT", path, content=body if isinstance(body, bytes | str) else json.dumps(body))

    def briefing(self, ref="SUP-1", **params):
        return ok(self.get(f"/tasks/{ref}/briefing", **params))

    def markdown(self, ref="SUP-1", **params):
        path = f"/tasks/{ref}/briefing" if ref else "/briefing"
        response = self.request("GET", path, params=params, headers={"Accept": "text/markdown"})
        assert response.headers["content-type"] == "text/markdown; charset=utf-8"
        return response.text

    def patch(self, path, body):
        return self.request("PATCH", path, json=body)

    def try_hand_off(self, sender="researcher", to="drafter", action="Draft clauses 1 to 3", key=None, **fields):
        document = {"task_ref": "SUP-1", "from": sender, "to": to, "allowed_next_action": action, "sources": ["a.pdf"]}
        return self.post("/handoffs", document | fields, key=key)

    def hand_off(self, *route, **fields):
        return ok(self.try_hand_off(*route, **fields))

    def delegate(self, sender, to, action, **fields):
        return self.hand_off(sender, to, action, kind="delegation", sources=[], **fields)

    def report(self, sender, summary="Done", **fields):
        return self.hand_off(sender, None, None, kind="return", summary=summary, sources=[], **fields)

    def act(self, sender="researcher", tool="refund", arguments=None, **fields):
        arguments = {"amount": 500} if arguments is None else arguments
        return self.hand_off(sender, None, None, kind="action", tool=tool, arguments=arguments, sources=[], **fields)

    def start(self, action, arguments=None, key=None):
        arguments = action["document"].get("arguments") if arguments is None else arguments
        return self.post(f"/handoffs/{action['id']}/start", {"arguments": arguments}, key=key)

    def result(self, action, outcome="succeeded", attempt=1, result=None):
        return self.post(f"/handoffs/{action['id']}/result", {"attempt": attempt, "outcome": outcome, "result": result})

    def propose(self, text="Renew for 24 months", **fields):
        return ok(self.post("/decisions", {"text": text, **fields}))

    def reread(self, thing, **params):
        """A handoff, review or decision as it is now."""
        if "ref" in thing:
            return ok(self.get(f"/decisions/{thing['ref']}"))
        return ok(self.get(f"/{'handoffs' if 'document' in thing else 'reviews'}/{thing['id']}", **params))

    def task(self, ref="SUP-1"):
        return ok(self.get(f"/tasks/{ref}"))

    def items(self, path, **params):
        return ok(self.get(path, limit=500, **params))["items"]

    def cards(self, **params):
        return self.items("/reviews", state="open", **params)

    def try_verdict(self, thing, verdict, key=None, **fields):
        review = thing.get("review", thing)
        body = {"verdict": verdict, "digest": review["digest"], **fields}
        return self.post(f"/reviews/{review['id']}/verdicts", body, key=key)

    def verdict(self, thing, verdict, **fields):
        ok(self.try_verdict(thing, verdict, **fields))
        return self.reread(thing)

    def approve(self, thing, **fields):
        return self.verdict(thing, "approve", **fields)

    def reject(self, thing, reason="Not like this", **fields):
        return self.verdict(thing, "reject", reason=reason, **fields)


class Browser:
    """Someone with a session, or without one, and no JavaScript."""

    def __init__(self, person=None, url=None):
        self.url, self.cookies = url, httpx.Cookies({settings.CSRF_COOKIE_NAME: "t" * 32})
        self.headers = {}
        if person:
            self.cookies.set(settings.SESSION_COOKIE_NAME, session_of(person))

    def request(self, method, path, follow=False, **options):
        with http(self.url, cookies=self.cookies, headers=self.headers, follow_redirects=follow) as client:
            return client.request(method, path, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, follow=False, **fields):
        return self.request("POST", path, follow, data={"csrfmiddlewaretoken": "t" * 32, **fields})

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        return response.text


def session_of(person):
    client = Client()
    client.force_login(person)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def member(project, role, name=None):
    person = save_person(name or role)
    give_role(project, person, Role(role), by=COMMAND_LINE)
    return person


def agent_of(project, url=None, **options):
    return Api(create_key(project, by=COMMAND_LINE, **options), url)


def person_in(project, role, name=None, url=None):
    """A member with a personal key. `.person` is the account, and `.browser` a session of theirs."""
    person = member(project, role, name)
    api = Api(create_key(project, person=person, by=COMMAND_LINE), url)
    api.person, api.browser = person, Browser(person, url)
    return api
