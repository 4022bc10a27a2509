import pytest

from tests.ecosystem.clients.typescript import cases_in, run_example, runner
from tests.ecosystem.frameworks.conformance import SetUpIsRefused
from tests.ecosystem.frameworks.node_hosts import NodeConformance, NodeFramework, generated_and_streamed
from tests.support.manual import snippets

CASES = cases_in("adapters.mjs", "mastra.mjs")
UNSTREAMED = [case for case in CASES if case.startswith("a workflow")]


class TestMastra(NodeConformance):
    framework = NodeFramework("mastra")
    exceptions = {
        "pause_in_a_sequence": SetUpIsRefused(
            "A workflow's agent step never ends if its agent suspends. Wait in place there.",
            error="cannot pause, because it is a step of the workflow",
        )
    }


@pytest.fixture(scope="module")
def run_case():
    with runner("mastra.mjs", "mastra-calls.mjs", "mastra-manual.mjs") as run_case:
        yield run_case


@generated_and_streamed([case for case in CASES if case not in UNSTREAMED])
def test_the_adapter(case, stream, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path, stream=stream)


@pytest.mark.parametrize("case", UNSTREAMED)
def test_suspending(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path)


@pytest.mark.parametrize("case", cases_in("mastra-calls.mjs"))
def test_calls(case, run_case, server, agent, admin, bank, tmp_path):
    run_case(case, agent, admin, tmp_path, bank=bank)


@pytest.mark.parametrize("case", cases_in("mastra-manual.mjs"))
def test_the_manual(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path, snippets=snippets("mastra", "ts"))


def test_the_example_runs(server, agent, reviewer):
    printed = run_example("examples/mastra.ts", agent, reviewer)

    assert printed == ["Refunded 500 on order-123", "The refund is made and an apology is drafted."]
    assert agent.task("SUP-16")["state"] == "done"
    assert [(each["kind"], each["status"]) for each in agent.items("/handoffs", task="SUP-16")] == [
        ("action", "approved"),
        ("delegation", "approved"),
        ("return", "approved"),
    ]
