"""What the hooks for Claude Code and Codex share.

Both agents let a call proceed when a hook errs or is late, so the gate must do neither.
"""

import json
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from handrail_client import handing
from handrail_client.command import grants
from handrail_client.command.exits import Unusable
from handrail_client.command.task_file import connect, decoded, task_of
from handrail_client.errors import HandrailError
from handrail_client.flows import drive
from handrail_client.records import Json, Operation
from handrail_client.values import as_json_or_text

HOOK_TIMEOUT = 600
DENY_AFTER = 540
MAX_RESULT = 2000


def read_event() -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(decoded(sys.stdin.buffer.read(), "The hook's input")), dict):
            return event
    raise Unusable("The hook's input is not a JSON object.")


def answer(event: str, fields: Json, to_user: str = "") -> None:
    notice = {"systemMessage": to_user} if to_user else {}
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}, **notice}), flush=True)


def briefing(options: Namespace, project_of: Callable[[Json], Path]) -> Json:
    try:
        client, task = connect(options), task_of(options, project_of(read_event()))
        text = drive(handing.opening_briefing(client, task, "", options.max_chars, retry_for=min(options.retry_for, 5)))
    except (HandrailError, OSError) as error:
        text = f"Handrail's briefing could not be read, so its rules are unknown to you. Tell the user. {error}"
    return {"additionalContext": text}


def denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def answer_in_time(options: Namespace, decision: Callable[[Json], Json]) -> None:
    """Answer `PreToolUse` with the decision on its event, or with a denial if there is none by the deadline."""
    answers: list[Json] = []

    def decide() -> None:
        try:
            answers.append(decision(read_event()))
        except BaseException as error:
            cause = str(error)
            if isinstance(error, ImportError):
                cause = f"handrail-client must be installed again with pip, to get its dependencies: {error}"
            answers.append(denial(f"Handrail could not check this call, so it was not run. Tell the user. {cause}"))

    # In a thread, so that the deadline holds whatever is stuck: the input, a name lookup or the server.
    thread = threading.Thread(target=decide, daemon=True)
    thread.start()
    thread.join(options.timeout + 4)
    if decided := answers[0] if answers else denial("Handrail did not answer in time, so this call was not run."):
        answer("PreToolUse", decided)
    if thread.is_alive():
        os._exit(0)


def grant_file(event: Json) -> Path:
    return grants.state_file(*(as_json_or_text(event.get(name)) for name in ("session_id", "tool_use_id")))


def input_of(event: Json) -> Json:
    if isinstance(given := event.get("tool_input", {}), dict):
        return given
    raise Unusable("The hook's `tool_input` is not a JSON object, so the call's result is not reported.")


def report_success(options: Namespace, operation: Operation, result: Any) -> None:
    """Nothing else is ever reported: a call that failed may have done part of its work, so a person is asked."""
    text = json.dumps(result, ensure_ascii=False)
    connect(options).report(operation, result if len(text) <= MAX_RESULT else f"{text[:MAX_RESULT]}…")


def leaves_work_running(event: Json) -> bool:
    """Whether the command starts something with `&`, or the like, so that its own end proves nothing."""
    from handrail_client.command.shell.reading import read_script

    command = input_of(event).get("command")
    return event.get("tool_name") == "Bash" and isinstance(command, str) and read_script(command).detaches
