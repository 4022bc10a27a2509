"""The commands and their options."""

import argparse
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

from handrail_client.command import claude, claude_settings, codex, codex_settings, notes, pushes, running, task_file
from handrail_client.command.hooks import DENY_AFTER
from handrail_client.command.rules.syntax import parse_rule


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="handrail-agent",
        description="Handrail for coding agents and shell scripts. It reads HANDRAIL_URL and HANDRAIL_KEY.",
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    init = _add(commands, "init", task_file.init, "Name this repository's task in .handrail", connects=False)
    init.add_argument("task")

    note = _add(commands, "note", notes.note, "Save a Markdown file as a note")
    note.add_argument("file", nargs="?", help="default: HANDOFF.md, here or at the repository's top; - reads stdin")

    briefing = _add(commands, "briefing", notes.briefing, "Print the briefing")
    briefing.add_argument("--json", action="store_true")
    briefing.add_argument("--max-chars", type=int, metavar="N")

    run = _add(commands, "run", running.run, "Run a command once it is approved", waits=True)
    run.add_argument("--summary", default="", help="why, for the reviewer")
    run.add_argument("--tool", default="shell", help="its name in the policy (default: shell)")
    run.add_argument("--once", default="", metavar="NAME", help="an operation key: under it, the command runs once")
    run.add_argument(
        "--harmless-exit",
        type=int,
        action="append",
        default=[],
        metavar="CODE",
        help="an exit code that means that nothing happened; can be repeated",
    )
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")

    git = commands.add_parser("git", help="Hold pushes for approval").add_subparsers(required=True, metavar="COMMAND")
    _add(git, "install", pushes.install, "Write this repository's pre-push hook", connects=False)
    push = _add(git, "pre-push", pushes.pre_push, "The hook itself", waits=True)
    push.add_argument("remote")
    push.add_argument("url")
    _add(git, "confirm-push", pushes.confirm_push, "Started by the hook, to report what came of the push")

    in_claude = commands.add_parser("claude", help="Claude Code hooks").add_subparsers(required=True, metavar="COMMAND")
    _, before = _add_hooks(in_claude, claude, claude_settings.install, ".claude/settings.local.json")
    before.add_argument("--root", metavar="FOLDER", help="where a rule's /path starts; default: the project")
    _add(in_claude, "user-prompt-submit", claude.user_prompt_submit, "The hook that reports background commands")

    in_codex = commands.add_parser("codex", help="Codex hooks").add_subparsers(required=True, metavar="COMMAND")
    for hook in _add_hooks(in_codex, codex, codex_settings.install, ".codex/hooks.json"):
        hook.add_argument("--project", metavar="FOLDER", help="default: the repository that the hook runs in")
        hook.set_defaults(root=".")
    return top


def _add_hooks(
    commands: Any, agent: ModuleType, do_install: Callable[[argparse.Namespace], None], file: str
) -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    """The commands that both agents have. It returns those for SessionStart and PreToolUse."""
    rules = "the calls to hold, such as Write, 'Bash(git push *)' or mcp__stripe"
    install = _add(commands, "install", do_install, "Add the hooks to the agent's settings", connects=False)
    install.add_argument("gate", nargs="*", type=parse_rule, metavar="RULE", help=rules)
    install.add_argument("--settings", metavar="FILE", help=f"default: {file}")
    install.add_argument(
        "--tool", action="append", default=[], metavar="NAME", help="a tool that is newer than this command"
    )
    start = _add(commands, "session-start", agent.session_start, "The SessionStart hook")
    start.add_argument("--max-chars", type=int, default=9000, metavar="N")
    before = _add(commands, "pre-tool-use", agent.pre_tool_use, "The PreToolUse hook")
    before.add_argument("gate", nargs="*", type=parse_rule, metavar="RULE", help=f"{rules}; default: all")
    before.add_argument("--timeout", type=_seconds, default=DENY_AFTER, metavar="SECONDS", help="deny after this long")
    for command in (install, before):
        command.add_argument("--no-context", action="store_true", help="do not put the conversation on cards")
    _add(commands, "post-tool-use", agent.post_tool_use, "The hook that reports a call's result")
    return start, before


def _add(
    commands: Any,
    name: str,
    do: Callable[[argparse.Namespace], int | None],
    about: str,
    *,
    connects: bool = True,
    waits: bool = False,
) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(name, help=about, description=f"{about}.")
    command.set_defaults(do=do)
    if connects:
        command.add_argument("--task", default="", help="default: HANDRAIL_TASK, or the one in .handrail")
        command.add_argument("--agent", default="", help="default: the key's agent")
        command.add_argument(
            "--retry-for", type=_seconds, default=30, metavar="SECONDS", help="if the server is down (default: 30)"
        )
    if waits:
        command.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="stop waiting; the card stays open")
    return command


def _seconds(text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
