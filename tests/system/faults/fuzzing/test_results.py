"""What the hooks read after a call has run. They report a success only if there was one, and explain any error."""

import json

import pytest
from handrail_client.command import codex, exits
from hypothesis import given
from hypothesis import strategies as st

from tests.support.crawling import Html
from tests.support.hooks import PATCHED, command, notice  # noqa: F401
from tests.system.faults.fuzzing.inputs import (
    ODD_VALUES,
    SIGNS,
    a_byte,
    a_value,
    a_word,
    as_bytes,
    fuzz,
    no_hang,
    pumped,
    spoilt,
    written_out,
)

pytestmark = pytest.mark.once

IDS = {"session_id": "s", "tool_use_id": "c"}
OUTPUT = {"stdout": "Applied <blink>\n", "stderr": "", "interrupted": False}
BASH = IDS | {
    "hook_event_name": "PostToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "terraform apply", "run_in_background": False},
    "tool_response": OUTPUT,
    "transcript_path": "transcript.jsonl",
}
MCP = BASH | {"tool_name": "mcp__bank__refund", "tool_response": {"content": [{"type": "text", "text": "Sent"}]}}
PATCH = BASH | {"tool_name": "apply_patch", "tool_response": PATCHED}
# For each agent, the parts of an event that are enough to show that its call has not ended well.
NOT_SUCCESSES = {
    "claude": [
        {"hook_event_name": "PostToolUseFailure"},
        {"tool_response": {"interrupted": True}},
        {"tool_response": {"isError": True}},
        {"tool_name": "Bash", "tool_response": {"backgroundTaskId": "b1"}},
        {"tool_name": "Bash", "tool_input": {"command": "terraform apply &"}},
        {"tool_use_id": "another"},
    ],
    "codex": [
        {"tool_name": "mcp__bank__refund", "tool_response": {"isError": True}},
        {"tool_name": "apply_patch", "tool_response": f"Failed to find expected lines in pay.py:\n{PATCHED}"},
        {"tool_name": "Bash", "tool_input": {"command": "terraform apply &"}},
        {"session_id": "another"},
    ],
}
IN_NOTICES = [*SIGNS, *notice().splitlines(), notice().partition("<output-file>")[0], "<status>a</status><summary>"]


def ending(exit_code, call="c"):
    return {"payload": {"type": "item_completed", "item": {"id": call, "exit_code": exit_code}}}


@pytest.fixture
def transcript(tmp_path, monkeypatch):
    monkeypatch.setattr(codex, "TRANSCRIPT_WITHIN", 0)
    (file := tmp_path / "transcript.jsonl").write_text(json.dumps(ending(0)))
    return file


@pytest.fixture
def outcome_of(command, transcript):  # noqa: F811
    """Gives a hook its input after a call has started, and returns what the server then holds of that call."""

    def run(agent, given, hook="post-tool-use"):
        command.start_call()
        with no_hang():
            code, said = command.run(agent, hook, input=given)
        assert code == 0 or (code == exits.ERROR and said)
        return command.outcome()

    return run


@pytest.mark.parametrize("agent_name", NOT_SUCCESSES)
def test_a_spoilt_event_reports_a_success_or_nothing(agent_name, outcome_of):
    events = spoilt(a_value, BASH, MCP, PATCH)

    @fuzz(10, 400)
    @given(events, st.sampled_from(NOT_SUCCESSES[agent_name]), spoilt(a_word, json.dumps(BASH)))
    def check(event, failure, text):
        assert outcome_of(agent_name, event | failure) == "started"
        assert outcome_of(agent_name, event) in ("started", "succeeded")
        assert outcome_of(agent_name, as_bytes(text)) in ("started", "succeeded")

    assert [outcome_of(agent_name, event) for event in (BASH, MCP, PATCH)] == ["succeeded"] * 3
    check()


def test_a_success_is_recorded_whatever_the_call_returned(outcome_of, command, admin):  # noqa: F811
    @fuzz(6, 200)
    @given(spoilt(a_value, {"content": [OUTPUT, "Sent"]}), st.sampled_from([1, 1, 300]))
    def check(result, times):
        assert outcome_of("claude", MCP | {"tool_response": [result] * times}) == "succeeded"
        assert len(str(command.operation()["result"])) < 2500
        assert not Html(admin.browser.read(f"/p/support/handoffs/{command.call['id']}")).all("blink")

    check()


def test_only_an_exit_code_of_zero_in_codexs_transcript_is_a_success(outcome_of, transcript):
    not_zero = st.sampled_from([value for value in (*ODD_VALUES, 0.5, float("inf")) if value not in (0, "0")])

    @fuzz(10, 400)
    @given(not_zero, spoilt(a_value, ending(1)), spoilt(a_byte, as_bytes(ending(0, "c2"))))
    def check(exit_code, row, other):
        still_fails = b'"exit_code": 0' not in as_bytes(row) and b'"exit_code": "0"' not in as_bytes(row)
        rows = [as_bytes(ending(exit_code)), as_bytes(row) * still_fails, other * (b'"c"' not in other)]
        transcript.write_bytes(b"\n".join(rows))
        assert outcome_of("codex", BASH) == "started"

    check()


def test_a_background_command_succeeds_only_by_a_notice_of_its_own(outcome_of):
    def after(prompt):
        return outcome_of("claude", IDS | {"prompt": prompt}, "user-prompt-submit")

    failures = [notice(status="failed"), notice(status=""), notice(summary="Completed (exit code 1)")]

    @fuzz(10, 400)
    @given(st.sampled_from(failures), spoilt(a_word, notice("another")))
    def spoilt_notices(failure, other):
        assert after(failure + other) == after(other + failure) == "started"
        assert after(other + notice()) == "succeeded"

    @fuzz(2, 100)
    @given(pumped(IN_NOTICES))
    def long_prompts(parts):
        after(written_out(*parts) * 5)

    spoilt_notices()
    long_prompts()


def test_a_damaged_record_of_the_call_is_explained(command):  # noqa: F811
    kept = command.start_call().read_bytes()

    @fuzz(10, 300)
    @given(spoilt(a_byte, kept) | spoilt(a_value, json.loads(kept)).map(as_bytes))
    def check(data):
        (file := command.start_call()).write_bytes(data)
        code, said = command.run("claude", "post-tool-use", input=BASH)
        assert code == 0 or str(file) in said
        assert not file.exists()

    check()
