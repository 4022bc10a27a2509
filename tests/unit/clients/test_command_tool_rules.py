"""Rules for tools, paths and hosts, and the rules that are refused at install."""

import json
import re
import shlex
from argparse import ArgumentTypeError

import pytest
from handrail_client.command import main
from handrail_client.command.claude import matches, pattern
from handrail_client.command.rules.syntax import parse_rule


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = tmp_path / "project"
    for name in (".git/HEAD", ".env", "deploy/prod.yaml", "infra/eu/main.tf", "src/app.py"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "shortcut").symlink_to("deploy")
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    return project


def installed_gate(file):
    [group] = json.loads(file.read_text())["hooks"]["PreToolUse"]
    return group["matcher"], shlex.split(group["hooks"][0]["command"])


@pytest.mark.parametrize(
    ("rule", "tool", "field", "held", "left_alone"),
    [
        ("Write(/deploy/**)", "Write", "file_path", "deploy/eu/a", "src/deploy/a"),
        ("Write(//srv/app/**)", "Write", "file_path", "/srv/app/a", "srv/app/a"),
        ("Write(/srv/app/**)", "Write", "file_path", "/srv/app/a", "/srv/other"),
        ("Write(infra/**/*.tf)", "Edit", "file_path", "infra/main.tf", "infra/main.tfvars"),
        ("Edit(k8s/**)", "Write", "file_path", "app/k8s/a", "k8s.md"),
        ("edit(*.ipynb)", "NotebookEdit", "notebook_path", "a/b.ipynb", "a/b.py"),
        ("Edit(~/.zshrc)", "Edit", "file_path", "~/.zshrc", ".zshrc"),
        ("Edit(/deploy/**)", "Edit", "file_path", "shortcut/prod.yaml", "shortcuts/prod.yaml"),
        ("Edit(/shortcut/**)", "Edit", "file_path", "deploy/prod.yaml", "src/app.py"),
        ("Edit(./Finance (2024)/**)", "Write", "file_path", "Finance (2024)/a", "Finance/a"),
        ("Read(.env)", "Edit", "file_path", "a/.env", ".envrc"),
        ("Read(deploy/**)", "Grep", "path", "deploy", "src"),
        ("Edit(/deploy/**)", "Bash", "command", "cd deploy && echo a >> new", "cat deploy/prod.yaml > /tmp/a 2>&1"),
        ("Edit(/deploy/**)", "Bash", "command", "sed -Ei s/a/b/ dep*/*", "sed -n 1p deploy/prod.yaml"),
        ("Edit(/deploy/**)", "Bash", "command", "cp src/app.py deploy", "cp deploy/prod.yaml src"),
        ("Edit(/deploy/**)", "Bash", "command", 'ls | sudo tee "$file"', 'a=$(mktemp); ls > "$a" 2> "/var/log/$b"'),
        ("Edit(/deploy/**)", "Bash", "command", "ls; apply_patch <<E\n*** Delete File: deploy/a\nE", "ls deploy"),
        ("Edit(*.tf)", "Bash", "command", "rm -r infra", "rm -r src"),
        ("Edit(*.tf)", "Bash", "command", "find . | xargs rm", 'for f in src/*.py; do touch "$f"; done'),
        ("Read(.env)", "Bash", "command", "source .env", "grep .env .gitignore; find . | xargs wc -l"),
        ("Read(~/.ssh/**)", "Bash", "command", 'base64 < "$HOME/.ssh/key"', "cat .ssh/key"),
        ("WebFetch(domain:pay.example)", "WebFetch", "url", "https://a@PAY.example.:8/", "https://a.pay.example"),
        ("WebFetch(domain:*.pay.example)", "WebFetch", "url", "https://a.b.pay.example", "https://pay.example"),
        ("WebFetch(domain:pay.example)", "WebFetch", "url", "https://pay..example", "https://other.example"),
        ("WebFetch(domain:pay.example)", "WebFetch", "url", "https://[pay.example", "https://other.example"),
        ("WebFetch(domain:pay.*)", "WebFetch", "url", "https://pay.example", "https://pay.other.example"),
        ("Agent(Explore)", "Task", "subagent_type", "Explore", "Plan"),
        ("Agent(model:op*)", "Agent", "model", "opus", "haiku"),
        ("Skill(deploy *)", "Skill", "skill", "deploy", "deployed"),
        ("mcp__pay(currency:EUR)", "mcp__pay__refund", "currency", "EUR", "USD"),
    ],
)
def test_an_installed_rule_reaches_its_calls_and_no_others(project, rule, tool, field, held, left_alone):
    assert main(["claude", "install", rule]) == 0

    matcher, _ = installed_gate(project / ".claude/settings.local.json")
    assert re.search(matcher, tool)
    assert matches(pattern(rule), tool, {field: held}, project)
    assert not matches(pattern(rule), tool, {field: left_alone}, project)


