import json
from functools import partial
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from handrail.traces.activity import Scope, activity
from handrail.traces.models import Span
from handrail.traces.processing import run_due
from tests.app.traces.spans import Trace, handoffs, one_by_one, recorded, routes, send, shuffled
from tests.support.clients import later

ADK, FAILED = "gcp.vertex.agent", {"status": {"code": 2}}
CHAT, TASK = "gen_ai.conversation.id", "handrail.task_ref"


def adk_chain(names, *, nested=False):
    trace, end = Trace(ADK), len(names) * 10
    parent = trace.span("invocation", None, 0, end + 1)
    for n, name in enumerate(names):
        agent = trace.agent(name, parent, n * 10, end - n if nested else n * 10 + 9, {CHAT: "chat"})
        if n < len(names) - 1:
            trace.tool("transfer_to_agent", agent, n * 10 + 1, n * 10 + 2, {"gen_ai.agent.name": name})
        parent = agent if nested else parent
    return trace


def refs():
    return [handoff.task.ref for handoff in handoffs()]


@pytest.mark.parametrize("nested", [False, True])
def test_a_long_ping_pong_is_flagged_as_a_loop(nested, agent):
    names = ["Planner", "Critic"] * 5
    one_by_one(agent, shuffled(adk_chain(names, nested=nested).spans))
    assert routes() == list(pairwise(names))
    assert agent.task("chat")["loop"]["counts"]["transfers"] == 5


def test_a_transfer_that_was_blocked_and_tried_again_counts_once(agent):
    trace = adk_chain(["a", "b"])
    blocked = {"gen_ai.tool.call.arguments": '{"agent_name": "c"}', "gen_ai.tool.call.result": '{"status": "no"}'}
    trace.tool("transfer_to_agent", trace.spans[1][2]["spanId"], 0, 1, blocked)
    send(agent, trace.spans)
    assert routes() == [("a", "b")]


def test_after_a_long_pause_the_next_agent_is_believed_once_no_other_comes(agent):
    trace = adk_chain(["a", "missing", "b"])
    one_by_one(agent, trace.spans[:3] + trace.spans[5:])
    assert routes() == []
    with later(seconds=11):
        assert run_due()
    assert routes() == [("a", "b")]


@pytest.mark.parametrize("seed", range(3))
def test_parallel_and_nested_delegations(seed, agent):
    trace = Trace("gen_ai")
    lead = trace.agent("lead", None, 0, 100, {CHAT: "chat"})
    both = trace.tool("ask_both", lead, 0, 60)
    first = trace.agent("worker", both, 0, 50, {CHAT: "its own"})
    trace.agent("helper", trace.tool("ask", first, 0, 20), 0, 20, {CHAT: "another"}, **FAILED)
    trace.agent("worker", both, 2, 40)
    trace.agent("checker", trace.tool("check", lead, 3, 30), 3, 30)
    trace.agent(None, trace.tool("summarise", lead, 70, 80), 70, 80, {"gen_ai.request.model": "None"})
    trace.tool("transfer_to_savings", lead, 80, 90)
    one_by_one(agent, shuffled(trace.spans, seed))

    assert routes() == [("lead", "worker"), ("worker", "helper"), ("lead", "worker"), ("lead", "checker")]
    assert set(refs()) == {"chat"}
    assert ["failed_at" in handoff.doc.run.fields for handoff in handoffs()] == [False, True, False, False]


def test_an_agent_that_was_handed_to_inside_a_tool_was_not_delegated_to(agent):
    trace = Trace("openinference.instrumentation.openai_agents")

    def span(kind, name, parent, start, end, **values):
        return trace.span(name, parent, start, end, {"openinference.span.kind": kind, **values})

    tool = span("TOOL", "ask", span("AGENT", "a", None, 0, 9, **{"agent.name": "a"}), 1, 8, **{"tool.name": "ask"})
    inner = span("AGENT", "b", tool, 2, 4, **{"agent.name": "b"})
    span("TOOL", "handoff to c", inner, 3, 4, **{"input.value": "__REDACTED__", "output.value": "__REDACTED__"})
    span("AGENT", "c", tool, 5, 7, **{"agent.name": "c", "graph.node.parent_id": "b"})
    send(agent, trace.spans)
    assert routes() == [("a", "b"), ("b", "c")]


def test_autogen_gives_back_the_capitals_that_its_tools_lose(agent):
    trace = Trace("autogen-core")
    trace.span("create_agent", None, 0, 1, {"gen_ai.operation.name": "create_agent", "gen_ai.agent.name": "QA_Lead"})
    trace.transfer("Desk", "qa_lead", 10)
    turn = trace.agent("QA_Lead", None, 20, 29)
    trace.tool("transfer_to_writer", turn, 21, 22, {"gen_ai.tool.description": "Handoff to Writer."})
    send(agent, trace.spans)
    assert routes() == [("Desk", "QA_Lead"), ("QA_Lead", "Writer")]


def test_langgraph_runs_named_agent_are_of_the_kind_agent(agent):
    send(agent, recorded("langgraph-swarm-chain", **{'"TOOL"': '"AGENT"', '"CHAIN"': '"AGENT"'}))
    assert routes() == [("triage", "researcher"), ("researcher", "drafter")]


