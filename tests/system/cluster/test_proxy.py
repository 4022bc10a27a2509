"""Behind nginx with TLS, told nothing but HANDRAIL_URL."""

import gzip
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connections
from playwright.sync_api import expect

from handrail.accounts import create_link
from tests.support import programs
from tests.support.browsers import chromium, open_card, press
from tests.support.clients import Api, http, ok
from tests.support.mcp_apps import model_with
from tests.support.programs import eventually, free_port
from tests.support.servers import HANDRAIL, Server, clean_environment
from tests.system.cluster.nginx import nginx

pytestmark = pytest.mark.once
PASSWORD = "plum kettle orbit"


@pytest.fixture(scope="module")
def _proxied(_environment, tmp_path_factory):
    port, upstream = free_port(), free_port()
    # The other two are only so that the tests can see what happens.
    watched = {"HANDRAIL_LOG_LEVEL": "info", "HANDRAIL_METRICS_TOKEN": "for-the-scraper"}
    with (
        Server(_environment | watched | {"HANDRAIL_URL": f"https://127.0.0.1:{port}"}, port=upstream) as server,
        nginx(tmp_path_factory.mktemp("nginx"), port=port, upstream=upstream),
    ):
        yield server


@pytest.fixture
def proxied(_proxied, transactional_db):
    return _proxied


def waiters(server):
    with http(server.url) as client:
        lines = client.get("/metrics", headers={"Authorization": "Bearer for-the-scraper"}).text.splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith("handrail_waiters"))


def client_at(address, server, **options):
    transport = httpx.HTTPTransport(verify=False, local_address=address)
    return httpx.Client(base_url=server.url, transport=transport, timeout=60, trust_env=False, **options)


def test_sign_in_live_updates_waits_and_mcp(proxied, agent, reviewer, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop on this thread
    reviewer.person.password = PBKDF2PasswordHasher().encode(PASSWORD, "a salt that is long enough")
    reviewer.person.save()
    agent = Api(agent.key, proxied.url)
    with (
        chromium(programs.need("chromium")) as browser,
        model_with(agent.key, proxied.url) as model,
        ThreadPoolExecutor() as aside,
    ):
        page = browser.new_context(ignore_https_errors=True).new_page()
        page.goto(proxied.url)
        page.fill("[name=login]", "reviewer")
        page.fill("[name=password]", PASSWORD)
        press(page, "Sign in")
        page.wait_for_url(f"{proxied.url}/")
        secure = {cookie["name"] for cookie in page.context.cookies() if cookie["secure"]}
        assert secure >= {"handrail_session", "handrail_csrf"}

        handoff = agent.hand_off()
        assert handoff["url"].startswith(f"{proxied.url}/")
        expect(page.locator(".queue")).to_contain_text("Draft clauses")  # with no reload
        open_card(page, "Draft clauses")
        over_rest = aside.submit(agent.reread, handoff, wait=60)
        over_mcp = model.begin("wait", handoff_id=handoff["id"])
        eventually(lambda: waiters(proxied) >= 3)  # the two agents, and the page
        press(page, "Approve")
        assert over_rest.result()["status"] == over_mcp.result().structured_content["status"] == "approved"
        connections.close_all()


def test_hsts_is_sent_and_plain_http_is_sent_to_tls(proxied, agent):
    with http(proxied.url) as outside, http(f"http://127.0.0.1:{proxied.port}") as inside:
        assert outside.get("/accounts/login/").headers["Strict-Transport-Security"].startswith("max-age=15552000")
        assert ok(outside.get("/.well-known/oauth-authorization-server"))["issuer"].startswith(proxied.url)
        plain = inside.get("/queue", headers={"X-Forwarded-Proto": "http"})
        assert (plain.status_code, plain.headers["Location"]) == (301, f"{proxied.url}/queue")
        # An agent on the same machine needs no proxy.
        assert Api(agent.key, str(inside.base_url)).items("/tasks") == []


def test_a_large_batch_of_traces_gets_through(proxied, agent):
    body = gzip.compress(b'{"resourceSpans": [], "padding": "%b"}' % os.urandom(2_500_000).hex().encode(), 1)
    headers = {"Authorization": f"Bearer {agent.key}", "Content-Type": "application/json", "Content-Encoding": "gzip"}
    with http(proxied.url) as client:
        assert client.post("/v1/traces", content=body, headers=headers).status_code == 200


def test_attempts_are_counted_by_the_clients_own_address(proxied):
    def is_limited(address, number):
        claimed = {"X-Forwarded-For": f"10.0.0.{number}", "Origin": proxied.url}
        form = {"csrfmiddlewaretoken": "t" * 32}  # with no password, which would be slow to hash
        with client_at(address, proxied, headers=claimed, cookies={"handrail_csrf": "t" * 32}) as client:
            return client.post("/accounts/login/", data=form).status_code == 429

    assert [is_limited("127.0.0.2", number) for number in range(31)] == [False] * 30 + [True]
    assert not is_limited("127.0.0.3", 31)


def test_the_log_names_each_request_and_holds_no_secret(proxied, agent, reviewer):
    link = create_link(reviewer.person)
    with client_at("127.0.0.4", proxied) as client:
        client.get(link)
        client.get(f"{link}/mistyped")
        client.get("/oauth/authorize", params={"code": "short-code"})
        client.get(f"/api/v1/tasks/{agent.key}", headers={"Authorization": f"Bearer {agent.key}"})
        id = client.get("/healthz").headers["X-Request-ID"]
    assert len(id) == 32  # nginx's own
    proxied.printed(rf"\[{id}\]: 127.0.0.4 GET (/healthz) 200")
    assert "GET /accounts/link/[secret removed] 200" in proxied.output
    assert [secret for secret in (link, "short-code", agent.key) if secret in proxied.output] == []


def test_the_deployment_check_is_clean(tmp_path):
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), HANDRAIL_URL="https://handrail.example.com")
    command = [*HANDRAIL, "check", "--deploy", "--fail-level", "WARNING"]
    assert "no issues (0 silenced)" in subprocess.check_output(command, env=env, text=True)
