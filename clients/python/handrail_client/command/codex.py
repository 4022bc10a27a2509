"""Codex's hooks."""

import json
import re
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from handrail_client.command import grants, hooks
from handrail_client.command.exits import Unusable
from handrail_client.command.task_file import top
from handrail_client.records import Json

TRANSCRIPT_WITHIN = 3
# Only lines such as `Wall time: 0 seconds` may come first. An error quotes the patch, which can hold the same words.
_PATCHED = re.compile(r"(?:(?:Exit code: 0|Wall time: .*|Total output lines: .*|Output:)\n)*Success\. Updated the")


def session_start(options: Namespace) -> None:
    hooks.answer("SessionStart", hooks.briefing(options, lambda _: _project(options)))


def pre_tool_use(options: Namespace) -> None:
    def decision(event: Json) -> Json:
        from handrail_client.command.hooks.holding import Denied, hold

        verdict = hold(options, event, _project(options), "codex")
        if isinstance(verdict, Denied):
            return hooks.denial(verdict.reason)
        # Codex takes `allow` only together with a changed input.
        if verdict is None or verdict.edited_input is None:
            return {"additionalContext": verdict.notice} if verdict and verdict.notice else {}
        return {
            "permissionDecision": "allow",
            "updatedInput": verdict.edited_input,
            "additionalContext": verdict.notice,
        }

    hooks.answer_in_time(options, decision)


def post_tool_use(options: Namespace) -> None:
    event = hooks.read_event()
    if not (operation := grants.take(hooks.grant_file(event))):
        return
    result = event.get("tool_response")
    if event.get("tool_name") == "Bash":
        succeeded = _exit_code(event) == 0 and not hooks.leaves_work_running(event)
    elif event.get("tool_name") == "apply_patch":
        succeeded = _PATCHED.match(str(result)) is not None
    else:
        succeeded = not (isinstance(result, dict) and result.get("isError"))
    if succeeded:
        hooks.report_success(options, operation, result)


def _exit_code(event: Json) -> int | None:
    """Codex calls the hook whether or not a command failed, and gives the exit code only in its transcript."""
    call_id, deadline = str(event.get("tool_use_id")), time.monotonic() + TRANSCRIPT_WITHIN
    while path := event.get("transcript_path"):
        for line in reversed(_lines_with(call_id, str(path))):
            # The last line may be half written.
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call_id:
                    return int(str(item["exit_code"]))  # As text, so that neither `false` nor 0.5 becomes 0.
        if time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    return None


def _lines_with(text: str, path: str) -> list[str]:
    try:
        with Path(path).open(encoding="utf-8", errors="replace") as transcript:
            return [line for line in transcript if text in line]
    except ValueError:
        raise Unusable(f"The hook's `transcript_path` is not the name of a file: {path!a}") from None


def _project(options: Namespace) -> Path:
    # Codex runs a hook in the folder of the call, which can be outside the project.
    return Path(options.project).absolute() if options.project else top()
