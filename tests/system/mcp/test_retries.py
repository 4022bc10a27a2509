"""A call that the official client sends twice, under two JSON-RPC ids, has one effect."""

from datetime import timedelta

import pytest
from django.db.models import F

from handrail.api.mcp_retries import WINDOW
from handrail.mcp.tools import TOOLS
from handrail.models import IdempotencyKey
from tests.support.clients import agent_of, ok
from tests.support.mcp_apps import model_with

TASK = {"task_ref": "SUP-1"}
NOW = {**TASK, "wait_seconds": 0}
TRANSFER = {**NOW, "from": "a", "to": "b", "allowed_next_action": "Draft clause 4", "completed": ["Read it"]}
REFUND = {**NOW, "from": "a", "kind": "action", "tool": "refund", "arguments": {"amount": 500}}


@pytest.fixture
def model(server, agent, admin):
    """It speaks for any agent, under a policy that allows everything, so that nothing pending hides a repeat."""
    ok(admin.put("/policy", "rules: [{then: allow}]"))
    with model_with(agent.key, server.url) as model:
        yield model


@pytest.fixture
def log_length(project):
    return project.events.count


def test_every_tool_that_writes_has_one_effect_when_retried(model, admin, log_length):
    tried = set()

    def twice(tool, /, between=lambda: None, **arguments):
        tried.add(tool)
        first = model.begin(tool, **arguments).result().structured_content
        between()
        length = log_length()
        second = model.begin(tool, **arguments).result().structured_content
        assert log_length() == length, tool
        for name in ("handoff_id", "review_id", "version", "error"):
            assert second.get(name) == first.get(name), tool
        assert "repeated" not in first
        assert "error" in second or "idempotency_key" in second["repeated"]
        return second

    def settle(verdict, **fields):
        return lambda: admin.verdict(admin.cards()[0], verdict, **fields)

    twice("save_note", summary="A note that starts a task of its own")
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Design", "Build"]}))
    assert twice("hand_off", **TRANSFER | {"allowed_next_action": ""})["error"] == "incomplete"
    action = {"handoff_id": twice("hand_off", **REFUND)["handoff_id"]}
    assert model("start_action", **action, arguments={"amount": 500})["granted"]
    twice("report_result", **action, attempt=1, outcome="succeeded")
    assert not model("start_action", **action, arguments={"amount": 500})["granted"]
    twice("hand_off", **TRANSFER)
    twice("read_back", **TASK, agent="b", first_action="Delete everything")
    twice("hand_off", **NOW, kind="delegation", to="c", allowed_next_action="Check it", **{"from": "b"})
    twice("hand_off", **NOW, kind="return", summary="Checked", **{"from": "c"})
    twice("remember", namespace="rates", key="se", value=25, expected_version=0)
    assert twice("ask_person", settle("answer", answer="Yes"), **NOW, question="Go on?")["answer"] == "Yes"
    assert twice("propose_decision", settle("approve"), **NOW, text="Use Redis")["verdict"] == "approve"
    twice("request_signoff", settle("approve"), **NOW)
    assert admin.task()["phase"] == "Build"
    admin.approve(admin.reread({"id": model("request_signoff", **NOW, phase="Build")["review_id"]}))
    reopened = twice("finish_task", lambda: ok(admin.patch("/tasks/SUP-1", {"state": "open"})), **TASK)
    assert reopened["state"] == "open"

    assert tried | {"start_action"} == {name for name, tool in TOOLS.items() if not tool.read_only}


def test_retries_that_overlap_or_interleave_have_one_effect(model, agent):
    calls = [model.begin("save_note", **TASK, summary=f"Part {n % 2}") for n in range(6)]
    assert len({call.result().structured_content["handoff_id"] for call in calls}) == 2
    assert len(agent.items("/handoffs")) == 2


