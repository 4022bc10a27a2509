"""The manual's blocks of environment variables, read by a shell. No host that they name is contacted."""

import json
import runpy
import secrets
import subprocess
import sys
from ipaddress import ip_address
from urllib.parse import parse_qsl, urlsplit

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from handrail.environment import public_url
from handrail.notifications.transports.addresses import is_allowed
from handrail.settings import accounts, mail
from tests.support.clients import Browser
from tests.support.environments import ROOT
from tests.support.manual import exported, replaced, snippets
from tests.support.servers import clean_environment


@pytest.fixture
def export(monkeypatch):
    """Give this process the variables that a script exports."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")

    def export(script, **variables):
        for name, value in exported(script, **variables).items():
            monkeypatch.setenv(name, value)

    return export


def test_four_variables_turn_on_single_sign_on(export, db, settings):
    from oidc_provider_mock import run_server_in_thread

    export(*snippets("accounts", "sh"))
    settings.OIDC, settings.PUBLIC_URL = runpy.run_path(accounts.__file__)["OIDC"], public_url()
    assert settings.OIDC["issuer"] == "https://login.example.com/realms/staff"

    with run_server_in_thread() as provider:
        settings.OIDC["issuer"] = issuer = f"http://localhost:{provider.server_port}"
        page, leaving = Browser().read("/accounts/login/"), Browser().get("/accounts/sso/").headers["Location"]

    assert "Continue with single sign-on" in page
    assert leaving.startswith(issuer)
    asked = dict(parse_qsl(urlsplit(leaving).query))
    assert (asked["client_id"], asked["response_type"], asked["code_challenge_method"]) == ("handrail", "code", "S256")
    assert asked["redirect_uri"] == "https://handrail.example.com/accounts/sso/callback/"
    assert set(asked["scope"].split()) == {"openid", "profile", "email"}


def test_the_settings_for_several_machines_are_taken_and_pass_the_deployment_check(tmp_path):
    [block] = [block for block in snippets("scaling", "sh") if "docker" not in block]
    exports, _commands = block.split("\n\n")
    key = secrets.token_hex(32)
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), **exported(replaced(exports, "…", key)))

    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.ecosystem.manual.several_machines"], env=env, cwd=ROOT
    )

    assert json.loads(printed) == {
        "database": ["postgresql", "db.example.com", "handrail", "PASSWORD", "handrail"],
        "broker": ["redis", "redis.example.com", 6379, "PASSWORD", "0"],
        "secret_key": key,
        "redirect": "https://handrail.example.com/accounts/login/",
        "hsts": "max-age=15552000; includeSubDomains; preload",
        "secure_cookies": [True, True],
        "findings": [],
    }


def test_the_listed_private_hosts_are_allowed_and_their_neighbours_are_not(export):
    export(*snippets("notifications", "sh"))
    listed = runpy.run_path(mail.__file__)["ALLOWED_DESTINATIONS"]

    def allowed(*places):
        return [is_allowed(host, port, ip_address(address), listed) for host, port, address in places]

    assert allowed(("chat.corp.example", 443, "10.1.2.3"), ("wiki.corp.example", 443, "10.1.2.3")) == [True, False]
    assert allowed(("127.0.0.1", 8065, "127.0.0.1"), ("127.0.0.1", 8000, "127.0.0.1")) == [True, False]
    assert allowed(("hooks.example", 443, "10.20.3.4"), ("hooks.example", 443, "10.21.3.4")) == [True, False]


def test_two_variables_send_an_exporters_spans_to_handrail(export, server, agent):
    [block] = snippets("traces", "sh")
    export(replaced(block, "http://127.0.0.1:8000", server.url), HANDRAIL_KEY=agent.key)
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    span = provider.get_tracer("test").start_as_current_span

    with (
        span("invoke_agent triage", attributes={"gen_ai.operation.name": "invoke_agent"}),
        span("execute_tool transfer_to_billing", attributes={"gen_ai.operation.name": "execute_tool"}),
    ):
        pass
    provider.shutdown()

    assert [(each["from"], each["to"], each["status"]) for each in agent.items("/handoffs")] == [
        ("triage", "billing", "recorded")
    ]
