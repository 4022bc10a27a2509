"""An outside action: asked for, started, done and reported, at most once."""

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from handrail_client import handing
from handrail_client.connection import Connection, countdown, log, request
from handrail_client.edits import fits, restored
from handrail_client.errors import DidNotHappen, Expired, HandrailError, InDoubt, Refused, Unreachable, refusal_of
from handrail_client.flows import Flow, Run
from handrail_client.records import Handoff, Json, Operation
from handrail_client.values import as_json, as_json_or_text, digest

Harmless = type[Exception] | tuple[type[Exception], ...]
Prepare = Callable[[Any], Callable[[], Any]]


def run_once(
    self: Connection,
    /,
    task: str,
    tool: str,
    arguments: Mapping[str, Any],
    function: Callable[..., Any],
    *,
    operation_key: str = "",
    harmless: Harmless = (),
    sender: str = "",
    timeout: float | None = None,
    idempotency_key: str = "",
    **fields: Any,
) -> Flow[Any]:
    """Once the action is approved, call `function(**arguments)` with any edit, and report and return its result.

    If it was done before, the stored result is returned. An exception leaves it in doubt, unless it is
    `DidNotHappen` or one of `harmless`.
    """
    asked = {"kind": "action", "tool": tool, "arguments": as_json(arguments), "operation_key": operation_key}
    document = handing.document_of(self, task, sender, {**fields, **asked})
    prepare = keywords_for(function, arguments)
    return (yield from act(self, document, prepare, harmless=harmless, timeout=timeout, key=idempotency_key))


