"""Health and metrics."""

from django.db import OperationalError
from prometheus_client.parser import text_string_to_metric_families

from handoffs.actors import COMMAND_LINE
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
