"""Installing the hooks for Claude Code."""

import os
from argparse import Namespace
from pathlib import Path

from handrail_client.command.hooks.settings import checked_rules, gate, hook, matcher, write
from handrail_client.command.shell.words import listed
from handrail_client.command.task_file import top

TOOLS = listed(
    "Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode "
    "EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillShell ListAgents ListMcpResourcesTool LSP "
    "Monitor MultiEdit NotebookEdit PowerShell PushNotification Read ReadMcpResourceTool RemoteTrigger "
    "ReportFindings ScheduleWakeup SendMessage Skill Task TaskCreate TaskGet TaskList TaskOutput TaskStop "
    "TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Workflow Write"
)


def install(options: Namespace) -> None:
    file = Path(options.settings) if options.settings else top() / ".claude" / "settings.local.json"
    rules = checked_rules(options, TOOLS, "Claude Code")
    groups = {"SessionStart": hook("claude", "session-start")}
    if rules:
        tools = matcher(rules, [*TOOLS, *options.tool])
        before = gate(options, "claude", "pre-tool-use", "--root", _root(file), *map(str, rules), onFailure="block")
        groups["PreToolUse"] = tools | before
        groups["PostToolUse"] = groups["PostToolUseFailure"] = tools | hook("claude", "post-tool-use")
        # Exit code 2 would discard the user's prompt.
        groups["UserPromptSubmit"] = hook("claude", "user-prompt-submit", otherwise="exit 1")
    write(file, groups, rules, "Claude Code")


def _root(file: Path) -> str:
    """Claude Code starts `/path` at the project in a project's settings, and at the file's own folder in any other."""
    folder = file.absolute().parent
    users = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return "." if folder.name == ".claude" and folder != users else str(folder)
