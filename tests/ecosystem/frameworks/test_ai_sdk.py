import pytest

from tests.ecosystem.clients.typescript import cases_in, run_example, runner
from tests.ecosystem.frameworks.conformance import DoesNotApply
from tests.ecosystem.frameworks.node_hosts import NodeConformance, NodeFramework, generated_and_streamed
from tests.support.manual import snippets


class TestAiSdk(NodeConformance):
    framework = NodeFramework("ai-sdk")
    exceptions = {"pause_in_a_sequence": DoesNotApply("The AI SDK has no workflows: your own code orders the steps.")}


@pytest.fixture(scope="module")
def run_case():
    with runner("ai-sdk.mjs", "ai-sdk-calls.mjs", "edits.mjs", "ai-sdk-manual.mjs") as run_case:
        yield run_case


@generated_and_streamed(cases_in("adapters.mjs", "ai-sdk.mjs"))
def test_the_adapter(case, stream, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path, stream=stream)


@pytest.mark.parametrize("case", cases_in("ai-sdk-calls.mjs", "edits.mjs"))
def test_calls(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path)


@pytest.mark.parametrize("case", cases_in("ai-sdk-manual.mjs"))
def test_the_manual(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path, snippets=snippets("ai-sdk", "ts"))


def test_the_example_runs(server, agent, reviewer):
    printed = run_example("examples/ai-sdk.ts", agent, reviewer)

    assert printed == ["Refunded 500 on order-123", "The refund is made and an apology is drafted."]
    assert [(each["kind"], each["status"]) for each in agent.items("/handoffs", task="SUP-15")] == [
        ("action", "approved"),
        ("delegation", "approved"),
        ("return", "approved"),
    ]
