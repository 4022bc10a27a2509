"""A query parameter either works, or the answer says that it was ignored."""

import re
from urllib.parse import unquote

from handoffs import clock
from handrail.api.response_headers import IGNORED_HEADER
from handrail.web.waiting import HEADER as WAITING
from tests.support.clients import http, later, ok, refused


def test_every_route_names_what_it_ignored_and_nothing_that_it_documents(admin):
    with http() as client:
        routes = ok(client.get("/api/v1/openapi.json"))["paths"]
    for path, methods in routes.items():
        address = re.sub(r"\{\w+\}", "1", path.removeprefix("/api/v1"))
        for method, operation in methods.items():
            documented = {item["name"]: "1" for item in operation["parameters"] if item["in"] == "query"}
            answer = admin.request(method.upper(), address, params={**documented, "colour": "red"})
            assert answer.headers[IGNORED_HEADER] == "colour", (method, path)


def test_an_ignored_parameter_changes_nothing_else(agent, admin):
    agent.hand_off()
    plain = agent.get("/handoffs", task="SUP-1")
    assert IGNORED_HEADER not in plain.headers
    answer = agent.request("GET", "/handoffs?task=SUP-9&task=SUP-1&stauts=approved&%0D%0A%E2%82%AC,=1")
    ignored = ["task=SUP-9", "stauts", "€,"]
    assert ok(answer) == ok(plain) | {"ignored_parameters": ignored}
    assert [unquote(name) for name in answer.headers[IGNORED_HEADER].split(", ")] == ignored

    assert ok(agent.post("/decisions?wait=5", {"text": "Ship"}), 201)["ignored_parameters"] == ["wait"]
    assert agent.markdown(colour="red") == agent.markdown()
    ok(admin.put("/contracts/pay", "fields: {order: fact}"))
    assert ok(agent.get("/contracts/pay/schema", colour="red")) == ok(agent.get("/contracts/pay/schema"))


def test_events_are_filtered_by_type_task_and_time(agent, reviewer):
    def types(**filters):
        return [event["type"] for event in agent.items("/events", **filters)]

    handoff = agent.hand_off()
    with later(hours=1):
        noon = clock.stamp(clock.now())
        reviewer.approve(handoff)
        agent.hand_off(task_ref="SUP-2")
    assert types(type="handoff.received") == ["handoff.received"] * 2
    assert types(type="handoff.*", since=noon) == ["handoff.approved", "handoff.received"]
    assert types(type=["verdict", "task.created,review.opened"], until=noon) == ["task.created", "review.opened"]
    assert types(task="sup-2") == ["task.created", "handoff.received", "review.opened"]

    first = ok(agent.get("/events", type="task.created", limit=1))
    assert ok(agent.get("/events", type="task.created", cursor=first["next"]))["items"][0]["task_ref"] == "SUP-2"
    assert WAITING in agent.get("/events", type="task.closed", wait=5).headers
    assert WAITING not in agent.get("/events", type="task.created", wait=5).headers
    for name, value in {"since": "soon", "type": "review opened"}.items():
        assert refused(agent.get("/events", **{name: value}), 400, "invalid_field")["field"] == name


def test_an_earlier_version_of_the_policy_can_be_read(agent, admin):
    first = ok(agent.get("/policy"))
    second = ok(admin.put("/policy", "rules: [{then: review, expires_after: 1h}]"))
    third = ok(admin.put("/policy", "rules: [{then: deny}]"))
    versions = [ok(agent.get("/policy", version=number)) for number in (1, 2, 3)]
    assert versions == [first | {"in_force": False}, second | {"in_force": False}, third]
    assert "The latest is 3" in refused(agent.get("/policy", version=4), 404, "not_found")["detail"]
