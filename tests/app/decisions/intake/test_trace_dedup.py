"""A handoff that an adapter reports and a trace shows."""

import time

import pytest

from handoffs.models import Handoff
from handrail.traces.processing import run_due
from tests.app.traces.spans import Trace, handoffs, recorded, routes, send
from tests.support.clients import later, ok

CHAT = {"gen_ai.conversation.id": "chat"}
SORTS = {
    "live": {},
    "observed": {"observed": True},
    "bare": {"observed": True, "action": None, "sources": []},
}


def traced(*calls, values=CHAT):
    trace = Trace(began=int(time.time() * 1000))
    for n, call in enumerate(calls):
        trace.transfer("a", "b", n * 10, values=values, call=call)
    return trace


def report(agent, sort="live", task_ref="chat", route=("a", "b"), **run):
    return agent.hand_off(*route, task_ref=task_ref, run={"framework": "test", **run}, **SORTS[sort])


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("trace_first", [True, False])
@pytest.mark.parametrize("calls", [("c1", "c2", "c3"), (None, None, None)])
def test_it_counts_once_and_a_real_repeat_counts_again(sort, trace_first, calls, agent, routing):
    trace = traced(*calls)
    if trace_first:
        send(agent, trace.spans)
    for call in ("c1", "c2"):
        report(agent, sort, thread_id="chat", call_id=call)
    send(agent, trace.spans)

    assert routes() == [("a", "b")] * 3
    assert sum(not handoff.observed for handoff in handoffs()) == (2 if sort == "live" else 0)
    assert agent.task("chat")["loop"] is None
    with later(days=2):
        run_due()
        send(agent, trace.spans)
    assert len(routes()) == 3


@pytest.mark.parametrize("trace_first", [True, False])
@pytest.mark.parametrize("shared", ["thread_id", "trace_id", "call_id", "only the moment"])
def test_the_two_need_not_name_the_same_task(shared, trace_first, agent):
    trace = traced("c1", values=CHAT if shared == "thread_id" else None)
    run = {"thread_id": "chat", "trace_id": trace.id, "call_id": "c1"}
    if trace_first:
        send(agent, trace.spans)
    report(agent, task_ref="SUP-1", route=("A", "B"), **{name: run[name] for name in run.keys() & {shared}})
    send(agent, trace.spans)
    assert [(handoff.task.ref, handoff.status) for handoff in handoffs()] == [("SUP-1", "pending")]


@pytest.mark.parametrize(
    "other", [{"call_id": "c2"}, {"trace_id": "f" * 32}, {"task_ref": "SUP-1"}, {"route": ("b", "a")}]
)
def test_reports_that_differ_are_two_handoffs(other, agent):
    report(agent, **other)
    send(agent, traced("c1").spans)
    assert len(routes()) == 2


def test_a_report_from_long_ago_is_another_handoff(agent):
    with later(days=-1):
        report(agent, "observed")
    send(agent, traced(None).spans)
    assert len(routes()) == 2


def test_a_trace_never_stands_in_for_a_review(agent, reviewer):
    send(agent, traced("c1").spans)
    live = report(agent, call_id="c1")

    assert (live["status"], live["flags"], len(agent.cards())) == ("pending", [], 1)
    assert agent.task("chat")["owner"] == "a"
    assert str(Handoff.objects.get(observed=True).superseded_by) == live["id"]
    assert reviewer.reject(live)["status"] == "rejected"


def test_the_trace_pairs_with_the_attempt_that_went_ahead(agent, reviewer):
    reviewer.reject(agent.hand_off("a", "b", "Too much", task_ref="chat"))
    reviewer.approve(report(agent))
    send(agent, traced(None, None).spans)
    assert sorted(handoff.status for handoff in handoffs()) == ["approved", "recorded", "rejected"]


def test_a_rejected_call_that_the_trace_shows_is_not_recorded_as_made(agent, reviewer):
    reviewer.reject(report(agent, call_id="c1"))
    send(agent, traced("c1").spans)
    assert [handoff.status for handoff in handoffs()] == ["rejected"]


def test_an_adapters_return_closes_the_delegation_that_a_trace_showed_first(agent):
    send(agent, recorded("openai-agents-astool"))
    (first,) = handoffs()
    common = {"task_ref": first.task.ref, "observed": True}
    again = ok(agent.post("/handoffs", {"kind": "delegation", "from": "triage", "to": "researcher", **common}), 200)
    back = agent.report("researcher", **common)
    assert again["id"] == str(first.pk) == str(Handoff.objects.get(pk=back["id"]).closes)


def test_lists_and_timelines_show_only_the_adapters_report(agent, viewer):
    send(agent, traced("c1").spans)
    live, replaced = report(agent, call_id="c1"), Handoff.objects.get(observed=True)

    timeline = agent.items("/tasks/chat/timeline")
    assert [handoff["id"] for handoff in agent.items("/handoffs")] == [live["id"]]
    assert [entry["handoff"]["id"] for entry in timeline if entry["handoff"]] == [live["id"]]
    assert timeline[0]["type"] == "task.created"
    page = viewer.browser.read("/p/support/tasks/chat")
    assert (live["id"] in page, str(replaced.pk) in page) == (True, False)
