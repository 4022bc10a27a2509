"""What the hooks read from a coding agent: its events, transcripts, commands, patches, rules and settings."""

import io
import json
from argparse import ArgumentTypeError
from contextlib import suppress

import httpx
import pytest
from handrail_client import flows
from handrail_client.command import claude, claude_settings
from handrail_client.command.evidence import file_changes, transcripts
from handrail_client.command.exits import Unusable
from handrail_client.command.hooks import settings
from handrail_client.command.parser import parser
from handrail_client.command.rules.checking import check_rules
from handrail_client.command.rules.matching import ToolCall, is_held
from handrail_client.command.rules.paths import Folders
from handrail_client.command.rules.syntax import parse_rule
from handrail_client.context import with_context
from hypothesis import example, given
from hypothesis import strategies as st

from handoffs.compare.patched_files import files_in
from handoffs.parsing.documents import read_document
from tests.system.faults.fuzzing.inputs import (
    SIGNS,
    a_value,
    a_word,
    as_bytes,
    fuzz,
    no_hang,
    pumped,
    spoilt,
    written_out,
)
from tests.unit.clients.test_command_shell_rules import HELD

RULES = ["Bash(terraform *)", "Edit(/deploy/**/*.[ty]f)", "Read(~/a/*)", "WebFetch(domain:*.example.com)", "mcp__bank"]
SHELL = [*SIGNS, ";", "$(", "${", "$a", "a=", "<<A\n", "{a,b}", "sh -c ", "eval ", "env ", "cd a; ", "if a; then "]
PATCH = (
    "*** Begin Patch\n*** Update File: pay.py\n*** Move to: paid.py\n@@ def pay():\n-    send(1)\n+    send(2)\n"
    "*** End of File\n*** Add File: new.py\n+go()\n*** Delete File: old.py\n*** End Patch"
)
CHANGES = [
    ["apply_patch", {"command": PATCH}],
    ["Write", {"file_path": "pay.py", "content": "go()\n"}],
    ["MultiEdit", {"file_path": "pay.py", "edits": [{"old_string": "1", "new_string": "2", "replace_all": True}]}],
]
CLAUDE_ROWS = [
    {"type": "user", "message": {"content": "Deploy the fix"}},
    {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "cd a\nmake"}}]},
    },
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "c", "content": "3 passed"}]}},
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "The tests pass."}]}},
]
CODEX_ROWS = [
    {"payload": {"type": "item_completed", "item": item}}
    for item in (
        {"type": "UserMessage", "content": [{"text": "Deploy the fix"}]},
        {"type": "CommandExecution", "command": ["bash", "-lc", "pytest"], "aggregated_output": "3 passed"},
        {"type": "McpToolCall", "tool": "ask", "result": {"content": [{"type": "text", "text": "Yes"}]}},
    )
]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(transcripts, "WRITTEN_WITHIN", 0)
    (tmp_path / "pay.py").write_text("def pay():\n    send(1)\n")
    (tmp_path / "old.py").write_text("stop()\n")
    return Folders(tmp_path, tmp_path, tmp_path)


def test_a_command_is_read_in_time_and_one_that_follows_a_held_command_is_held(folders):
    rules = list(map(parse_rule, RULES))
    commands = [*HELD, "sed -i s/a/b/ deploy/{a,b}.tf", "cd deploy && cat > a.tf <<A\n$b\nA"]

    def holds(command):
        with no_hang():
            return is_held(rules, ToolCall("Bash", {"command": command}, folders))

    @fuzz(60, 2500)
    @given(spoilt(a_word, *commands))
    def spoilt_commands(command):
        holds(command)
        assert holds(f"terraform apply\n{command}")

    @fuzz(1, 15)
    @given(pumped(SHELL))
    def long_commands(parts):
        holds(written_out(*parts))

    spoilt_commands()
    long_commands()


