"""The Connect page reports traces that may hold a handoff which could not be read."""

import pytest

from handrail.traces import unread
from handrail.traces.models import TraceCheck
from tests.app.connect.test_page import PAGE, text_of
from tests.app.traces.spans import Trace, let_time_pass, recorded, routes, send
from tests.support.backups import contents, taken
from tests.support.clients import later, ok

HEADING = "Handoffs may be missing"


def two_agents(scope="acme.agents", second="billing", **resource):
    """The spans are the root and then each agent."""
    trace = Trace(scope, **resource)
    root = trace.span("request", None, 0, 30)
    trace.agent("desk", root, 1, 10)
    trace.agent(second, root, 11, 20)
    return trace


def reasons(project):
    return [row.reason for row in unread.latest(project)]


def test_it_names_the_instrumentation_the_agents_and_what_to_do(agent, viewer, outsider):
    trace = two_agents()
    send(agent, trace.spans)
    let_time_pass(seconds=11)

    text = text_of(viewer)
    for words in ("no handoff could be read", "acme.agents", "desk, billing", trace.id, "with an adapter"):
        assert words in text
    assert HEADING not in text_of(outsider, "/p/other/connect")


@pytest.mark.parametrize(
    ("run", "advice"),
    [("vercel-ai-router-unwrapped", "inside one parent span"), ("traceloop-astool", "such as OpenInference")],
)
def test_the_advice_fits_what_is_missing(run, advice, agent, viewer):
    send(agent, recorded(run))
    let_time_pass(seconds=11)
    assert advice in text_of(viewer)


def test_a_handoff_whose_agent_span_is_lost_is_reported(agent, viewer):
    send(agent, Trace().transfer("desk", "billing").spans[1:])
    let_time_pass(minutes=16)
    assert "no sampler or filter drops" in text_of(viewer)


@pytest.mark.parametrize(
    ("tool", "is_reported"),
    [
        ("handoff_to_legal", True),
        ("transfer_to_qa_lead", True),
        ("transfer_to_savings", False),
        ("handoff_to_human", False),
    ],
)
def test_a_tool_that_no_agent_follows_is_reported_if_it_asked_for_one(tool, is_reported, agent, project):
    trace, another = Trace("gen_ai"), Trace("gen_ai")
    trace.tool(tool, trace.agent("desk", None, 0, 9), 1, 2)
    another.agent("QA-Lead", None, 10, 19)
    send(agent, trace.spans + another.spans)
    let_time_pass(seconds=11)
    assert reasons(project) == ["no_receiver"] * is_reported


def test_one_agent_that_runs_twice_is_not_reported(agent, project):
    send(agent, two_agents(second="Desk").spans)
    let_time_pass(seconds=11)
    assert (reasons(project), TraceCheck.objects.count()) == ([], 0)


def test_nothing_is_said_while_the_trace_is_arriving(agent, project):
    root, *agents = two_agents().spans
    send(agent, agents)
    let_time_pass(minutes=5)
    assert reasons(project) == []

    send(agent, [root])
    let_time_pass(seconds=1)
    assert reasons(project) == []
    let_time_pass(seconds=11)
    assert reasons(project) == ["no_handoff"]


def test_a_trace_whose_root_never_comes_is_reported_in_the_end(agent, project):
    send(agent, two_agents().spans[1:])
    let_time_pass(minutes=16)
    assert reasons(project) == ["no_handoff"]


def test_a_late_span_that_shows_the_handoff_withdraws_the_report(agent, project):
    trace = two_agents()
    send(agent, trace.spans)
    let_time_pass(seconds=11)
    assert reasons(project) == ["no_handoff"]

    trace.tool("handoff", trace.spans[1][2]["spanId"], 8, 9)
    send(agent, trace.spans)
    let_time_pass(seconds=11)
    assert (routes(), reasons(project)) == ([("desk", "billing")], [])


def test_a_handoff_that_an_adapter_reported_is_not_missing(agent, project):
    trace = two_agents(**{"handrail.task_ref": "SUP-1"})
    agent.hand_off("desk", "billing", run={"trace_id": trace.id})
    send(agent, trace.spans)
    let_time_pass(seconds=11)
    assert reasons(project) == []


def test_names_from_spans_stay_text(agent, viewer):
    send(agent, two_agents("<i>scope</i>", "<i>agent</i>").spans)
    let_time_pass(seconds=11)
    page = viewer.browser.read(PAGE)
    assert ("<i>" in page, page.count("&lt;i&gt;agent")) == (False, 1)


def test_what_is_kept_is_bounded_and_a_busy_instrumentation_hides_no_other(agent, project, monkeypatch):
    monkeypatch.setattr(unread, "MOST_KEPT", 30)
    send(agent, two_agents("rare").spans)
    send(agent, [span for _ in range(35) for span in two_agents("busy").spans])
    let_time_pass(seconds=11)
    assert [(row.scope, row.traces) for row in unread.latest(project)] == [("busy", 20), ("rare", 1)]

    send(agent, [span for number in range(15) for span in two_agents(f"scope {number}").spans])
    let_time_pass(seconds=11)
    assert (TraceCheck.objects.count(), len(unread.latest(project))) == (30, 10)


def test_a_report_outlives_its_spans_and_ends_after_a_week(agent, project):
    send(agent, two_agents().spans)
    let_time_pass(seconds=11)
    let_time_pass(days=6)
    with later(days=6):
        assert reasons(project) == ["no_handoff"]
    let_time_pass(days=8)
    assert not TraceCheck.objects.exists()


def test_reports_are_in_a_backup(transactional_db, agent):
    send(agent, two_agents().spans)
    let_time_pass(seconds=11)
    (row,) = contents(taken())["otlp.tracecheck"]
    assert "acme.agents" in row


def test_erasing_a_task_removes_its_reports_even_after_its_spans_have_gone(agent, admin, project):
    agent.hand_off()
    send(agent, two_agents("erased", **{"handrail.task_ref": "sup-1"}).spans + two_agents("kept").spans)
    let_time_pass(seconds=11)
    let_time_pass(days=2)
    assert len(unread.latest(project)) == 2

    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))
    assert list(TraceCheck.objects.values_list("scope", flat=True)) == ["kept"]
