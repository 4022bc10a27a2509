"""The hooks, given the input that Claude Code's documentation describes."""

import json
import re
from pathlib import Path

import pytest
from handrail_client.command.claude import matches, pattern

from tests.ecosystem.clients.command_support import asked, ended, outcomes
from tests.ecosystem.clients.python_support import allow_actions, meanwhile

PUSH = {"command": "cd app && git push --force", "description": "Push"}
GATE = ("claude", "pre-tool-use")


def event(name="PreToolUse", tool_input=PUSH, **more):
    ids = {"session_id": "session-1", "tool_use_id": "toolu_1"}
    return json.dumps({"hook_event_name": name, "tool_name": "Bash", "tool_input": tool_input, **ids, **more})


def answer(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["hookSpecificOutput"]


def denial(done):
    assert answer(done)["permissionDecision"] == "deny"
    return answer(done)["permissionDecisionReason"]


def test_the_installed_hooks_brief_gate_edit_and_report(shell, agent, approver):
    approver.approve(agent.propose("Never force a push", rule=True))
    file, theirs = shell.folder / ".claude/settings.local.json", {"hooks": [{"type": "command", "command": "true"}]}
    file.parent.mkdir()
    file.write_text(json.dumps({"model": "any", "hooks": {"PreToolUse": [theirs]}}), encoding="utf-8-sig")
    shell.agent("claude", "install", "Write")
    shell.agent("claude", "install", "Bash(git push:*)", "mcp__pay__*")
    settings = json.loads(file.read_text())
    first, gate = settings["hooks"]["PreToolUse"]
    assert (settings["model"], first) == ("any", theirs)
    names = ("Bash", "BashOutput", "Write", "mcp__pay__refund")
    assert [name for name in names if re.search(gate["matcher"], name)] == ["Bash", "mcp__pay__refund"]

    def hook(name):
        return shell.start("sh", "-c", settings["hooks"][name][-1]["hooks"][0]["command"])

    assert "Never force a push" in answer(ended(hook("SessionStart"), event("SessionStart")))["additionalContext"]
    other = ended(hook("PreToolUse"), event(tool_input={"command": "git status"}))
    assert (other.returncode, other.stdout) == (0, "")

    process = hook("PreToolUse")
    waiting, edited = meanwhile(ended, process, event()), {"command": "git push"}
    action = approver.approve(asked(approver, process), edit={"arguments": edited})
    allowed = answer(waiting.result(30))
    assert (allowed["permissionDecision"], allowed["updatedInput"]) == ("allow", PUSH | edited)

    ended(hook("PostToolUse"), event("PostToolUse", edited, tool_response={"stdout": "done"}))
    assert approver.reread(action)["operation"]["result"] == {"stdout": "done"}
    assert "done before" in denial(ended(hook("PreToolUse"), event()))

    moved = gate["hooks"][0]["command"].replace("handrail-agent", "handrail-agent-gone")
    assert shell.run("sh", "-c", moved).returncode == 2


def test_a_late_verdict_is_picked_up_by_the_same_call(shell, reviewer):
    assert "The card stays open" in denial(shell.agent(*GATE, "--timeout", "1", input=event()))
    reviewer.reject(reviewer.cards()[0], "Never force")

    assert "Never force" in denial(shell.agent(*GATE, input=event(tool_use_id="toolu_2")))


def test_a_failed_call_is_not_written_off(shell, admin):
    allow_actions(admin)
    allowed = answer(shell.agent(*GATE, input=event()))
    assert (allowed["permissionDecision"], "updatedInput" in allowed) == ("allow", False)

    assert shell.agent("claude", "post-tool-use", input=event("PostToolUseFailure")).returncode == 0

    assert admin.items("/handoffs")[0]["operation"]["state"] == "started"


@pytest.mark.parametrize("response", [{"backgroundTaskId": "b1"}, {"interrupted": True}])
def test_a_call_that_has_not_ended_is_not_a_success(shell, admin, response):
    allow_actions(admin)
    shell.agent(*GATE, input=event())

    assert shell.agent("claude", "post-tool-use", input=event("PostToolUse", tool_response=response)).returncode == 0

    assert outcomes(admin) == ["started"]


def test_another_folder_or_a_tools_own_description_makes_another_request(shell, reviewer):
    calls = [event(cwd=f"/project/{folder}") for folder in ("staging", "production")]
    calls += [event(tool_name="mcp__pay__invoice", tool_input={"description": text}) for text in ("Rent", "Fees")]
    for call in calls:
        shell.agent(*GATE, "--timeout", "0", input=call)

    assert len(reviewer.cards()) == 4
    assert reviewer.items("/handoffs")[1]["document"]["state"] == {"folder": "/project/production"}


def test_the_card_says_why_a_command_that_matches_no_rule_is_held(shell, reviewer):
    shell.agent(*GATE, "Bash(git push *)", "--timeout", "0", input=event(tool_input={"command": "$tool push"}))

    page = reviewer.browser.read(reviewer.cards()[0]["url"].removeprefix(reviewer.url))
    assert "Held because the program that it runs is only known when it runs." in page


def test_an_edit_that_is_no_command_is_not_run_and_frees_the_request(shell, reviewer):
    shell.agent(*GATE, "--timeout", "0", input=event())
    reviewer.approve(reviewer.cards()[0], edit={"arguments": {"comand": "git push"}})

    assert "`command` must be text" in denial(shell.agent(*GATE, input=event(tool_use_id="toolu_2")))
    assert reviewer.items("/handoffs")[0]["status"] == "withdrawn"


def test_hooks_that_the_first_release_installed_hold_all_that_they_did(shell, admin):
    allow_actions(admin)
    command = "handrail-agent claude pre-tool-use 'Bash(git push*)' 'Write(deploy/*.yaml)' 'mcp__pay__*(a:b)' || exit 2"
    (shell.folder / ".claude").mkdir()
    settings = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}
    (shell.folder / ".claude/settings.local.json").write_text(json.dumps(settings))
    write = event(tool_name="Write", tool_input={"file_path": "app/deploy/eu/prod.yaml"})

    for call in (event(), write, event(tool_name="mcp__pay__refund", tool_input={"amount": 5})):
        assert answer(shell.run("sh", "-c", command, input=call))["permissionDecision"] == "allow"

    assert "claude install` again" in shell.agent("claude", "session-start", input=event()).stdout
    shell.agent("claude", "install", "Bash(git push*)")
    assert "systemMessage" not in shell.agent("claude", "session-start", input=event()).stdout


