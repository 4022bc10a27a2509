"""Claude Code's hooks."""

import os
import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from handrail_client.command import grants, hooks
from handrail_client.command.hooks import DENY_AFTER, HOOK_TIMEOUT, MAX_RESULT
from handrail_client.command.rules.syntax import SUBJECTS, Rule, parse_rule
from handrail_client.records import Json

__all__ = [
    "DENY_AFTER",
    "HOOK_TIMEOUT",
    "MAX_RESULT",
    "SUBJECTS",
    "Pattern",
    "matches",
    "pattern",
    "post_tool_use",
    "pre_tool_use",
    "session_start",
    "user_prompt_submit",
]

Pattern = tuple[str, str]


def pattern(text: str) -> Rule:
    return parse_rule(text)


def matches(wanted: Pattern, tool: str, given: Json, folder: Path) -> bool:
    """Whether one rule holds a call that is made at the top of the project in `folder`."""
    from handrail_client.command.rules.matching import ToolCall, is_held
    from handrail_client.command.rules.paths import Folders

    return is_held([Rule(*wanted)], ToolCall(tool, given, Folders(folder, folder, folder)))


def session_start(options: Namespace) -> None:
    hooks.answer("SessionStart", hooks.briefing(options, _project), to_user=_advice_on_old_hooks())


def pre_tool_use(options: Namespace) -> None:
    def decision(event: Json) -> Json:
        from handrail_client.command.hooks.holding import Denied, hold

        if (verdict := hold(options, event, _project(event), "claude-code")) is None:
            return {}
        if isinstance(verdict, Denied):
            return hooks.denial(verdict.reason)
        allowed: Json = {"permissionDecision": "allow", "permissionDecisionReason": "Handrail: Approved."}
        if verdict.edited_input is not None:
            allowed["updatedInput"] = verdict.edited_input
        elif event["tool_name"] == "ExitPlanMode":  # Without this, Claude Code would ask at the terminal as well.
            allowed["updatedInput"] = event["tool_input"]
        return allowed | ({"additionalContext": verdict.notice} if verdict.notice else {})

    hooks.answer_in_time(options, decision)


def post_tool_use(options: Namespace) -> None:
    event = hooks.read_event()
    if not (operation := grants.take(hooks.grant_file(event))):
        return
    result = event.get("tool_response")
    details = result if isinstance(result, dict) else {}
    failed = (
        event.get("hook_event_name") == "PostToolUseFailure" or details.get("interrupted") or details.get("isError")
    )
    if failed or hooks.leaves_work_running(event):
        return
    if _is_in_background(event, details):
        grants.keep(hooks.grant_file(event), operation)
    else:
        hooks.report_success(options, operation, result)


def user_prompt_submit(options: Namespace) -> None:
    """Claude Code has no hook for the end of a background task, but it tells the model of it as if in a prompt."""
    event = hooks.read_event()
    # Each notice is read alone, so that one without a status cannot borrow the next one's.
    for text in str(event.get("prompt")).split("<task-notification>")[1:]:
        notice = text.partition("</task-notification>")[0]
        call = re.match(r"\s*<task-id>[^<]*</task-id>\s*<tool-use-id>([^<]+)</tool-use-id>", notice)
        ending = re.search(r"<status>(\w+)</status>\s*<summary>", notice)
        if not (call and ending and "</summary>" in notice[ending.end() :]):
            continue
        operation = grants.take(hooks.grant_file({**event, "tool_use_id": call[1]}))
        summary = notice[ending.end() :].partition("</summary>")[0]
        # Claude Code also calls it completed when a program such as grep ends with 1.
        if operation and ending[1] == "completed" and not re.search(r"exit code (?!0\b)", summary):
            hooks.report_success(options, operation, summary)


def _is_in_background(event: Json, result: Json) -> bool:
    if str(event.get("tool_name")).startswith("mcp__"):
        return False
    asked = hooks.input_of(event).get("run_in_background") or event.get("tool_name") == "Monitor"
    return bool(asked or result.get("backgroundTaskId") or str(result.get("status")).endswith("_launched"))


def _project(event: Json) -> Path:
    # The project's folder first: the agent can change `cwd`, but that does not change its task.
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".").absolute()


def _advice_on_old_hooks() -> str:
    with suppress(OSError):
        settings = (_project({}) / ".claude" / "settings.local.json").read_bytes()
        if re.search(rb"handrail[-_](agent|client)\S* claude pre-tool-use (?!.*--root)", settings):
            return (
                "Handrail's hooks were installed by an earlier release, and are not called for every tool that your "
                "rules cover. Run `handrail-agent claude install` again, with the same rules."
            )
    return ""
