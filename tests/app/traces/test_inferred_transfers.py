"""A transfer is inferred from a sign of one and the agent that follows, never from the order of agents alone."""

import json

import pytest

from handrail.traces import unread
from handrail.traces.importing import import_spans
from handrail.traces.models import Span
from tests.app.traces.spans import (
    Trace,
    attributes,
    document,
    handoffs,
    inferred,
    let_time_pass,
    one_by_one,
    recorded,
    routes,
    send,
)

AI_SDK, LANGCHAIN = "gen_ai", "opentelemetry.instrumentation.genai.langchain"


def routed(tool="handoff", arguments=None, *, followers=(("billing", 101, 200),), scope=AI_SDK):
    """The agent `desk` calls one tool and ends. The spans are the root, desk, the tool and then each follower."""
    trace = Trace(scope)
    root = trace.span("request", None, 0, 9000)
    given = {"gen_ai.tool.call.arguments": arguments and json.dumps(arguments)}
    trace.tool(tool, trace.agent("desk", root, 0, 100), 90, 95, given)
    for name, start, end in followers:
        trace.agent(name, root, start, end)
    return trace


def id_of(trace, index):
    return trace.spans[index][2]["spanId"]


def outcome(agent, spans):
    send(agent, spans)
    let_time_pass(seconds=11)
    return routes()


@pytest.mark.parametrize(
    ("tool", "scope"),
    [("handOff", AI_SDK), ("hand_over", LANGCHAIN), ("switch-agent", "home-made"), ("transferToAgent", AI_SDK)],
)
def test_a_handoff_tool_is_known_by_its_words(tool, scope, agent):
    assert outcome(agent, routed(tool, scope=scope).spans) == [("desk", "billing")]
    assert inferred() == [True]


@pytest.mark.parametrize("tool", ["transfer", "read_handoff_notes", "transfer_to_savings", "handoff_to_human"])
def test_another_tool_before_the_next_agent_is_no_transfer(tool, agent):
    assert outcome(agent, routed(tool).spans) == []


def test_a_tool_that_names_the_agent_that_follows_is_not_a_guess(agent):
    trace = routed("transferToBilling", followers=[("Billing Agent", 101, 200)])
    assert outcome(agent, trace.spans) == [("desk", "Billing Agent")]
    assert inferred() == [False]


def test_a_handoff_to_someone_else_is_not_given_to_the_next_agent(agent, project):
    assert outcome(agent, routed(arguments={"to": "legal"}).spans) == []
    assert [row.reason for row in unread.latest(project)] == ["no_receiver"]


def test_an_argument_that_is_not_a_name_is_not_stored(agent):
    send(agent, routed(arguments={"to": "customer@example.com", "note": "Refund"}).spans)
    stored = str(list(Span.objects.values()))
    assert ("desk" in stored, "example.com" in stored, "Refund" in stored) == (True, False, False)


def test_an_agent_that_runs_again_has_handed_to_nobody(agent):
    assert outcome(agent, routed(followers=[("desk", 101, 200)]).spans) == []


def test_only_the_next_agent_receives_even_if_its_span_comes_last(agent):
    one_by_one(agent, routed(followers=[("summary", 201, 300), ("billing", 101, 200)]).spans)
    assert outcome(agent, []) == [("desk", "billing")]


def test_an_agent_that_was_already_running_is_not_the_receiver(agent):
    trace = routed(followers=[("monitor", 97, 150), ("billing", 101, 200)])
    assert outcome(agent, trace.spans) == [("desk", "billing")]


def test_of_two_agents_that_start_together_neither_is_guessed(agent, project):
    one_by_one(agent, routed(followers=[("audit", 101, 150), ("billing", 102, 200)]).spans)
    assert outcome(agent, []) == []
    assert [row.reason for row in unread.latest(project)] == ["no_receiver"]


def test_the_tools_argument_chooses_between_two_that_start_together(agent):
    trace = routed(arguments={"agentName": "billing"}, followers=[("audit", 101, 150), ("billing", 102, 200)])
    assert outcome(agent, trace.spans) == [("desk", "billing")]


def test_a_slow_agent_that_may_be_the_receiver_is_waited_for(agent):
    trace = routed(followers=[("audit", 102, 150), ("billing", 101, 8000)])
    trace.span("chat", id_of(trace, 4), 103, 140)
    root, *early, billing, chat = trace.spans
    send(agent, [*early, chat])
    let_time_pass(minutes=5)
    assert routes() == []
    assert outcome(agent, [billing, root]) == []


def test_a_run_shows_before_its_root_has_ended(agent):
    trace = routed(scope="home-made")
    trace.spans[1][2]["attributes"] += attributes({"handrail.task_ref": "SUP-1"})
    assert outcome(agent, trace.spans[1:]) == [("desk", "billing")]


def test_a_start_that_javascript_rounded_down_still_follows(agent):
    trace = routed(followers=[("billing", 100, 200)])
    desk = trace.spans[1][2]
    desk["endTimeUnixNano"] = str(int(desk["endTimeUnixNano"]) + 600_000)
    assert outcome(agent, trace.spans) == [("desk", "billing")]


def test_two_calls_in_one_run_are_one_transfer(agent):
    trace = routed()
    trace.tool("handoff", id_of(trace, 1), 96, 97)
    assert outcome(agent, trace.spans) == [("desk", "billing")]


def test_a_handoff_tool_that_runs_an_agent_itself_is_a_delegation(agent):
    trace = routed(followers=[("summary", 101, 200)])
    trace.agent("billing", id_of(trace, 2), 91, 94)
    assert outcome(agent, trace.spans) == [("desk", "billing")]
    assert [handoff.kind for handoff in handoffs()] == ["delegation"]


def test_a_langchain_tool_counts_once_its_receiver_has_run(agent):
    *before, billing = routed("transfer_to_billing", scope=LANGCHAIN).spans
    assert outcome(agent, before) == []
    assert outcome(agent, [billing]) == [("desk", "billing")]


def test_a_handoff_workflow_that_also_traces_its_tool_gives_one_transfer(agent):
    trace = Trace("agent_framework")
    root = trace.span("workflow", None, 0, 99)
    step = trace.span("step", root, 0, 20, {"executor.type": "HandoffAgentExecutor", "executor.id": "desk"})
    trace.tool("handoff_to_billing", trace.agent("desk", step, 1, 10), 8, 9)
    trace.span("message.send", step, 11, 12, {"message.destination_executor_id": "billing"})
    trace.agent("billing", trace.span("step", root, 21, 40), 22, 39)
    assert outcome(agent, trace.spans) == [("desk", "billing")]


def test_an_import_does_not_wait(project, tmp_path):
    path = tmp_path / "spans.json"
    path.write_text(json.dumps(document(recorded("traceloop-chain"))))
    assert import_spans(project, path, on_progress=lambda count: None) == 2


@pytest.mark.parametrize(
    ("run", "is_inferred"), [("agent-framework-chain", True), ("adk-chain", True), ("openai-agents-chain", False)]
)
def test_people_and_programs_are_told_that_a_transfer_is_inferred(run, is_inferred, agent, viewer):
    send(agent, recorded(run))
    handoff = agent.items("/handoffs")[0]

    assert handoff["inferred"] is is_inferred
    for path in (f"/p/support/tasks/{handoff['task_ref']}", f"/p/support/handoffs/{handoff['id']}"):
        assert ("inferred" in viewer.browser.read(path)) is is_inferred, path