@pytest.mark.once
def test_a_retry_undoes_nothing_that_someone_else_has_done_since(model, project, admin, url):
    transfer = model("hand_off", **TRANSFER)
    ok(admin.post(f"/handoffs/{transfer['handoff_id']}/withdraw"))
    assert model("hand_off", **TRANSFER | {"wait_seconds": 1})["status"] == "withdrawn"

    place = {"namespace": "rates", "key": "se"}
    model("remember", **place, value=25)
    ok(agent_of(project, url, agent="other").put("/memory/rates/se", {"value": 12}))
    model("remember", **place, value=25)
    assert model("recall", **place)["value"] == 12


@pytest.mark.once
def test_a_grant_is_never_replayed(model):
    for key in (None, "start-1"):
        action = model("hand_off", **REFUND, operation_key=f"refund:{key}")["handoff_id"]
        start = {"handoff_id": action, "arguments": {"amount": 500}, "idempotency_key": key}
        assert model("start_action", **start)["granted"]
        assert model.fails("in_doubt", "start_action", **start) == model.fails("in_doubt", "start_action", **start)
    model("report_result", handoff_id=action, attempt=1, outcome="failed")
    model.fails("key_used", "start_action", **start)
    assert model("start_action", **start | {"idempotency_key": "start-2"})["attempt"] == 2


@pytest.mark.once
def test_a_new_key_or_a_later_call_repeats_on_purpose(model, server, project):
    def version(**key):
        return model("remember", namespace="jobs", key="beat", value="alive", **key)["version"]

    assert [version(), version(), version(idempotency_key="2"), version(idempotency_key="2")] == [1, 1, 2, 2]
    IdempotencyKey.objects.update(created_at=F("created_at") - WINDOW - timedelta(seconds=1))
    assert [version(), version(), version(idempotency_key="2")] == [3, 3, 2]
    assert "repeated" not in model("save_note", summary="The same key on another call", idempotency_key="2")
    with model_with(agent_of(project, agent="other").key, server.url) as other:
        assert other("remember", namespace="jobs", key="beat", value="alive")["version"] == 4


def test_the_same_call_is_new_once_the_work_has_moved_on(model, agent, admin):
    def is_new(tool, /, **arguments):
        return "repeated" not in model(tool, **arguments)

    assert all(is_new("remember", namespace="lock", key="db", value=value) for value in ("held", "free", "held"))

    cites = TRANSFER | {"decisions": [agent.propose()["ref"]]}
    model.fails("incomplete", "hand_off", **cites)
    admin.approve(admin.cards()[0])
    assert model("hand_off", **cites)["status"] == "approved"
    back = TRANSFER | {"from": "b", "to": "a", "allowed_next_action": "Review the draft"}
    assert all(is_new("hand_off", **each) for each in (back, cites, back))

    delegation = {**NOW, "kind": "delegation", "from": "a", "to": "c", "allowed_next_action": "Run the tests"}
    report = {**NOW, "kind": "return", "from": "c", "summary": "They pass"}
    assert all(is_new("hand_off", **each) for each in (delegation, report, delegation, report))

    model("ask_person", **NOW, question="Go on?")
    admin.verdict(admin.cards()[-1], "answer", answer="Yes")
    for tool in ("deploy", "roll_back", "deploy"):
        action = {"handoff_id": model("hand_off", **REFUND | {"tool": tool})["handoff_id"]}
        assert model("start_action", **action, arguments={"amount": 500})["granted"]
        model("report_result", **action, attempt=1, outcome="succeeded")
        assert not is_new("hand_off", **REFUND | {"tool": tool})
    assert model("ask_person", **NOW, question="Go on?")["state"] == "open"


@pytest.mark.once
def test_work_for_a_later_phase_is_held(model, admin):
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Design", "Build"]}))
    assert "phase" in model.tools()["hand_off"].input_schema["properties"]
    assert model("hand_off", **TRANSFER, phase="Build")["status"] == "pending"
    assert [card["kind"] for card in admin.cards()] == ["signoff"]
