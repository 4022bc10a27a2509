"""The Python client, a hook and the MCP tools wait out a pause on a real server."""

import pytest
from handrail_client import Paused
from handrail_client.adapters.core import Call, Gate

from tests.ecosystem.clients.command_support import ended
from tests.ecosystem.clients.python_support import allow_actions, client_of, meanwhile
from tests.ecosystem.clients.test_command_claude import GATE, answer, denial, event
from tests.support.clients import ok
from tests.support.mcp_apps import model_with
from tests.support.programs import eventually


@pytest.fixture
def approved(server, agent, admin):
    allow_actions(admin)
    return agent.act(task_ref="A")


@pytest.fixture
def lift(approved, admin):
    """Pause the project, after one action has been approved. Calling the fixture's value lifts the pause."""
    pause = ok(admin.post("/pauses", {"reason": "Prices are wrong"}))
    return lambda: ok(admin.request("DELETE", f"/pauses/{pause['id']}"))


def test_an_action_fails_closed_with_the_reason_or_waits_and_runs(form, faulty, agent, lift):
    handrail, ran = client_of(form, faulty.url, agent.key), []
    with pytest.raises(Paused, match="admin paused the whole project: Prices are wrong") as stopped:
        handrail.run_once("B", "ship", {}, lambda: ran.append(1), timeout=0)
    assert handrail.list_pauses() == [stopped.value.pause]

    faulty.seen.clear()
    waiting = meanwhile(handrail.run_once, "B", "ship", {}, lambda: ran.append(1))
    eventually(lambda: faulty.requests(stopped.value.handoff.id))
    assert ran == []
    lift()
    waiting.result(30)
    assert (ran, len(faulty.requests(stopped.value.handoff.id))) == ([1], 1)


def test_a_start_waits_for_a_pause_that_was_set_after_the_approval(server, agent, approved, lift):
    handrail = client_of("sync", server.url, agent.key)
    with pytest.raises(Paused):
        handrail.start(approved["id"])
    gate = Gate(handrail, tools=True, wait=False)
    assert gate.run_tool(Call("C", "1"), "clerk", "ship", {}, pytest.fail).pending

    waiting = meanwhile(handrail.start, approved["id"], timeout=None)
    lift()
    assert waiting.result(30).attempt == 1


def test_a_hook_denies_with_the_reason_or_waits_and_allows(shell, agent, lift):
    assert "Prices are wrong" in denial(shell.agent(*GATE, "--timeout", "0.01", input=event()))

    waiting = meanwhile(ended, shell.start("handrail-agent", *GATE), event(tool_input={"command": "make deploy"}))
    eventually(lambda: len(agent.items("/handoffs", status="pending")) == 2)
    lift()
    assert answer(waiting.result(30))["permissionDecision"] == "allow"


def test_a_model_is_told_to_wait_and_its_wait_ends_with_the_pause(server, agent, approved, lift):
    start = {"handoff_id": approved["id"], "arguments": {"amount": 500}}
    with model_with(agent.key, server.url) as model:
        assert "call wait" in model.fails("paused", "start_action", **start)["next"]
        assert "Prices are wrong" in model("wait", handoff_id=approved["id"], wait_seconds=0.05)["paused"]
        assert "Prices are wrong" in model("get_briefing", task_ref="A")

        waiting = model.begin("wait", handoff_id=approved["id"])
        lift()
        assert "paused" not in waiting.result().structured_content
        assert model("start_action", **start)["granted"]
