"""The manual's table says what the suite runs."""

from tests.ecosystem.frameworks import (
    test_adk_and_autogen,
    test_ai_sdk,
    test_langgraph,
    test_mastra,
    test_openai_agents,
)
from tests.ecosystem.frameworks.conformance import CASES, Conformance
from tests.support.manual import DOCS

SUITES = {
    "OpenAI Agents": test_openai_agents.TestOpenAIAgents,
    "LangGraph": test_langgraph.TestLangGraph,
    "ADK": test_adk_and_autogen.TestAdk,
    "AutoGen": test_adk_and_autogen.TestAutoGen,
    "AI SDK": test_ai_sdk.TestAiSdk,
    "Mastra": test_mastra.TestMastra,
}


def table():
    rows, notes = [["Case", *SUITES], ["---"] * (len(SUITES) + 1)], []
    for name, case in CASES.items():
        rows.append([case.title])
        for framework, suite in SUITES.items():
            if exception := suite.exceptions.get(name):
                notes.append(f"{len(notes) + 1}. {framework}: {exception.reason}")
                rows[-1].append(f"{'Refused' if name in suite.cases_to_run() else 'Does not apply'} ({len(notes)})")
            else:
                rows[-1].append("Passes")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *notes])


def test_the_manual_has_the_table_of_what_each_framework_runs():
    assert f"\n\n{table()}\n\n" in (DOCS / "conformance.md").read_text(), f"It should have:\n\n{table()}"


def test_no_framework_replaces_or_skips_the_cases():
    for suite in SUITES.values():
        marks = {mark.name for kind in suite.__mro__ for mark in vars(kind).get("pytestmark", [])}

        assert suite.test_conformance is Conformance.test_conformance
        assert not marks & {"skip", "skipif", "xfail"}
