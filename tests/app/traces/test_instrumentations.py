"""Recorded runs in which a handoff takes several spans to read, and runs that look alike but have none."""

import pytest

from handrail.traces import unread
from tests.app.traces.spans import (
    EXPECTED,
    PROTOBUF,
    handoffs,
    inferred,
    let_time_pass,
    one_by_one,
    recorded,
    routes,
    send,
    shuffled,
)

ONE = [("triage", "researcher")]
CHAIN = [*ONE, ("researcher", "drafter")]
PING_PONG = [("planner", "critic"), ("critic", "planner"), ("planner", "critic")]
STATED, INFERRED = False, True

# The handoffs that took place and can be read, whether they are inferred, and what the Connect page reports.
RUNS = {
    "agent-framework-astool": (ONE, STATED, None),
    "agent-framework-back-to-start": (ONE, INFERRED, None),
    "agent-framework-chain": (CHAIN, INFERRED, None),
    "agent-framework-concurrent": ([], None, "no_handoff"),
    "agent-framework-group-chat": ([], None, "no_handoff"),
    "agent-framework-pingpong": (PING_PONG, INFERRED, None),
    "agent-framework-second-turn": (ONE, INFERRED, None),
    "agent-framework-sequential": ([], None, "no_handoff"),
    "genai-langchain-astool": (ONE, STATED, None),
    "genai-langchain-pipeline": ([], None, "no_handoff"),
    "genai-langchain-react": (ONE, STATED, None),
    "genai-langchain-renamed-tool": (ONE, STATED, None),
    "genai-langchain-swarm-chain": (CHAIN, STATED, None),
    "openai-agents-aborted": ([], None, "no_handoff"),
    "openai-agents-aborted-by-hook": ([], None, "no_handoff"),
    "openai-agents-blocked-then-another": ([], None, "no_handoff"),
    "openai-agents-two-in-one-reply": (ONE, STATED, None),
    "openai-agents-v2-aborted": ([], None, "no_handoff"),
    "openai-agents-v2-aborted-by-hook": ([], None, "no_handoff"),
    "openai-agents-v2-astool": ([*ONE, ("researcher", "critic")], STATED, None),
    "openai-agents-v2-blocked-then-another": ([], None, "no_handoff"),
    "openai-agents-v2-chain": (CHAIN, STATED, None),
    "openai-agents-v2-pingpong": (PING_PONG, STATED, None),
    "openai-agents-v2-pipeline": ([], None, "no_handoff"),
    "openai-agents-v2-side-by-side": ([*ONE, ("planner", "critic")], STATED, None),
    "openai-agents-v2-two-in-one-reply": (ONE, STATED, None),
    "traceloop-aborted": ([], None, "no_handoff"),
    "traceloop-aborted-by-hook": ([], None, "no_handoff"),
    "traceloop-astool": ([("researcher", "critic")], INFERRED, "no_caller"),
    "traceloop-blocked-then-another": ([], None, "no_handoff"),
    "traceloop-chain": (CHAIN, INFERRED, None),
    "traceloop-langchain-astool": (ONE, STATED, None),
    "traceloop-langchain-renamed-tool": (ONE, STATED, None),
    "traceloop-langchain-swarm-chain": (CHAIN, STATED, None),
    "traceloop-pingpong": (PING_PONG, INFERRED, None),
    "traceloop-pipeline": ([], None, "no_handoff"),
    "traceloop-side-by-side": ([*ONE, ("planner", "critic")], INFERRED, None),
    "traceloop-two-in-one-reply": (ONE, INFERRED, None),
    "vercel-ai-pipeline": ([], None, "no_handoff"),
    "vercel-ai-router": (CHAIN, INFERRED, None),
    "vercel-ai-router-blocked": ([], None, "no_handoff"),
    "vercel-ai-router-legacy": (CHAIN, INFERRED, None),
    "vercel-ai-router-unwrapped": ([], None, "no_receiver"),
}
NAMES = {"triage": "Front Desk", "researcher": "Über_agent 調査", "drafter": "QA-Lead 2"}


def assert_as_expected(name, project):
    expected, is_inferred, reason = RUNS[name]
    let_time_pass(seconds=11)
    assert routes() == expected
    assert inferred() == [is_inferred] * len(expected)
    assert [row.reason for row in unread.latest(project)] == ([reason] if reason else [])


@pytest.mark.once
@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_the_handoffs_that_took_place_and_no_others(name, agent, project):
    spans = shuffled(recorded(name))
    send(agent, spans[::2], PROTOBUF)
    send(agent, spans[1::2] + spans[:2])
    assert_as_expected(name, project)


@pytest.mark.parametrize("step", [1, -1], ids=["as exported", "backwards"])
@pytest.mark.parametrize("name", ["traceloop-pingpong", "vercel-ai-router", "openai-agents-v2-astool"])
def test_spans_may_come_one_at_a_time(name, step, agent, project):
    one_by_one(agent, sorted(recorded(name), key=lambda span: int(span[2]["endTimeUnixNano"]))[::step])
    assert_as_expected(name, project)


@pytest.mark.parametrize("run", ["agent-framework", "traceloop", "openai-agents-v2", "genai-langchain-swarm"])
def test_agents_may_have_any_name(run, agent):
    send(agent, recorded(f"{run}-chain", **NAMES))
    let_time_pass(seconds=11)
    assert routes() == [(NAMES[sender], NAMES[receiver]) for sender, receiver in CHAIN]


def test_a_langchain_transfer_keeps_its_thread_and_its_call(agent):
    send(agent, recorded("genai-langchain-swarm-chain"))
    kept = [(handoff.task.ref, handoff.call_id) for handoff in handoffs()]
    assert kept == [("thread-genai-swarm-chain", "call_1"), ("thread-genai-swarm-chain", "call_2")]


@pytest.mark.once
def test_runs_whose_handoffs_were_all_read_are_not_reported(agent, project):
    send(agent, [span for name in EXPECTED for span in recorded(name)])
    let_time_pass(minutes=16)
    assert unread.latest(project) == []
