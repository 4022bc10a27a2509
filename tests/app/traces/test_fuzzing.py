"""Whatever comes, the reader raises only its own error, and what it lets through can be recorded."""

import copy
import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from handoffs.errors import Unreadable
from handrail.traces.spans import conventions
from handrail.traces.wire import requests
from tests.app.traces.spans import EXPECTED, document, let_time_pass, post, protobuf, recorded

INDIRECT = ("agent-framework-chain", "genai-langchain-swarm-chain", "traceloop-astool", "vercel-ai-router")
RUNS = {name: recorded(name) for name in (*EXPECTED, *INDIRECT)}
TELLING = [span for spans in RUNS.values() for span in spans if "transfer" in str(span) or "goto" in str(span)]
KEYS = ["goto", "update", "graph", "node", "messages", "agent_name", "thread_id", "langgraph_node", "lc_agent_name"]
texts = st.text(st.characters(), max_size=8) | st.sampled_from(["\x00", "\ud800", "..", "a/finish", "9" * 30, "0" * 16])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=6,
)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def spoil(data, whole):
    """Replace a few values, some of them inside the JSON that an attribute holds."""
    for _ in range(data.draw(st.integers(1, 3))):
        found = list(places(whole))
        parent, key = found[data.draw(st.integers(0, len(found) - 1))]
        inner = None
        with suppress(ValueError, TypeError):
            inner = json.loads(parent[key])
        parent[key] = json.dumps(spoil(data, inner)) if inner and isinstance(inner, dict) else data.draw(values)
        if not list(places(whole)):
            break
    return whole


def read(reader, body):
    with suppress(Unreadable):
        for span in reader(body).spans:
            json.dumps(conventions.read(span).as_json(), ensure_ascii=False).encode()


@settings(max_examples=120)
@given(st.integers(0, len(TELLING) - 1), st.data())
def test_spoilt_json(index, data):
    read(requests.read_json, json.dumps(spoil(data, copy.deepcopy(document([TELLING[index]])))).encode())


@settings(max_examples=100)
@given(st.integers(0, len(TELLING) - 1), st.integers(0, 400), st.binary(max_size=4), st.integers(0, 4))
def test_spoilt_bytes(index, at, new, dropped):
    spans = [TELLING[index]]
    for reader, body in (
        (requests.read_protobuf, protobuf(spans)),
        (requests.read_json, json.dumps(document(spans)).encode()),
    ):
        read(reader, body[:at] + new + body[at + dropped :])


def test_json_nested_without_end(agent):
    assert post(agent, b'{"a":' * 100_000).status_code == 400


def test_spoilt_runs_are_never_the_servers_fault(agent):
    @settings(max_examples=25)
    @given(st.sampled_from(["adk-chain", "langgraph-command-chain", "openai-agents-astool", *INDIRECT]), st.data())
    def check(name, data):
        whole = copy.deepcopy(document(RUNS[name]))
        spans = [group["scopeSpans"][0]["spans"][0] for group in whole["resourceSpans"]]
        trace_id = data.draw(st.uuids(version=4)).hex
        for span in spans:
            span["traceId"] = trace_id
            span["startTimeUnixNano"] = data.draw(st.sampled_from([span["startTimeUnixNano"], 0, 2**63 - 1]))
        for pair in data.draw(st.lists(st.sampled_from([pair for span in spans for pair in span["attributes"]]))):
            pair["value"] = {"stringValue": data.draw(texts)}
        assert post(agent, json.dumps(whole)).status_code == 200
        let_time_pass(minutes=16)

    check()