@pytest.mark.filterwarnings("ignore:Possible (nested )?set:FutureWarning")  # `re` says so of a pattern such as `[[a]`
def test_a_rule_that_can_be_installed_can_be_applied(folders):
    calls = [*CHANGES, ["Bash", {"command": "cat ~/a/b > deploy/a.tf"}], ["WebFetch", {"url": "https://a.example.com"}]]

    @fuzz(40, 2000)
    @given(spoilt(a_word, *RULES))
    def check(text):
        with suppress(ArgumentTypeError, Unusable), no_hang():
            check_rules(rules := [parse_rule(text)], claude_settings.TOOLS, "Claude Code")
            for tool, arguments in calls:
                assert is_held(rules, ToolCall(tool, arguments, folders)) in (True, False)

    check()


def test_a_change_to_files_gives_diffs_that_the_server_can_read_or_none(folders):
    assert all(file_changes.artifacts_of(*change, folders) for change in CHANGES)

    @fuzz(15, 800)
    @example(("apply_patch", {"command": ["apply_patch", PATCH]}))
    @given(st.one_of(spoilt(a_value, arguments).map(lambda a, tool=tool: (tool, a)) for tool, arguments in CHANGES))
    def check(change):
        for artifact in file_changes.artifacts_of(*change, folders):
            assert files_in(artifact["content"]) is not None

    check()


@pytest.mark.parametrize(
    ("read", "rows"),
    [(transcripts.of_claude_code, CLAUDE_ROWS), (transcripts.of_codex, CODEX_ROWS)],
    ids=["claude", "codex"],
)
def test_a_transcript_never_makes_the_server_refuse_the_request(read, rows, folders):
    file = folders.project / "transcript.jsonl"

    def sent(rows):
        file.write_bytes(b"\n".join(map(as_bytes, rows)))
        document = with_context({"kind": "action", "tool": "Bash"}, lambda: read({"transcript_path": str(file)}))
        read_document(json.dumps(document).encode(), content_type="application/json")
        return document.get("run", {}).get("context", [])

    @fuzz(40, 2000)
    @given(spoilt(a_value, rows))
    def check(rows):
        assert all(isinstance(turn["text"], str) for turn in sent(rows))

    assert len(sent(rows)) == 3
    check()


def test_a_held_command_is_denied_without_an_approval_whatever_else_its_event_says(folders, monkeypatch, capsys):
    refusal = httpx.Response(403, json={"code": "forbidden", "detail": "No."})
    monkeypatch.setattr(flows, "_options", lambda url: {"transport": httpx.MockTransport(lambda _: refusal)})
    monkeypatch.setenv("HANDRAIL_URL", "http://localhost")
    monkeypatch.setenv("HANDRAIL_KEY", "key")
    options = parser().parse_args(["claude", "pre-tool-use", "--task", "T-1", "Bash(terraform *)"])
    rest = {"session_id": "s", "tool_use_id": "c", "cwd": "infra", "transcript_path": "a.jsonl", "agent_id": "a"}

    @fuzz(15, 500)
    @given(spoilt(a_value, rest | {"tool_input": {"description": "Deploy", "timeout": 5, "run_in_background": False}}))
    def check(event):
        if isinstance(event.get("tool_input"), dict):
            event["tool_input"]["command"] = "terraform apply"
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(as_bytes(event | {"tool_name": "Bash"}))))
        claude.pre_tool_use(options)
        assert json.loads(capsys.readouterr().out)["hookSpecificOutput"]["permissionDecision"] == "deny"

    check()


def test_settings_get_the_hook_or_are_left_alone(folders):
    file, ours = folders.project / "settings.json", settings.hook("claude", "session-start")
    theirs = {"model": "large", "hooks": {"SessionStart": [{"matcher": "a", "hooks": [{"command": "date"}]}]}}

    @fuzz(40, 800)
    @example(b'{"model": "\\ud800"}')
    @given((spoilt(a_value, theirs) | spoilt(a_word, json.dumps(theirs))).map(as_bytes))
    def check(before):
        file.write_bytes(before)
        try:
            settings.write(file, {"SessionStart": ours}, [], "Claude Code")
        except Unusable:
            assert file.read_bytes() == before
        else:
            assert json.loads(file.read_bytes())["hooks"]["SessionStart"][-1] == ours

    check()
