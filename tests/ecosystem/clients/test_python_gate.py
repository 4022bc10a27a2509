"""What the framework adapters share."""

import json

import jsonschema
import pytest
from handrail_client import DidNotHappen, Handrail, Unreachable
from handrail_client.adapters.core import Call, Gate
from opentelemetry.sdk.trace import TracerProvider

from tests.ecosystem.clients.python_support import Awaiting, allow_actions, judged
from tests.support.clients import SAMPLES, ok

CALL = Call("SUP-1", "call_1", "thread-1", "turn-1")
FILLED = {"allowed_next_action": "Draft it", "sources": ["a.pdf"]}


@pytest.fixture
def new_gate(form, server, agent):
    def make(url=server.url, **options):
        gate = Gate(Handrail(url, agent.key, retry_for=0), framework="test", **options)
        return gate if form == "sync" else Awaiting(gate.aio)

    return make


def test_the_schema_has_the_routes_contracts_and_the_base_checks_needs(server, agent, admin, nowhere):
    ok(admin.put("/contracts/research-to-draft", (SAMPLES / "contracts/research-to-draft.yaml").read_text()))
    short = {"applies_to": {"to": "drafter"}, "fields": {"max_pages": {"schema": {"minimum": 3}}}}
    ok(admin.put("/contracts/longer", {"name": "longer", **short}))
    gate = Gate(Handrail(server.url, agent.key))

    schema, base = gate.schema("Researcher", "drafter"), gate.schema("researcher", "checker")

    assert {"allowed_next_action", "jurisdiction", "artifacts", "quality"} <= set(schema["required"])
    assert "$ref" not in json.dumps(schema)
    jsonschema.Draft202012Validator.check_schema(schema)
    pages = jsonschema.Draft202012Validator(schema["properties"]["max_pages"])
    assert [pages.is_valid(value) for value in (2, 3, 3.5)] == [False, True, False]
    assert (base["required"], "sources" in base["properties"]) == (["allowed_next_action"], True)
    assert Gate(Handrail(nowhere, agent.key)).schema("researcher", "drafter") == base


def test_a_handoff_is_repaired_paused_and_resumed(new_gate, agent, approver):
    approver.approve(agent.propose("Never promise a date", rule=True))
    assert "Never promise a date" in new_gate().briefing(CALL, "researcher")
    incomplete = new_gate().hand_off(CALL, "researcher", "drafter", {})
    assert (incomplete.go, incomplete.status) == (False, "incomplete")
    assert "- Add `allowed_next_action`" in incomplete.text

    with TracerProvider(shutdown_on_exit=False).get_tracer("test").start_as_current_span("turn") as span:
        paused = new_gate(wait=False).hand_off(CALL, "researcher", "drafter", FILLED)
    assert (paused.go, paused.pending) == (False, True)
    assert paused.handoff.document["run"] == {
        "framework": "test",
        "thread_id": "thread-1",
        "turn_id": "turn-1",
        "fields": {"call_id": "call_1"},
        "trace_id": f"{span.get_span_context().trace_id:032x}",
    }

    approver.approve(paused.handoff.raw, edit={"allowed_next_action": "Outline only"})
    resumed = new_gate(wait=False).hand_off(Call("SUP-1", "call_1", turn_id="other"), "researcher", "drafter", FILLED)
    assert (resumed.go, resumed.handoff.id) == (True, paused.handoff.id)
    assert "Outline only" in resumed.text
    assert all(words in resumed.briefing for words in ("Never promise a date", "Outline only"))


def test_it_fails_closed(new_gate, reviewer, nowhere):
    def hand_off(gate, task):
        return gate.hand_off(Call(task), "researcher", "drafter", FILLED)

    rejected = judged(reviewer, lambda: hand_off(new_gate(), "SUP-1"), "reject", reason="Too early")
    down = new_gate(nowhere, tools=True)
    late, unrun = hand_off(new_gate(timeout=0), "SUP-2"), down.run_tool(CALL, "support", "refund", {}, pytest.fail)
    rulings = [rejected, late, hand_off(down, "SUP-3"), unrun]

    assert [ruling.status for ruling in rulings] == ["rejected", "timed_out", "unreachable", "unreachable"]
    assert not any(ruling.go or ruling.pending for ruling in rulings)
    assert ("Too early" in rejected.text, "was not run" in unrun.output) == (True, True)
    assert down.briefing(CALL, "drafter") == ""
    with pytest.raises(Unreachable):
        down.briefing(CALL, "drafter", required=True)


def test_a_model_has_no_say_in_the_route_or_the_kind(new_gate):
    said = {"Kind": "delegation", "receiver": "checker", "taskRef": "SUP-9", "observed": True, **FILLED}

    handoff = new_gate(wait=False).hand_off(CALL, "researcher", "drafter", said).handoff

    assert (handoff.status, handoff.kind, handoff.to, handoff.task_ref) == ("pending", "transfer", "drafter", "SUP-1")


def test_a_run_resumed_twice_runs_its_tool_once(new_gate, reviewer):
    paid = []

    def resume(call=CALL):
        gate = new_gate(tools=["ref*"], wait=False)
        return gate.run_tool(call, "support", "refund", {"amount": 500}, lambda given: paid.append(given) or "paid")

    reviewer.approve(resume().handoff.raw, edit={"arguments": {"amount": 50}})

    assert [resume().output, resume().output, paid] == ["paid", "paid", [{"amount": 50}]]
    assert resume(Call("SUP-1", "call_2")).pending


def test_a_tool_that_raised_is_not_run_again_under_a_new_call_id(new_gate, admin):
    allow_actions(admin)
    gate = new_gate(tools=True)
    declined = gate.start_tool(CALL, "support", "refund", {})
    gate.report_tool(declined, error=DidNotHappen("Declined"))

    with pytest.raises(ZeroDivisionError):
        gate.run_tool(CALL, "support", "refund", {}, lambda _: 1 / 0)

    assert gate.run_tool(Call("SUP-1", "call_2"), "support", "refund", {}, pytest.fail).status == "in_doubt"
    assert new_gate(tools=True).run_tool(CALL, "support", "refund", {}, pytest.fail).status == "in_doubt"


def test_the_rest_is_observed_in_order_and_never_waited_for(new_gate, faulty, agent):
    gate = new_gate(faulty.url, routes=["*->billing"])
    assert gate.hand_off(CALL, "triage", "support", {"summary": "Wants money back"}).go
    assert gate.run_tool(CALL, "support", "look_up", {"order": object}, lambda _: "found").output == "found"
    gate.observe(CALL, "support", "triage", fields="not a mapping")
    assert gate.flush()
    seen = [(item["kind"], item["observed"]) for item in agent.items("/handoffs")]
    assert seen == [("transfer", True), ("action", True)]

    faulty.faults = {"": ["hang"]}
    assert gate.hand_off(CALL, "support", "triage", {}).go
    assert not gate.flush(0.05)
    faulty.stopping.set()
    assert gate.flush()


def test_a_mistyped_route_is_an_error_not_an_open_gate():
    with pytest.raises(ValueError, match="sender->receiver"):
        Gate(Handrail("http://127.0.0.1", "key"), routes=["billing"])
