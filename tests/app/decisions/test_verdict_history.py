import json

import pytest

from decisions.policy import applying
from tests.support.clients import ok

EVERYTHING = "rules: [{then: allow}]"


def exported(who, **params):
    return [json.loads(line) for line in who.get("/verdicts/export", **params).text.splitlines()]


@pytest.fixture
def decided(agent, admin):
    """One request for each way to object, and three that nobody objected to."""
    ok(admin.put("/policy", "rules: [{when: {tool: ship}, then: allow, spot_check: 100%}]"))
    admin.approve(agent.act(task_ref="plain", arguments={"note": '"verdict":"reject"'}))
    admin.reject(agent.act(task_ref="rejected"), "Too much")
    admin.approve(agent.act(task_ref="edited"), edit={"arguments": {"amount": 5}})
    ok(admin.post(f"/handoffs/{admin.approve(agent.act(task_ref='revoked'))['id']}/withdraw"))
    agent.act(task_ref="marked-wrong", tool="ship")
    ok(admin.post(f"/spot-checks/{admin.items('/spot-checks')[0]['id']}/verdicts", {"verdict": "wrong"}))
    ok(admin.post("/tasks", {"ref": "sent-back", "phases": ["One", "Two"]}))
    admin.reject(ok(agent.get(f"/reviews/{agent.act(task_ref='sent-back', phase='Two')['held_by']}")))
    agent.act(task_ref="closed")
    admin.browser.post("/p/support/close/closed")
    admin.reject(agent.act(task_ref="erased", arguments={"to": "Elm Street"}), "Not to Elm Street")
    ok(admin.post("/tasks/erased/erase", {"confirm": "erased"}))


@pytest.mark.usefixtures("decided")
def test_a_draft_is_tested_against_every_objection_and_the_export_holds_them(agent, admin, monkeypatch):
    monkeypatch.setattr(applying, "RECENT", 1)
    assert agent.task("closed")["state"] == "closed"

    result = ok(agent.post("/policy/test", EVERYTHING))

    refs = ["sent-back", "marked-wrong", "revoked", "edited", "rejected"]
    assert [(each["task_ref"], each["objection"]) for each in result["items"]] == [
        (r, r.replace("-", " ")) for r in refs
    ]
    assert ok(agent.post("/policy/preview", EVERYTHING))["would_allow"] == result["items"]
    assert "It would allow 5 of the 5 requests" in admin.browser.post("/p/support/policy", source=EVERYTHING).text
    # An edited request is tested as the agent sent it.
    small = ok(agent.post("/policy/test", "rules: [{when: {arguments: {amount: {under: 9}}}, then: allow}]"))
    assert (small["tested"], small["items"]) == (5, [])

    lines = exported(agent, unknown="parameter")
    assert " ".join(each["verdict"] for each in lines) == "approve reject approve approve revoke wrong reject send_back"
    edited = lines[2]
    assert (edited["request"]["arguments"], edited["edit"]) == ({"amount": 500}, {"arguments": {"amount": 5}})
    assert (lines[1]["reason"], lines[1]["by"]["name"], lines[6]["kind"]) == ("Too much", "admin", "signoff")
    assert "Elm" not in str(lines)
    assert admin.browser.get("/p/support/verdicts.jsonl").text == agent.get("/verdicts/export").text
    assert exported(agent, since=lines[-1]["at"]) == lines[-2:]


def test_a_total_is_tested_as_it_stood(agent, admin):
    ok(admin.put("/policy", "rules: [{when: {arguments: {amount: 60}}, then: allow}]"))
    agent.act(arguments={"order": "B-1", "amount": 60})
    admin.reject(agent.act(arguments={"order": "B-1", "amount": 70}))
    draft = (
        "rules: [{when: {total: {of: arguments.amount, per: [arguments.order], within: 1h, under: %d}}, then: allow}]"
    )

    assert [len(ok(agent.post("/policy/test", draft % limit))["items"]) for limit in (100, 200)] == [0, 1]