def test_without_the_shell_parser_the_gate_denies_and_the_other_commands_work(shell, tmp_path):
    (tmp_path / "tree_sitter.py").write_text("raise ModuleNotFoundError(\"No module named 'tree_sitter'\")")
    without = {"PYTHONPATH": str(tmp_path)}

    assert "installed again" in denial(shell.agent(*GATE, "Bash(git push *)", input=event(), **without))
    assert shell.agent("claude", "install", "Bash", **without).returncode == 90
    assert shell.agent("init", "SUP-2", **without).returncode == 0


def test_the_gate_denies_on_any_error_and_before_its_timeout(shell, faulty, nowhere):
    faulty.faults = {"": ["hang"]}
    stuck = meanwhile(shell.agent, *GATE, "--timeout", "0", input=event(), HANDRAIL_URL=faulty.url)

    assert "not a JSON object" in denial(shell.agent(*GATE, input="{"))
    assert "HANDRAIL_KEY" in denial(shell.agent(*GATE, input=event(), HANDRAIL_KEY=""))
    assert "unreachable" in denial(shell.agent(*GATE, "--retry-for", "0", input=event(), HANDRAIL_URL=nowhere))
    start = shell.agent("claude", "session-start", "--retry-for", "0", input=event(), HANDRAIL_URL=nowhere)
    assert "could not be read" in answer(start)["additionalContext"]
    assert "did not answer in time" in denial(stuck.result(30))


@pytest.mark.parametrize(
    ("written", "tool", "given", "gated"),
    [
        ("Bash(git push*)", "Bash", {"command": "make && (git  push)"}, True),
        ("Bash(git push*)", "Bash", {"command": "echo git push"}, False),
        ("Bash(git push *)", "Bash", {"command": "git push"}, True),
        ("Edit(deploy/*)", "Edit", {"file_path": "/project/src/../deploy/prod.yaml"}, True),
        ("Edit(./.env)", "Edit", {"file_path": "/project/.env"}, True),
        ("Edit(deploy/*)", "Edit", {"file_path": "/project/src/app.py"}, False),
        ("WebFetch(domain:pay.example)", "WebFetch", {"url": "https://pay.example/refund"}, True),
        ("mcp__pay__*(large)", "mcp__pay__refund", {"amount": 5}, True),
        ("Write", "Read", {}, False),
    ],
)
def test_patterns(written, tool, given, gated):
    assert matches(pattern(written), tool, given, Path("/project")) is gated