@pytest.mark.parametrize(
    ("rule", "held", "left_alone"),
    [
        ("mcp__stripe", "mcp__stripe__refund", "mcp__stripe_test__refund"),
        ("mcp__my.bank__get_*", "mcp__my_bank__get_balance", "mcp__my_bank__refund"),
        ("mcp__*", "mcp__stripe__refund", "Bash"),
        ("Edit", "Write", "Bash"),
        ("bash(*)", "Monitor", "BashOutput"),
    ],
)
def test_a_rule_for_a_whole_tool_or_server(project, rule, held, left_alone):
    assert main(["claude", "install", rule]) == 0

    matcher, _ = installed_gate(project / ".claude/settings.local.json")
    for tool, expected in ((held, True), (left_alone, False)):
        assert (bool(re.search(matcher, tool)), matches(pattern(rule), tool, {}, project)) == (expected, expected)


@pytest.mark.parametrize(
    ("agent", "rule", "why"),
    [
        ("claude", "Bsh(terraform *)", "Did you mean Bash?"),
        ("claude", "terraform", "write 'Bash(COMMAND *)'"),
        ("claude", "mcp_stripe", "mcp__SERVER"),
        ("claude", "mcp__stripe__", "mcp__SERVER"),
        ("claude", "Bash(terraform *), Edit(deploy/**)", "several rules"),
        ("claude", 'Bash("terraform *")', "leave out the quotes"),
        ("claude", "Bash(^terraform.*)", "not a regular expression"),
        ("claude", "Bash(command:rm *)", "leave out `command:`"),
        ("claude", "Bash(git:* push)", "only at the end"),
        ("claude", "Edit(../other/**)", "cannot have `..`"),
        ("claude", "Edit(*.{tf,tfvars})", "braces"),
        ("claude", "Edit($HOME/a)", "`~/`"),
        ("claude", r"Edit(deploy\prod)", "separate folders"),
        ("claude", "Edit(!a.tf)", "there is none"),
        ("claude", "Edit(a[)", "not a valid gitignore pattern"),
        ("claude", "WebFetch(pay.example)", "domain:HOST"),
        ("claude", "WebFetch(domain:https://pay.example/)", "domain:HOST"),
        ("claude", "WebFetch(domain:.pay.example)", "empty or too long"),
        ("claude", "TodoWrite(deploy)", "TodoWrite alone"),
        ("codex", "WebSearch", "Codex calls its hooks for no tool named WebSearch"),
        ("codex", "Read", "Read(PATH)"),
    ],
)
def test_a_rule_that_could_never_match_is_refused(project, capsys, agent, rule, why):
    assert main([agent, "install", "Bash(git push *)", rule]) == 90

    assert why in capsys.readouterr().err
    assert not (project / f".{agent}").exists()


def test_a_tool_that_is_newer_than_the_command_can_be_named(project):
    assert main(["claude", "install", "--tool", "Deploy", "Deploy"]) == 0

    assert installed_gate(project / ".claude/settings.local.json")[0] == "^(Deploy)$"


def test_in_a_users_settings_a_leading_slash_starts_at_their_folder(project):
    file = project.parent / ".claude/settings.json"

    assert main(["claude", "install", "--settings", str(file), "Edit(/agents/**)"]) == 0

    _, command = installed_gate(file)
    assert command[command.index("--root") + 1] == str(file.parent)


def test_a_rule_with_a_nul_character_is_refused():
    with pytest.raises(ArgumentTypeError, match="NUL character"):
        parse_rule("Edit(a\0b/c)")