def keywords_for(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Prepare:
    def prepare(approved: Any) -> Callable[[], Any]:
        keywords = restored(arguments, approved)
        fits(function, keywords)
        return lambda: function(**keywords)

    return prepare


def act(
    self: Connection,
    document: Json,
    prepare: Prepare,
    *,
    harmless: Harmless = (),
    timeout: float | None = None,
    key: str = "",
) -> Flow[Any]:
    """`prepare` turns the approved arguments into the call to make."""
    handoff = yield from ask_to_act(self, document, key)
    left = countdown(timeout)
    if handoff.waits:
        handoff = yield from handing.wait_for(self, handoff, timeout=left())
    operation = yield from begin(self, document, handoff, timeout=left())
    if not operation.granted:
        return operation.result
    return (yield from perform(self, document, operation, prepare, harmless))


def ask_to_act(
    self: Connection, document: Json, key: str, is_separate: Callable[[Handoff], bool] = lambda _: False
) -> Flow[Handoff]:
    """`is_separate` says whether an identical action that is under way is a request of its own, and no earlier try."""
    # With no `operation_key`, the server takes a repeat of a started action as a new request. But a caller that
    # tries again after a timeout means the same one, and must meet the doubt.
    if earlier := self._unsettled.get(_identity(document)):
        handoff = yield from handing.get_handoff(self, earlier)
        if is_separate(handoff):
            return (yield from handing.submit(self, document, idempotency_key=key))
        # An approval that is free again is used, unless the request has a key that must name its own handoff.
        if was_started(handoff) or (handoff.status == "approved" and not key):
            return handoff
        _settle(self, earlier)
    return (yield from handing.submit(self, document, idempotency_key=key))


def was_started(handoff: Handoff) -> bool:
    return (handoff.raw["operation"] or {}).get("state") in ("started", "in_doubt", "succeeded")


def begin(self: Connection, document: Json, handoff: Handoff, *, timeout: float | None = 0) -> Flow[Operation]:
    """Start it, and keep in mind that it may have been started until its end is known."""
    if not was_started(handoff):
        handing.standing(handoff)
    try:
        operation = yield from start(self, handoff, timeout=timeout)
    except (InDoubt, Unreachable):
        self._unsettled[_identity(document)] = handoff.id
        raise
    if operation.granted:
        self._unsettled[_identity(document)] = handoff.id
    else:
        _settle(self, handoff.id)
    return operation


def start(self: Connection, handoff: Handoff | str, *, timeout: float | None = 0) -> Flow[Operation]:
    """Claim the one attempt at an approved action. Do it only if the answer is `granted`.

    A grant is never replayed, so if its reply is lost this raises `InDoubt`, and a person is asked. If the action is
    paused, this waits for up to `timeout` seconds, or with None for as long as it takes, and then raises `Paused`.
    """
    if isinstance(handoff, str) or handoff.status == "pending":
        handoff = yield from handing.get_handoff(self, handoff)
    path, left = f"{handing.path_of(handoff)}/start", countdown(timeout)
    while True:
        try:
            body = {"arguments": handoff.arguments}
            return Operation.read((yield from request(self, "POST", path, body, key=uuid.uuid4().hex)))
        except Refused as error:
            if error.code == "paused":
                handoff = yield from handing.wait_for(self, handoff, timeout=left())
                continue
            if error.code == "in_doubt":
                raise InDoubt(str(error), handoff.id, error.problem["attempt"], error.problem["review"]) from None
            if error.code == "not_approved":
                now = yield from handing.get_handoff(self, handoff)
                if now.status != "approved":
                    raise refusal_of(now, now.status) from None
                if error.problem.get("handoff_status") == "expired":
                    raise Expired(now, "Its approval was not used in time.") from None
            # `key_used`: the grant that we never heard of has been written off since, so a new start is in order.
            if error.code != "key_used":
                raise


def perform(self: Connection, document: Json, operation: Operation, prepare: Prepare, harmless: Harmless) -> Flow[Any]:
    try:
        call = prepare(operation.arguments)
    except Exception as error:
        reason = f"The approved arguments do not fit {document['tool']}: {error}"
        yield from give_up(self, operation, reason)
        raise DidNotHappen(reason) from error
    try:
        result = yield Run(call)
    except BaseException as error:
        yield from raised(self, operation, error, harmless)
        raise
    yield from report(self, operation, result)
    return result


def give_up(self: Connection, operation: Operation, reason: str) -> Flow[None]:
    """An approval that cannot be used is taken back, or every later call would find it and fail alike."""
    if (yield from report(self, operation, reason, happened=False)):
        with suppress(HandrailError):
            yield from handing.withdraw(self, operation.handoff_id, reason)


def raised(self: Connection, operation: Operation, error: BaseException, harmless: Harmless) -> Flow[None]:
    """Any other error is not reported: a timeout can come after the money has moved."""
    if isinstance(error, Exception) and isinstance(error, (DidNotHappen, harmless)):
        yield from report(self, operation, f"{type(error).__name__}: {error}", happened=False)


def report(self: Connection, operation: Operation, result: Any = None, *, happened: bool = True) -> Flow[bool]:
    """Say how a granted attempt ended. Pass `happened=False` only if it is certain that nothing happened.

    It returns whether the report arrived, and does not raise: an error here would read as the action's own, and
    invite a second try. A person is asked about an attempt that stays unreported.
    """
    path = f"{handing.path_of(operation.handoff_id)}/result"
    body = {"attempt": operation.attempt, "outcome": "succeeded" if happened else "failed"}
    try:
        try:
            yield from request(self, "POST", path, {**body, "result": as_json_or_text(result)})
        except Refused as error:
            if error.status not in (400, 413, 422):
                raise
            yield from request(self, "POST", path, {**body, "result": f"The result could not be stored: {error}"})
    except HandrailError as error:
        message = "Attempt %s of action %s %s, but that could not be reported, so a person will be asked. %s"
        log.warning(message, operation.attempt, operation.handoff_id, body["outcome"], error)
        return False
    if happened:
        _settle(self, operation.handoff_id)
    return True


def _identity(document: Json) -> str:
    return digest([document.get(name) for name in ("task_ref", "from", "tool", "arguments", "operation_key")])


def _settle(self: Connection, handoff_id: str) -> None:
    for identity, found in self._unsettled.copy().items():
        if found == handoff_id:
            self._unsettled.pop(identity, None)
