"""Which handoff belongs to which tool call, so that a resumed call finds its own and no other call does."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from handrail_client.connection import Connection, pages
from handrail_client.context import Source
from handrail_client.errors import Refused
from handrail_client.flows import Flow
from handrail_client.records import Handoff, Json
from handrail_client.values import digest

Send = Callable[[Json, str], Flow[Handoff]]


@dataclass(frozen=True)
class Call:
    task: str = ""
    call_id: str = ""
    thread_id: str = ""
    turn_id: str = ""
    # The id of the model's reply, then that of the call. A subagent's path begins with its caller's.
    path: tuple[str, ...] = ()
    # The conversation before the call. It is no part of the call's identity.
    context: Source = field(default=(), compare=False, repr=False)

    @property
    def task_ref(self) -> str:
        return str(self.task or self.thread_id or "")

    def in_reply(self, reply_id: str, caller: Sequence[str] = ()) -> "Call":
        """This call, as part of one reply from the model. `caller` is the path of the call that runs its agent."""
        return replace(self, path=(*caller, str(reply_id), str(self.call_id)))

    def with_context(self, context: Source) -> "Call":
        """This call, with the conversation that led to it: a list of entries, or a function that returns them."""
        return replace(self, context=context)

    def made(self, handoff: Handoff) -> bool:
        """Whether this very call made the handoff."""
        run = handoff.document.get("run", {})
        if path := path_of(handoff):
            return path == self.path
        return (run.get("fields", {}).get("call_id"), run.get("turn_id", "")) == (self.call_id, self.turn_id)

    def is_beside(self, handoff: Handoff) -> bool:
        """Whether the handoff came from another call in the same reply, or from a subagent that such a call runs."""
        differences = (index for index, pair in enumerate(zip(self.path, path_of(handoff))) if pair[0] != pair[1])  # noqa: B905
        # Replies are at the even places of a path, and calls at the odd ones.
        return next(differences, 0) % 2 == 1


def path_of(handoff: Handoff) -> tuple[str, ...]:
    path = handoff.document.get("run", {}).get("fields", {}).get("call_path")
    return tuple(path) if isinstance(path, list) else ()


def idempotency_key(call: Call, document: Json, *more: object) -> str:
    content = {name: value for name, value in document.items() if name not in ("run", "occurred_at")}
    return f"call:{digest([str(call.call_id), content, *more])}" if call.call_id or call.path else ""


def submit(client: Connection, call: Call, document: Json, written: Json, send: Send) -> Flow[Handoff]:
    """Send the call's document, or find the handoff that it made before a pause.

    `written` is the document with the arguments as the model wrote them. Keys are made from that one, because the
    arguments that a schema makes of them can differ from one process to the next.
    """
    # The first key leaves out the path, as release 0.1.0 did, so a run that it paused still finds its handoff.
    handoff = yield from _send(client, call, document, idempotency_key(call, written), send, is_last=not call.path)
    if handoff and (not call.path or call.made(handoff) or _is_from_before_paths(call, handoff)):
        return handoff
    for repeat in itertools.count(1):
        # The server takes an identical document for a retry of the one that is waiting, so a second call says so.
        numbered = document | {"repeat": repeat} if repeat > 1 else document
        handoff = yield from _send(client, call, numbered, idempotency_key(call, written, call.path, repeat), send)
        if handoff and (document.get("operation_key") or not call.is_beside(handoff)):
            break
    assert handoff
    return handoff


def _is_from_before_paths(call: Call, handoff: Handoff) -> bool:
    """Such a handoff is this call's, unless it only shares its id with a call of an earlier turn."""
    call_id = handoff.document.get("run", {}).get("fields", {}).get("call_id")
    return not path_of(handoff) and call_id != call.call_id


def _send(
    client: Connection, call: Call, document: Json, key: str, send: Send, is_last: bool = True
) -> Flow[Handoff | None]:
    try:
        return (yield from send(document, key))
    except Refused as error:
        if error.code != "idempotency_key_reused":
            raise
        # The call was sent before in another form: by an older release, or with a default that differs each time.
        for raw in (yield from pages(client, "/handoffs", {"task": call.task_ref})):
            handoff = Handoff.read(raw)
            if call.made(handoff) and handoff.document.get("tool") == document.get("tool") and not raw["observed"]:
                return handoff
        if is_last:
            raise
    return None
