"""Holding a coding agent's tool call on a card.

This module needs the shell parser. The hooks import it late, so that a missing dependency becomes a denial.
"""

import json
import textwrap
from argparse import Namespace
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from handrail_client import acting, handing
from handrail_client.adapters import rulings
from handrail_client.clients import Handrail
from handrail_client.command import grants, hooks
from handrail_client.command.evidence import file_changes, transcripts
from handrail_client.command.evidence.workspace import folder_and_branch
from handrail_client.command.exits import Unusable
from handrail_client.command.rules.matching import ToolCall, is_held, matched_in_first_release
from handrail_client.command.rules.paths import Folders
from handrail_client.command.rules.syntax import EDIT_TOOLS, SHELL_TOOLS
from handrail_client.command.shell.files import files_patched_by
from handrail_client.command.task_file import connect, task_of
from handrail_client.comments import with_comments
from handrail_client.connection import countdown
from handrail_client.context import with_context
from handrail_client.edits import restored
from handrail_client.errors import HandrailError, Paused, StillPending
from handrail_client.flows import drive
from handrail_client.records import Handoff, Json
from handrail_client.values import digest

# Inputs that do not change what a call does. A model rewords them when it tries again, which is the same request.
_INCIDENTAL = {
    **dict.fromkeys(SHELL_TOOLS, ("description", "timeout", "timeout_ms", "run_in_background")),
    **dict.fromkeys(("Agent", "Task"), ("description", "run_in_background")),
}
_TRANSCRIPTS = {"claude-code": transcripts.of_claude_code, "codex": transcripts.of_codex}
# The server takes 2 MB, and the conversation needs room too.
_MOST_BYTES = 1_800_000


@dataclass(frozen=True)
class Denied:
    reason: str


@dataclass(frozen=True)
class Approved:
    edited_input: Json | None = None
    comments: list[Json] = field(default_factory=list)

    @property
    def notice(self) -> str:
        """What the model must know besides the call's result, if anything."""
        if self.edited_input is not None:
            return with_comments(f"Handrail: a reviewer changed the call to: {self.edited_input}", self.comments)
        return with_comments("Handrail: this call was approved, with comments.", self.comments) if self.comments else ""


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
        client, left = connect(options), countdown(options.timeout)
        handoff = _approved(client, options, event, _request(client, options, event, call, asked, framework))
        operation = client.start(handoff, timeout=left())
    except Paused as error:
        return Denied(rulings.stopped(error, "action").text)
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
        drive(acting.give_up(client, operation, reason))
        return Denied(reason)
    if digest(approved) == digest(asked):
        return Approved(comments=handoff.comments)
    return Approved({name: given[name] for name in incidental if name in given} | approved, handoff.comments)


def _needs_a_card(options: Namespace, call: ToolCall) -> bool:
    if not options.gate or is_held(options.gate, call):
        return True
    # Every later release installs the hook with `--root`.
    return options.root is None and any(matched_in_first_release(rule, call) for rule in options.gate)


def _request(client: Handrail, options: Namespace, event: Json, call: ToolCall, asked: Json, framework: str) -> Json:
    ids = {"framework": framework, "thread_id": event.get("session_id"), "call_id": event.get("tool_use_id")}
    run = {name: str(value) for name, value in ids.items() if value}
    action = {"kind": "action", "tool": call.tool, "arguments": asked, "run": run, **_described(call)}
    if call.tool in (*SHELL_TOOLS, *EDIT_TOOLS, "ExitPlanMode"):
        action["state"] = folder_and_branch(call.folders.current)
    task = task_of(options, call.folders.project) or run.get("thread_id", "")
    document = handing.document_of(client, task, "", action)
    artifacts = file_changes.artifacts_of(call.tool, call.given, call.folders)
    if artifacts and len(json.dumps([document, artifacts])) <= _MOST_BYTES:
        document["artifacts"] = artifacts
    return document


def _approved(client: Handrail, options: Namespace, event: Json, document: Json) -> Handoff:
    hooks.grant_file(event).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    key = f"call:{digest(document)}" if "call_id" in document["run"] else ""
    conversation = partial(_TRANSCRIPTS[document["run"]["framework"]], event)
    handoff = client.submit(
        with_context(document, conversation, not vars(options).get("no_context")), idempotency_key=key
    )
    if handoff.waits:
        handoff = client.wait_for(handoff, timeout=options.timeout)
    return handoff if acting.was_started(handoff) else handing.standing(handoff)


def _described(call: ToolCall) -> Json:
    if call.tool in SHELL_TOOLS:
        first, *more = (call.text("command") or "").strip().splitlines() or [call.tool]
        # Cut between words, so that the server still recognises a credential.
        opening = textwrap.shorten(first + " …" * bool(more), 120, placeholder=" …", break_on_hyphens=False)
        return {"summary": opening, **({"reason": f"Held because {call.reading.doubt}."} if call.reading.doubt else {})}
    if call.tool == "apply_patch":
        verb, paths = "Change", files_patched_by(call.text("command") or "")
    else:
        verb, paths = call.tool, list(filter(None, [call.text("file_path", "notebook_path")]))
    # An MCP tool's path may be on another machine.
    names = [file_changes.name_of(path, call.folders) for path in paths] if call.tool in EDIT_TOOLS else paths
    return {"summary": f"{verb} {', '.join(names)}".strip()}