def test_a_langgraph_node_that_fans_out_delegates(agent):
    trace = Trace("openinference.instrumentation.langchain")
    command = {"graph": None, "update": None, "goto": ["a", {"node": "b", "arg": 1}, "Send(node='c', arg={})", "tools"]}
    values = {"metadata": '{"langgraph_node": "lead"}', "output.value": json.dumps(command)}
    trace.span("lead", trace.span("lead", None, 0, 9, values), 1, 8, values)
    send(agent, trace.spans)
    assert [(handoff.kind, handoff.receiver) for handoff in handoffs()] == [("delegation", name) for name in "abc"]


def test_the_task_is_the_attribute_else_the_conversation_else_the_trace(agent, project):
    wrapped, plain = Trace(), Trace().transfer("a", "b", 40)
    wrapped.transfer("a", "b", 1, wrapped.span("ticket", None, 0, 10, {TASK: "SUP-1"}), {CHAT: "ignored"})
    on_resource = Trace(**{TASK: "SUP-2"}).transfer("a", "b", 20, parent="f" * 16)
    for trace in (wrapped, on_resource, Trace().transfer("a", "b", 30, values={CHAT: "chat"}), plain):
        one_by_one(agent, trace.as_exported())

    assert refs() == ["SUP-1", "SUP-2", "chat", plain.id]
    assert [(task.ref, task.grouped_by) for task in activity(project).tasks] == [
        (plain.id, "trace"),
        ("chat", "conversation"),
        ("SUP-2", "attribute"),
        ("SUP-1", "attribute"),
    ]


def test_a_run_whose_root_never_comes_still_shows(agent):
    trace = Trace().transfer("a", "b", parent="f" * 16)
    send(agent, trace.spans)
    assert not run_due()
    with later(seconds=11):
        assert run_due()
    assert refs() == [trace.id]


def test_a_project_that_names_tasks_on_outer_spans_waits_for_them(agent):
    for ref in ("SUP-1", "SUP-2"):
        trace = Trace()
        trace.transfer("a", "b", 1, trace.span("ticket", None, 0, 10, {TASK: ref}))
        send(agent, trace.spans[1:])
        with later(minutes=0 if ref == "SUP-1" else 5):
            run_due()
        send(agent, trace.spans[:1])
    assert refs() == ["SUP-1", "SUP-2"]


def test_names_and_refs_are_made_safe_and_lose_their_secrets(agent):
    secret = "ghp_" + "a1B2" * 9
    for n, ref in enumerate(["../x", "a/timeline", "x" * 999, "x" * 998, f"nul\x00 {secret}"]):
        send(agent, Trace().transfer(f"a\n{secret}", "b\ud800", n * 10, values={CHAT: ref}).spans)

    assert len({agent.task(ref)["ref"] for ref in refs() if "/" not in ref}) == 5
    assert secret not in str([list(Span.objects.values()), [handoff.document for handoff in handoffs()]])


def test_spans_that_are_their_own_ancestors_do_no_harm(agent):
    trace = Trace().transfer("a", "b")
    trace.spans[0][2]["parentSpanId"] = trace.spans[1][2]["spanId"]
    send(agent, trace.spans)
    assert routes() == [("a", "b")]


def test_spans_are_forgotten_after_a_day_and_still_count_once(agent):
    spans = Trace().transfer("a", "b").spans
    send(agent, spans)
    with later(hours=25):
        run_due()
        assert not Span.objects.exists()
        send(agent, spans)
    assert routes() == [("a", "b")]


@pytest.mark.parametrize("nested", [False, True])
def test_a_late_span_costs_no_more_than_an_early_one(nested, agent):
    spans = adk_chain([f"agent {n}" for n in range(70)], nested=nested).spans
    costs = []
    for sent, upto in ((0, 45), (47, 135)):
        send(agent, spans[sent:upto])
        steps = []
        if connection.vendor == "sqlite":  # which can also say how much work the queries were
            connection.connection.set_progress_handler(partial(steps.append, 1), 1)
        with CaptureQueriesContext(connection) as queries:
            send(agent, spans[upto : upto + 2])
        if connection.vendor == "sqlite":
            connection.connection.set_progress_handler(None, 1)
        costs.append((len(queries), len(steps)))
    (early_queries, early_steps), (late_queries, late_steps) = costs
    assert len(routes()) == 67
    assert late_queries <= early_queries
    assert late_steps <= early_steps * 1.02


def test_activity_explains_silence(agent, project, outsider):
    web = Trace("flask")
    web.span("GET /", None, 0, 1)
    orphan = Trace().transfer("c", "d").spans[1:]
    send(agent, web.spans + orphan)
    send(agent, web.spans + Trace().transfer("a", "b").spans)

    seen = activity(project)
    assert (seen.received, seen.recognised, seen.handoffs, seen.waiting) == (4, 3, 1, 1)
    assert seen.unrecognised == [Scope("flask", 1)]
    assert seen.first_at < seen.last_at <= seen.first_handoff_at
    assert activity(type(project).objects.get(slug="other")).received == 0
