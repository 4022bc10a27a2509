"""Health and metrics."""

import re
import threading
from datetime import timedelta

import pytest
import yaml
from django.db import OperationalError, connection
from prometheus_client.parser import text_string_to_metric_families

from decisions.lifecycle import deadlines
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Handoff
from handrail.notifications import fanout, work
from handrail.notifications.destinations import add_webhook, send_test
from handrail.search import indexer
from tests.app.db.test_history_costs_nothing import count_steps
from tests.support.clients import Browser, later, ok, refused
from tests.support.manual import DOCS, snippets


def scrape():
    text = Browser().get("/metrics", headers={"Authorization": "Bearer right", "Host": "10.0.0.7"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {
        (sample.name, sample.labels.get("project") or sample.labels.get("kind")): sample.value for sample in samples
    }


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


def minutes_of(lag):
    return scrape()[f"handrail_{lag}_lag_seconds", None] // 60


def test_the_lag_of_deliveries_counts_from_the_event_and_leaves_out_failing_receivers(settings, project, agent):
    settings.METRICS_TOKEN, settings.ALLOWED_DESTINATIONS = "right", ["127.0.0.1"]
    with later(minutes=-60):
        hook, _ = add_webhook(project, "http://127.0.0.1/never-sent", by=COMMAND_LINE, event_types=["review.opened"])
        fanout.follow()
    send_test(hook, by=COMMAND_LINE)
    assert minutes_of("delivery") == 0

    with later(minutes=-10):
        agent.hand_off()
    assert minutes_of("delivery") == 10
    with later(minutes=-4):
        fanout.follow()
    assert (minutes_of("delivery"), scrape()["handrail_failing_destinations", "webhook"]) == (4, 0)

    project.destinations.update(failures=1)
    assert (minutes_of("delivery"), scrape()["handrail_failing_destinations", "webhook"]) == (0, 1)


def test_the_lag_of_search_and_of_an_unused_approval(settings, agent, admin):
    settings.METRICS_TOKEN = "right"
    indexer.run_due(threading.Event())
    with later(minutes=-7):
        action = admin.approve(agent.act())
    assert (minutes_of("search"), minutes_of("deadline")) == (7, 0)
    indexer.run_due(threading.Event())
    assert scrape()["handrail_search_lag_seconds", None] == 0

    with clock.at(Handoff.objects.get(pk=action["id"]).due_at + timedelta(minutes=3)):
        assert minutes_of("deadline") == 3
        deadlines.run_due()
        assert minutes_of("deadline") == 0


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")
def test_a_scrape_reads_no_more_when_more_waits(settings, project, agent, admin, monkeypatch):
    settings.METRICS_TOKEN, settings.ALLOWED_DESTINATIONS = "right", ["127.0.0.1"]
    monkeypatch.setattr(work, "MOST_COUNTED", 2)
    add_webhook(project, "http://127.0.0.1/never-sent", by=COMMAND_LINE)
    ok(admin.put("/policy", "rules: [{then: review, expires_after: 1h}]"))
    steps = {}
    for cards in (2, 20):
        with later(hours=-2):
            for number in range(cards):
                agent.act(task_ref=f"T-{cards}-{number}")
            fanout.follow()
        count_steps(steps, cards, scrape)
    assert steps[20] - steps[2] < 20


def test_the_manual_names_each_metric_and_its_alerts_use_no_other(settings, project):
    settings.METRICS_TOKEN = "right"
    # A counter has no sample until a real server has answered a request.
    exposed = {name for name, _ in scrape()} | {"handrail_requests_total"}
    page = (DOCS / "scaling.md").read_text()
    assert set(re.findall(r"^\| `(handrail_\w+)", page, re.MULTILINE)) == exposed

    [rules] = snippets("scaling", "yaml")
    used = {
        name
        for rule in yaml.safe_load(rules)["groups"][0]["rules"]
        for name in re.findall(r"handrail_\w+", rule["expr"])
    }
    assert {name for name in exposed if "lag" in name or "age" in name} <= used <= exposed


def test_a_database_that_fails_in_a_middleware_is_a_503_too(db, monkeypatch):
    def down(*_):
        raise OperationalError("connection refused")

    monkeypatch.setattr("django.contrib.sessions.middleware.SessionMiddleware.process_request", down)
    response = Browser().get("/")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
