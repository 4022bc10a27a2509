"""What an adapter is told about one call, and what it tells the model."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from handrail_client.adapters.attempts import Claim
from handrail_client.comments import with_comments
from handrail_client.errors import HandrailError, Incomplete, InDoubt, NotApproved, Paused, Unreachable
from handrail_client.records import Handoff, Json, Operation

DONE_BEFORE = "This was done before, and was not run again."
_MCP_FLAGS = ("isError", "is_error")


@dataclass(frozen=True)
class Ruling:
    """`status` is a handoff's, or: observed, granted, done, invalid, in_doubt, timed_out, unreachable, refused."""

    status: str
    text: str = ""
    handoff: Handoff | None = None
    arguments: Any = None
    result: Any = None
    briefing: str = ""
    operation: Operation | None = None
    error: HandrailError | None = field(default=None, repr=False)
    tool_input: Json | None = None
    is_repeat: bool = False  # the result is that of an earlier call with the same operation key
    claim: Claim | None = field(default=None, repr=False, compare=False)

    @property
    def go(self) -> bool:
        return self.status in ("approved", "granted", "observed")

    @property
    def pending(self) -> bool:
        return self.status == "pending"

    @property
    def output(self) -> Any:
        """After `run_tool`, what the model gets: the tool's result, or why there is none."""
        return self.result if self.status in ("done", "observed") else self.text


def approved(handoff: Handoff) -> Ruling:
    text = "Approved."
    if handoff.edited and handoff.kind == "action":
        text = _edited_arguments(handoff)
    elif handoff.allowed_next_action:
        text = "Approved, as edited by a reviewer." if handoff.edited else text
        text += f" Allowed next action: {handoff.allowed_next_action}"
    return Ruling("approved", with_comments(text, handoff.comments), handoff, handoff.arguments)


def stopped(error: HandrailError, kind: str) -> Ruling:
    """The reason, what it means and what to do next, in words for the sending model."""
    effect = "The tool was not run." if kind == "action" else "The handoff did not happen, and the task is still yours."
    if isinstance(error, Incomplete):
        problems = "".join(f"\n- {problem['message']}" for problem in error.problems)
        text = f"Handrail found this {kind} incomplete. {effect} Repair all of this, then call again:{problems}"
        return Ruling("incomplete", text, error.handoff, error=error)
    if isinstance(error, NotApproved):
        advice = {
            "rejected": "Do not send it again unchanged, or reach the same end another way.",
            "expired": "Silence is not approval. Tell the user, or ask again if it is still needed.",
            "pending": f"It can be reviewed at {error.url}",
        }.get(error.status, "Check that it is still wanted before you ask again.")
        if isinstance(error, Paused):
            advice = "Do not reach the same end another way. Tell the user, or make the same call again later."
        # An empty line keeps the advice apart from a reviewer's last comment.
        gap = "\n\n" if error.comments else "\n"
        return Ruling(error.status, f"Handrail: {error}{gap}{effect} {advice}", error.handoff, error=error)
    ruling = Ruling("refused", f"Handrail refused this {kind}: {error}\n{effect}", error=error)
    if isinstance(error, InDoubt):
        text = "Handrail: this action is in doubt. It was started before and may have happened, so it was not run now."
        return replace(ruling, status="in_doubt", text=f"{text} A person has been asked. Do not try it again.")
    if isinstance(error, Unreachable):
        text = f"Handrail is unreachable, so nobody could approve this {kind}. {effect} Tell the user; do not go on."
        return replace(ruling, status="unreachable", text=text)
    return ruling


def invalid(tool: str, problem: object) -> Ruling:
    text = f"These arguments do not fit {tool}, so nothing was done. Correct them and call again. {problem}"
    return Ruling("invalid", text)


def is_error(result: Any) -> bool:
    """Whether a tool has returned an error: an MCP result with `isError`, or an object with an `error`."""
    if isinstance(result, str) and result.startswith("{"):
        with suppress(ValueError, RecursionError):
            result = json.loads(result)
    if isinstance(result, Mapping):
        return bool(result.get("error")) or result.get("status") == "error" or any(map(result.get, _MCP_FLAGS))
    return any(getattr(result, flag, None) is True for flag in _MCP_FLAGS)


def report(delegation: Ruling, result: Any) -> Json:
    """The return that closes a delegation."""
    summary = "" if result is None else str(result).strip()
    return {"summary": summary or "It gave no answer.", "previous": delegation.handoff and delegation.handoff.id}


def withheld(subagent: str, ruling: Ruling) -> str:
    return f"{subagent} has finished, but its report was not passed on. {ruling.text}"


def edit_notice(ruling: Ruling) -> str:
    """What a model is told beside a result: a reviewer's comments, and any edit, so that it knows what really ran."""
    return with_comments(_what_changed(ruling), ruling.handoff.comments if ruling.handoff else [])


def _what_changed(ruling: Ruling) -> str:
    repeat = DONE_BEFORE if ruling.is_repeat else ""
    if not (ruling.handoff and ruling.handoff.edited):
        return repeat
    if ruling.handoff.kind == "action":
        return f"{repeat} {_edited_arguments(ruling.handoff)}".strip()
    return f"A reviewer changed the request to: {ruling.handoff.allowed_next_action}"


def must_wait(ruling: Ruling) -> bool:
    """Whether a run that can pause should: Handrail being down is no verdict either."""
    return ruling.pending or ruling.status == "unreachable"


def _edited_arguments(handoff: Handoff) -> str:
    return f"A reviewer changed the arguments to: {json.dumps(handoff.arguments, ensure_ascii=False)}"
