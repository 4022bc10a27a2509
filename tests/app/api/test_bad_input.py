import json

import pytest
from django.db import OperationalError, connection

from handoffs.models import Event
from tests.support.clients import Api, http, ok, refused


def nested(levels):
    return '{"task": "Go", "sources": "a", "x": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


MALFORMED = {
    "cut short": (b'{"to": "a",\n "goal": ', "invalid_json", "line 2"),
    "a list": (b"[1]", "not_an_object", "object"),
    "NaN": (b'{"x": NaN}', "invalid_number", "NaN"),
    "overflow": (b'{"x": 1e999}', "invalid_number", "1e999"),
    "endless integer": (b'{"x": ' + b"9" * 100_000 + b"}", "invalid_number", "digits"),
    "a key twice": (b'{"x": {"to": 1, "to": 2}}', "duplicate_key", "`to`"),
    "keys that become one": (b'{"a\\u0000": 1, "a\\ud800": 2}', "duplicate_key", "twice"),
    "not UTF-8": (b'{\n"goal": "\xff\x81"}', "bad_encoding", "Line 2"),
    "65 levels": (nested(65), "too_deep", "64"),
    "a million levels": ('{"x":' + "[" * 1_000_000, "too_deep", "64"),
    "5,001 items": (json.dumps({"constraints": ["x"] * 5001}), "too_many_items", "`constraints`"),
}


@pytest.mark.parametrize("path", ["/handoffs", "/handoffs/check", "/tasks", "/decisions"])
@pytest.mark.parametrize("case", MALFORMED)
def test_a_malformed_body_is_refused_with_its_cause(agent, path, case):
    body, code, cause = MALFORMED[case]
    events = Event.objects.count()

    assert cause in refused(agent.post(path, body), 400, code)["detail"]
    assert Event.objects.count() == events


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"kind": "teleport"}, "kind"),
        ({"goal": {"a": 1}}, "goal"),
        ({"to": "a\nb"}, "to"),
        ({"task_ref": "x" * 201}, "task_ref"),
        ({"task_ref": "../admin"}, "task_ref"),
        ({"checks": [{"claim": "x", "result": "mostly"}]}, "checks[0].result"),
        ({"sources": ["a", {"version": 1}]}, "sources[1]"),
        ({"observations": {"finding": "x", "confidence": 80}}, "observations[0].confidence"),
        ({"observed": "perhaps"}, "observed"),
        ({"occurred_at": "0001-01-01T00:00+05:00"}, "occurred_at"),
        ({"quality": 5}, "quality"),
    ],
)
def test_a_wrong_value_is_named(agent, fields, place):
    assert refused(agent.try_hand_off(**fields), 400, "invalid_field")["field"] == place
    assert agent.items("/tasks") == []


def test_input_at_the_limits_is_stored_and_can_be_shown(agent, reviewer):
    for handoff in (ok(agent.post("/handoffs", nested(64))), agent.hand_off(constraints=list(range(5000)))):
        assert reviewer.browser.get(handoff["url"]).status_code == 200
        assert agent.reread(handoff)["document"] == handoff["document"]


def test_nul_and_lone_surrogates_are_replaced(agent):
    handoff = agent.hand_off(action="a\x00b\ud800", task_ref="t\x00", **{"k\x00": ["\udfff"]})
    document = agent.reread(handoff)["document"]
    assert (document["allowed_next_action"], document["fields"]) == ("a\ufffdb\ufffd", {"k\ufffd": ["\ufffd"]})
    assert agent.propose("x\x00")["text"] == "x\ufffd"


@pytest.mark.parametrize("content_type", ["application/x-www-form-urlencoded", "text/plain", "multipart/form-data"])
def test_json_is_recognised_under_any_type(agent, content_type):
    headers = {"Content-Type": content_type}
    ok(agent.request("POST", "/handoffs", content='{"task": "a=b&c", "sources": "x"}', headers=headers))
    ok(agent.request("POST", "/decisions", content='{"text": "a=b&c"}', headers=headers))


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("/handoffs?limit=501", 422, "invalid_request"),
        ("/handoffs?cursor=abc", 422, "invalid_request"),
        (f"/events?after={10**30}", 422, "invalid_request"),
        ("/events?wait=nan", 422, "invalid_request"),
        ("/handoffs?status=nope", 422, "invalid_request"),
        ("/handoffs?task=%00", 400, "bad_address"),
        ("/tasks/a%00", 400, "bad_address"),
        ("/handoffs/not-an-id", 404, "not_found"),
        (f"/decisions/D-{10**30}", 404, "not_found"),
        ("/nowhere", 404, "not_found"),
        ("/tasks/a/finish", 405, "method_not_allowed"),
    ],
)
def test_a_bad_address(agent, path, status, code):
    refused(agent.get(path), status, code)


def test_an_unknown_key(db):
    assert refused(Api("hr_nope").get("/tasks"), 401, "bad_key")


def test_another_host_name_is_refused(db):
    with http() as client:
        refused(client.get("/api/v1/openapi.json", headers={"Host": "rebound.example"}), 400, "unknown_host")


def test_the_rate_limit_counts_each_keys_writes(agent, reviewer, settings):
    settings.RATE_LIMIT = 2
    assert [agent.post("/tasks").status_code for _ in range(2)] == [201, 201]

    response = agent.post("/tasks")
    refused(response, 429, "rate_limited")
    assert 0 < int(response.headers["Retry-After"]) <= 60
    assert (agent.get("/tasks").status_code, reviewer.post("/tasks").status_code) == (200, 201)
    settings.RATE_LIMIT = 0
    ok(agent.post("/tasks"))


def test_a_write_that_fails_at_its_last_step_leaves_nothing(agent):
    def busy(execute, sql, *rest):
        if 'UPDATE "handoffs_project"' in sql:
            raise OperationalError("database is locked")
        return execute(sql, *rest)

    with connection.execute_wrapper(busy):
        response = agent.try_hand_off()

    refused(response, 503, "database_unavailable")
    assert (response.headers["Retry-After"], agent.items("/tasks"), agent.cards()) == ("1", [], [])
