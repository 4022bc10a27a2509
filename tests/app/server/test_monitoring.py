"""Health, metrics and logs."""

import logging
import runpy
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError
from prometheus_client.parser import text_string_to_metric_families

from handoffs.actors import COMMAND_LINE
from handrail.logs import Formatter
from handrail.notifications import fanout
from handrail.notifications.destinations import add_webhook
from tests.support.clients import Browser, later, ok, refused


def scrape():
    text = Browser().get("/metrics", headers={"Authorization": "Bearer right", "Host": "10.0.0.7"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name, sample.labels.get("project")): sample.value for sample in samples}


def test_health_is_told_to_a_probe_under_any_host_name(db):
    assert ok(Browser().get("/healthz", headers={"Host": "10.0.0.7"})) == {"status": "ok"}
    assert Browser().get("/", headers={"Host": "10.0.0.7"}).status_code == 400


def test_only_their_own_token_opens_the_metrics(settings, agent, admin):
    refused(Browser().get("/metrics", headers={"Authorization": "Bearer "}), 404, "metrics_off")
    settings.METRICS_TOKEN = "right"
    refused(admin.browser.get("/metrics"), 401, "bad_token")
    for header in ("Bearer", "Bearer wrong", "Basic right", f"Bearer {agent.key}"):
        refused(Browser().get("/metrics", headers={"Authorization": header}), 401, "bad_token")


def test_the_metrics_count_what_waits(settings, project, agent, admin, outsider):
    settings.METRICS_TOKEN, settings.ALLOWED_DESTINATIONS = "right", ["127.0.0.1"]
    add_webhook(project, "http://127.0.0.1/never-sent", by=COMMAND_LINE, event_types=["review.opened"])
    ok(admin.put("/policy", "rules: [{then: review, expires_after: 1h}]"))
    with later(hours=-5):
        oldest = agent.hand_off(task_ref="SUP-2")
        admin.approve(oldest)
    with later(hours=-3):
        agent.hand_off()
    agent.act()
    fanout.follow()

    found = scrape()
    assert (found["handrail_open_reviews", "support"], found["handrail_open_reviews", "other"]) == (2, 0)
    assert found["handrail_oldest_review_age_seconds", "support"] // 3600 == 3
    assert found["handrail_oldest_review_age_seconds", "other"] == 0
    assert found["handrail_deadline_lag_seconds", None] // 3600 == 2
    assert found["handrail_delivery_backlog", None] == 3


def test_a_database_that_fails_in_a_middleware_is_a_503_too(db, monkeypatch):
    def down(*_):
        raise OperationalError("connection refused")

    monkeypatch.setattr("django.contrib.sessions.middleware.SessionMiddleware.process_request", down)
    response = Browser().get("/")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


def logged(text):
    try:
        raise ValueError(text)
    except ValueError as error:
        return Formatter().format(logging.LogRecord("any", 40, "", 0, "%s", (text,), (ValueError, error, None)))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Bad key {} sent", "hr_" + "3f" * 32),
        ("Internal Server Error: /accounts/invitation/{}", "q-_x" * 10 + "Zz9"),
        ("GET /accounts/reset/1/{} 302", "cxk3ab-" + "0f" * 16),
        ("GET /accounts/address/{}/ 200", "MQ:1tAbCd:" + "sig-" * 10),
        ("Sent to https://app.example.com/back?state={0}&code={0}", "a1b2"),
        ("Cannot connect to redis://{}@127.0.0.1:6379/0", ":pl@um"),
        ("The scraper said {}", "plum kettle orbit"),
    ],
)
def test_no_line_and_no_traceback_holds_a_secret(monkeypatch, text, secret):
    monkeypatch.setenv("HANDRAIL_METRICS_TOKEN", "plum kettle orbit")
    line = logged(text.format(secret))
    assert secret not in line
    assert line.count(text.format("[secret removed]")) == 2


def test_ids_and_file_names_stay_in_the_log():
    text = "/reviews/0b9f6c1e-52a4-4d0e-9a51-7c3e8f2d1a66/verdict /tasks/SUP-14 /m/0002_a_long_migration_name.py"
    assert logged(text).count(text) == 2


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        ("background", "HANDRAIL_BROKER_URL", "redis://:hunter2@127.0.0.1", "needs HANDRAIL_DATABASE_URL"),
        ("background", "HANDRAIL_BROKER_URL", "amqp://guest:hunter2@127.0.0.1", "must look like redis://"),
        ("background", "HANDRAIL_BROKER_URL", "redis://:hunter2/@127.0.0.1", "percent-encoded"),
        ("background", "HANDRAIL_BROKER_URL", "redis://127.0.0.1/first", "must look like redis://"),
        ("logs", "HANDRAIL_LOG_LEVEL", "loud", "info, warning or error"),
        ("security", "HANDRAIL_TRUSTED_PROXIES", "proxy.example.com", "addresses or networks"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(monkeypatch, module, name, value, cause):
    monkeypatch.setenv("HANDRAIL_DATABASE_URL", "")
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=cause) as error:
        runpy.run_path(find_spec(f"handrail.settings.{module}").origin)
    assert "hunter2" not in str(error.value)
