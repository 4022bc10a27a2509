"""Holding a coding agent's tool call on a card.

This module needs the shell parser. The hooks import it late, so that a missing dependency becomes a denial.
"""

import os
import textwrap
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from handrail_client import acting, handing
from handrail_client.adapters import rulings
from handrail_client.command import grants, hooks
from handrail_client.command.exits import Unusable
from handrail_client.command.rules.matching import ToolCall, is_held, matched_in_first_release
from handrail_client.command.rules.paths import Folders
from handrail_client.command.rules.syntax import SHELL_TOOLS
from handrail_client.command.task_file import connect, task_of
from handrail_client.edits import restored
from handrail_client.errors import HandrailError, StillPending
from handrail_client.flows import drive
from handrail_client.records import Json, Operation
from handrail_client.values import digest

# Inputs that do not change what a call does. A model rewords them when it tries again, which is the same request.
_INCIDENTAL = {
    **dict.fromkeys(SHELL_TOOLS, ("description", "timeout", "timeout_ms", "run_in_background")),
    **dict.fromkeys(("Agent", "Task"), ("description", "run_in_background")),
}


@dataclass(frozen=True)
class Denied:
    reason: str


@dataclass(frozen=True)
class Approved:
    edited_input: Json | None = None

    @property
    def notice(self) -> str:
        return f"Handrail: a reviewer changed the call to: {self.edited_input}"


def hold(options: Namespace, event: Json, project: Path, framework: str) -> Approved | Denied | None:
    """None if no rule holds the call."""
    tool, given = event.get("tool_name"), event.get("tool_input")
    if not (tool and isinstance(tool, str) and isinstance(given, dict)):
        raise Unusable("The hook's input has no `tool_name` and `tool_input`.")
    folders = Folders(project, project / (event.get("cwd") or "."), root=project / (options.root or "."))
    call = ToolCall(tool, given, folders)
    if not _needs_a_card(options, call):
        return None
    incidental = _INCIDENTAL.get(tool, ())
    asked = {name: value for name, value in given.items() if name not in incidental}
    try:
        operation = _granted(options, event, call, asked, framework)
    except StillPending as error:
        advice = "The card stays open: make the same call again to go on waiting."
        return Denied(f"{rulings.stopped(error, 'action').text}\n{advice}")
    except HandrailError as error:
        return Denied(rulings.stopped(error, "action").text)
    if not operation.granted:
        return Denied("This was done before, and was not run again.")
    try:
        approved = restored(asked, operation.arguments)
        if "command" in asked and not isinstance(approved.get("command"), str):
            raise TypeError("`command` must be text")
        if framework == "codex" and not tool.startswith("mcp__") and approved.keys() != asked.keys():
            raise TypeError("Codex takes no other argument from a hook")
        grants.keep(hooks.grant_file(event), operation)
    except (OSError, TypeError) as error:
        reason = f"The approved call could not be made: {error}"
        drive(acting.give_up(connect(options), operation, reason))
        return Denied(reason)
    if digest(approved) == digest(asked):
        return Approved()
    return Approved({name: given[name] for name in incidental if name in given} | approved)


def _needs_a_card(options: Namespace, call: ToolCall) -> bool:
    if not options.gate or is_held(options.gate, call):
        return True
    # Every later release installs the hook with `--root`.
    return options.root is None and any(matched_in_first_release(rule, call) for rule in options.gate)


def _granted(options: Namespace, event: Json, call: ToolCall, asked: Json, framework: str) -> Operation:
    client = connect(options)
    hooks.grant_file(event).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    ids = {"framework": framework, "thread_id": event.get("session_id"), "call_id": event.get("tool_use_id")}
    run = {name: str(value) for name, value in ids.items() if value}
    action = {"kind": "action", "tool": call.tool, "arguments": asked, "run": run, **_described(call)}
    task = task_of(options, call.folders.project) or run.get("thread_id", "")
    document = handing.document_of(client, task, "", action)
    handoff = client.submit(document, idempotency_key=f"call:{digest(document)}" if "call_id" in run else "")
    if handoff.status == "pending":
        handoff = client.wait_for(handoff, timeout=options.timeout)
    return client.start(handoff if acting.was_started(handoff) else handing.standing(handoff))


def _described(call: ToolCall) -> Json:
    """The card's words. They name a command's folder, so an approval for one folder is of no use in another."""
    if call.tool in SHELL_TOOLS:
        first, *more = (call.text("command") or "").strip().splitlines() or [call.tool]
        # Cut between words, so that the server still recognises a credential.
        opening = textwrap.shorten(first + " …" * bool(more), 120, placeholder=" …", break_on_hyphens=False)
        doubt = f" Held because {call.reading.doubt}." if call.reading.doubt else ""
        return {"summary": opening, "reason": f"It runs in {call.folders.current}.{doubt}"}
    if call.tool == "apply_patch":
        return {"summary": f"Change {', '.join(os.path.normpath(access.path) for access in call.files())}"}
    return {"summary": f"{call.tool} {call.text('file_path', 'notebook_path') or ''}".strip()}
