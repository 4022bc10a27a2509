"""Sending handoffs, waiting for them and reading what they leave behind."""

from collections.abc import Mapping, Sequence
from typing import Any

from handrail_client.artifacts import checksum
from handrail_client.connection import Connection, poll, request, segment
from handrail_client.context import is_source, with_context
from handrail_client.errors import Incomplete, Refused, refusal_of
from handrail_client.flows import Flow
from handrail_client.records import Handoff, Json, Pause, Readback


def hand_off(
    self: Connection,
    /,
    task: str,
    *,
    to: str = "",
    sender: str = "",
    wait: bool = True,
    timeout: float | None = None,
    idempotency_key: str = "",
    **fields: Any,
) -> Flow[Handoff]:
    """Send a handoff with any fields of the document, and wait until it is approved.

    Any other end raises a `NotApproved`. With `wait=False`, a pending handoff is returned as it is.
    `run={"context": messages}` puts the latest of those messages on the card.
    """
    document = document_of(self, task, sender, {"to": to, **fields} if to else fields)
    handoff = yield from submit(self, document, idempotency_key=idempotency_key)
    if not handoff.waits:
        return standing(handoff)
    return (yield from wait_for(self, handoff, timeout=timeout)) if wait else handoff


def note(self: Connection, /, task: str, summary: str = "", *, sender: str = "", **fields: Any) -> Flow[Handoff]:
    """Record where we left off. It permits nothing."""
    return (yield from submit(self, document_of(self, task, sender, {"kind": "note", "summary": summary, **fields})))


def note_markdown(self: Connection, task: str, markdown: bytes | str, *, sender: str = "") -> Flow[Handoff]:
    """Record a Markdown note such as a HANDOFF.md. Pass a file's bytes: the server finds their encoding."""
    body = markdown.encode() if isinstance(markdown, str) else markdown
    params = {"kind": "note", "task_ref": task, "from": sender or self.agent}
    return (yield from _post(self, body, params=params, content_type="text/markdown"))


def submit(self: Connection, document: Mapping[str, Any], *, idempotency_key: str = "") -> Flow[Handoff]:
    """Send a document exactly as it is, without waiting. Of the ends of a handoff, only `Incomplete` is raised."""
    return (yield from _post(self, document, key=idempotency_key))


def check(self: Connection, document: Mapping[str, Any]) -> Flow[list[Json]]:
    """The problems that this document would have. Nothing is stored."""
    return list((yield from request(self, "POST", "/handoffs/check", document))["problems"])


def get_handoff(self: Connection, handoff: Handoff | str) -> Flow[Handoff]:
    """The handoff as it is now, whatever its status."""
    return Handoff.read((yield from request(self, "GET", path_of(handoff))))


def wait_for(self: Connection, handoff: Handoff | str, *, timeout: float | None = None) -> Flow[Handoff]:
    """Wait until it is approved and not paused, also through a restart of the server.

    Any other end raises a `NotApproved`.
    """
    answer = yield from poll(self, path_of(handoff), lambda raw: Handoff.read(raw).waits, timeout, through_pause="true")
    return standing(Handoff.read(answer))


def list_pauses(self: Connection) -> Flow[list[Pause]]:
    """The pauses that stand in the project."""
    return [Pause.read(raw) for raw in (yield from request(self, "GET", "/pauses"))["items"]]


def withdraw(self: Connection, handoff: Handoff | str, reason: str = "") -> Flow[Handoff]:
    """Take back a handoff that nobody has acted on."""
    return Handoff.read((yield from request(self, "POST", f"{path_of(handoff)}/withdraw", {"reason": reason})))


def briefing(self: Connection, task: str = "", *, agent: str = "", max_chars: int | None = None) -> Flow[str]:
    """What an agent reads first, as Markdown. With no task, the project's."""
    return str((yield from fetch_briefing(self, task, agent, max_chars, "markdown")))


def briefing_data(self: Connection, task: str = "", *, agent: str = "", max_chars: int | None = None) -> Flow[Json]:
    """The briefing as JSON."""
    return dict((yield from fetch_briefing(self, task, agent, max_chars, "json")))


def readback(
    self: Connection,
    handoff: Handoff | str,
    *,
    agent: str = "",
    goal: str = "",
    constraint: str = "",
    first_action: str = "",
    sources: Sequence[Any] | Mapping[str, Any] = (),
    answers: Mapping[str, str] | None = None,
) -> Flow[Readback]:
    """Restate what was handed over, and answer the contract's probes."""
    agent = agent or self.agent or (handoff.to or "" if isinstance(handoff, Handoff) else "")
    said = {"agent": agent, "goal": goal, "constraint": constraint, "first_action": first_action}
    body = {**said, "sources": sources, "answers": answers or {}}
    return Readback.read((yield from request(self, "POST", f"{path_of(handoff)}/readback", body)))


def fetch_briefing(
    self: Connection, task: str, agent: str, max_chars: int | None, form: str, **options: Any
) -> Flow[Any]:
    path = f"/tasks/{segment(task)}/briefing" if task else "/briefing"
    params = {"format": form, "max_chars": max_chars, "agent": agent or self.agent}
    return (yield from request(self, "GET", path, params=params, **options))


def opening_briefing(self: Connection, task: str, agent: str, max_chars: int | None, **options: Any) -> Flow[str]:
    """A task that has not begun has no briefing, but the project's rules hold for it."""
    try:
        return str((yield from fetch_briefing(self, task, agent, max_chars, "markdown", **options)))
    except Refused as error:
        if error.status != 404 or not task:
            raise
    return str((yield from fetch_briefing(self, "", agent, max_chars, "markdown", **options)))


def document_of(self: Connection, task: str, sender: str, fields: Mapping[str, Any]) -> Json:
    routing = {"task_ref": task, "from": sender or ("" if "from" in fields else self.agent)}
    document = {**fields, **{name: value for name, value in routing.items() if value}}
    if isinstance(items := document.get("artifacts"), list | tuple) and items and "checksum" not in document:
        document["checksum"] = checksum(items)
    # A context of any other type is sent as it is, so that the server says what is wrong with it.
    if isinstance(run := document.get("run"), Mapping) and is_source(run.get("context")):
        return with_context(document, run["context"], self.context)
    return document


def standing(handoff: Handoff) -> Handoff:
    if handoff.status not in ("approved", "recorded") or handoff.pause:
        raise refusal_of(handoff, handoff.status)
    return handoff


def path_of(handoff: Handoff | str) -> str:
    return f"/handoffs/{segment(handoff if isinstance(handoff, str) else handoff.id)}"


def _post(self: Connection, body: Any, **options: Any) -> Flow[Handoff]:
    try:
        return Handoff.read((yield from request(self, "POST", "/handoffs", body, **options)))
    except Refused as error:
        if error.code == "incomplete":
            raise Incomplete(Handoff.read(error.problem["handoff"])) from None
        raise
