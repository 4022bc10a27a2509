"""The part of an adapter that knows no framework. `Gate` blocks; `AsyncGate` has the same methods, awaited.

    gate = AsyncGate(client=None, routes=True, tools=(), wait=True, timeout=None, framework="adk")

- `client` is a `Handrail` or an `AsyncHandrail` (either serves either gate); by default one from the environment.
  `Handrail(retry_for=0.5)` finds out sooner that the server is down. `gate.sync` and `gate.aio` are the same gate
  in its two forms, for frameworks that have both kinds of hook.
- `routes` and `tools` choose what is gated: `True` for all, `False` or `()` for none, or globs such as
  `["triage->refund*", ("*", "billing")]` and `["refund", "send_*"]`. The rest is reported as observed.
- `wait=True` waits in place, for at most `timeout` (then: `timed_out`). With `wait=False`, on the gate or on one
  call, the ruling is `pending`: pause the run, and on resuming, in any process, make the same call again.
  A call that a reviewer's pause holds, even one that was approved earlier, waits or is `pending` in the same way.

- `operation_keys` maps a gated tool to a template such as `"refund:{order}"`, or to a function of its arguments.
- `context` limits the conversation that goes with a gated call: a number of characters, or False for none. True
  leaves that to the client's option of the same name.

Each call is described by `Call(task, call_id, thread_id, turn_id).in_reply(reply_id)`. `call_id` is the framework's
tool-call id, and `reply_id` names the model's reply that holds it. `task` defaults to the thread. `turn_id` is new
for each message of the end user. The trace id is added here. The same call, made again after a pause, finds its first
handoff, and gets the stored result if its tool has run. Without `in_reply`, a call is known by its id and content.
`call.with_context(entries)` adds the conversation, as `{role, name, text}` entries or a function that returns them.

These never block and are not awaited:

    gate.gates_route(sender, receiver), gate.gates_tool(tool) -> bool
    gate.observe(call, sender, receiver, fields=None, kind="transfer")      # never raises
    gate.observe_tool(call, sender, tool, arguments)                        # never raises

`gate.flush(timeout)` blocks until those are sent, which also happens at exit. These are awaited on an `AsyncGate`:

    gate.schema(sender, receiver, kind="transfer") -> dict
        JSON Schema for the handoff tool: the route's contracts and the base check's needs. Never raises.
    gate.hand_off(call, sender, receiver, fields, kind="transfer", wait=None) -> Ruling
        `fields` is what the model filled in. Run the receiver only if `ruling.go`; pause if `ruling.pending`;
        otherwise give `ruling.text` to the sending model. `ruling.briefing` is the receiver's. Close a `delegation`
        with a `return`.
    gate.briefing(call, agent, required=False) -> str
        For the top of a prompt. With Handrail down it is the last one seen, or empty; `required=True` raises.
    gate.run_tool(call, sender, tool, arguments, function, wait=None, harmless=()) -> Ruling
        Asks, starts, calls `function(arguments)` with the approved dict, and reports. Pause if `ruling.pending`;
        otherwise give the model `ruling.output`. The function's exceptions pass through, and leave the action in
        doubt unless they are `DidNotHappen` or `harmless`. `ruling.text` has a reviewer's edit and comments.
    gate.move_on(call)
        Call it when the end user sends a new message. If the gate pauses, it withdraws what earlier turns of the
        thread left waiting. Never raises.
    gate.finish(task, summary="") -> dict | None
        Marks the task done, once what was observed has been sent. None if nothing was ever recorded on it.

`run_tool`, `ask_tool` and `start_tool` also take `parse`, a function from the model's arguments to the values that the
tool would receive. If it raises, the ruling is `invalid` and nobody is asked. Otherwise the card shows those values.

For a framework that runs the tool itself, `run_tool` comes in parts:

    gate.ask_tool(call, sender, tool, arguments, wait=None) -> Ruling       # asks only; can be repeated
    gate.start_tool(call, sender, tool, arguments, wait=None) -> Ruling
        If `ruling.go`, run it with `ruling.arguments`. If its status is `done`, use `ruling.result` instead.
        With `parse`, `ruling.tool_input` is an input that parses to those arguments, if there is one.
    gate.report_tool(ruling, result=None, error=None, harmless=())
        Call it however the tool ended. A result that is an error, such as MCP's `isError`, is left in doubt.

All of it fails closed: what goes wrong with Handrail is a ruling whose `go` is false, with the cause in `error`.
"""

import copy
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timezone
from functools import cached_property, partial
from typing import Any, TypeVar

from handrail_client import acting, handing
from handrail_client.adapters import attempts, calls, endings, forms, rulings
from handrail_client.adapters.arguments import Approved, Parse, as_approved, as_parsed, shown
from handrail_client.adapters.calls import Call
from handrail_client.adapters.constraints import with_standing_constraints
from handrail_client.adapters.observer import Observer
from handrail_client.adapters.rulings import Ruling
from handrail_client.connection import Connection, countdown, log, pages, request, segment
from handrail_client.context import checked, with_context
from handrail_client.edits import restored
from handrail_client.errors import HandrailError, NotApproved
from handrail_client.flows import Flow, Run, Sleep, awaited, blocking
from handrail_client.guarding import Wording, worded
from handrail_client.records import Handoff, Json
from handrail_client.values import as_json, as_json_or_text

__all__ = ["AsyncGate", "Call", "Gate", "OperationKeys", "Routes", "Ruling", "Tools"]

Routes = bool | Iterable[str | tuple[str, str]]
Tools = bool | Iterable[str]
OperationKeys = Mapping[str, Wording] | None
G = TypeVar("G", bound="_Gate")
# For what an agent can do without.
BRIEFLY: Json = {"retry_for": 0, "answer_within": 3}
SCHEMA_LASTS = 30
BRIEFINGS_KEPT = 256


class _Gate:
    def __init__(
        self,
        client: Connection | None = None,
        *,
        routes: Routes = True,
        tools: Tools = (),
        wait: bool = True,
        timeout: float | None = None,
        framework: str = "",
        max_chars: int | None = None,
        operation_keys: OperationKeys = None,
        context: bool | int = True,
    ) -> None:
        self.client = client or Connection()
        self.context = self.client.context if context is True else checked(context)
        self.wait, self.timeout, self.framework, self.max_chars = wait, timeout, framework, max_chars
        self._routes = [_route(item) for item in _listed(routes, "*->*")]
        self._tools = _listed(tools, "*")
        self._operation_keys = dict(operation_keys or {})
        if ungated := [tool for tool in self._operation_keys if not self.gates_tool(tool)]:
            raise ValueError(f"`operation_keys` has {ungated[0]!r}, which is not gated. Add it to `tools`.")
        self._observer = Observer(self.client)
        self._schemas: dict[tuple[str, str, str], tuple[float, Json]] = {}
        self._briefings: dict[tuple[str, str], str] = {}

    @cached_property
    def sync(self) -> "Gate":
        return self._as(Gate)

    @cached_property
    def aio(self) -> "AsyncGate":
        return self._as(AsyncGate)

    def gates_route(self, sender: str, receiver: str) -> bool:
        return any(forms.named_by([one], sender) and forms.named_by([other], receiver) for one, other in self._routes)

    def gates_tool(self, tool: str) -> bool:
        return forms.named_by(self._tools, tool)

    @property
    def gates_some_tool(self) -> bool:
        return bool(self._tools)

    @property
    def gates_anything(self) -> bool:
        return bool(self._tools or self._routes)

    def observe(
        self, call: Call, sender: str, receiver: str, fields: Mapping[str, Any] | None = None, kind: str = "transfer"
    ) -> None:
        self._observe(call, sender, lambda: {**forms.without_routing(fields or {}), "kind": kind, "to": receiver})

    def observe_tool(self, call: Call, sender: str, tool: str, arguments: Any) -> None:
        self._observe(call, sender, lambda: {"kind": "action", "tool": tool, "arguments": arguments})

    def flush(self, timeout: float = 10) -> bool:
        return self._observer.flush(timeout)

    def _as(self, form: type[G]) -> G:
        twin = form.__new__(form)
        twin.__dict__ = self.__dict__
        return twin

    def _observe(self, call: Call, sender: str, said: Callable[[], Json]) -> None:
        try:
            fields = {name: as_json_or_text(value) for name, value in said().items()}
            after = {"observed": True, "occurred_at": datetime.now(timezone.utc).isoformat()}
            document = self._document(call, sender, fields | after)
            self._observer.add(document, calls.idempotency_key(call, document, *call.path))
        except Exception as error:
            log.warning("An observed handoff was not recorded. %s", error)

    def _document(self, call: Call, sender: str, fields: Json) -> Json:
        ids = {"thread_id": call.thread_id, "turn_id": call.turn_id, "trace_id": _trace_id(), "call_id": call.call_id}
        run: Json = {name: str(value) for name, value in {"framework": self.framework, **ids}.items() if value}
        if call.path:
            run["call_path"] = list(call.path)
        return handing.document_of(self.client, call.task_ref, sender, {**fields, "run": run})

    def _action(self, call: Call, sender: str, tool: str, arguments: Any) -> Json:
        return self._document(call, sender, {"kind": "action", "tool": tool, "arguments": as_json(arguments)})

    def _in_order(self, seconds: float = 2) -> Flow[None]:
        """Let what was observed arrive first: it says who owns the task."""
        deadline = time.monotonic() + seconds
        while not self._observer.flush(0) and time.monotonic() < deadline:
            yield Sleep(0.01)

    def _schema(self, sender: str, receiver: str, kind: str = "transfer") -> Flow[Json]:
        route = (kind, sender, receiver)
        until, schema = self._schemas.get(route, (0, forms.merged(kind, [])))
        if until < time.monotonic() and self.gates_route(sender, receiver):
            try:
                found = []
                for item in (yield from pages(self.client, "/contracts", {}, **BRIEFLY)):
                    if forms.covers(item["contract"]["applies_to"], *route):
                        path = f"/contracts/{segment(item['name'])}/schema"
                        found.append((yield from request(self.client, "GET", path, **BRIEFLY)))
                schema = forms.merged(kind, found)
                self._schemas[route] = (time.monotonic() + SCHEMA_LASTS, schema)
            except HandrailError as error:
                log.warning("The contracts could not be read. %s", error)
        return copy.deepcopy(schema)

    def _hand_off(
        self,
        call: Call,
        sender: str,
        receiver: str,
        fields: Mapping[str, Any] | None = None,
        kind: str = "transfer",
        wait: bool | None = None,
    ) -> Flow[Ruling]:
        # A return goes the way of its delegation.
        if not (self.gates_route(receiver, sender) if kind == "return" else self.gates_route(sender, receiver)):
            self.observe(call, sender, receiver, fields, kind)
            return Ruling("observed")
        document = self._document(call, sender, {**forms.without_routing(fields or {}), "kind": kind, "to": receiver})
        document = with_context(document, call.context, self.context)
        try:
            yield from self._in_order()
            sent = (yield from with_standing_constraints(self.client, document)) if kind == "transfer" else document
            handoff = yield from calls.submit(self.client, call, sent, document, self._send)
            if handoff.status == "pending" and (self.wait if wait is None else wait):
                handoff = yield from handing.wait_for(self.client, handoff, timeout=self.timeout)
            if handing.standing(handoff).status != "approved":
                raise NotApproved(handoff)
            briefing = yield from self._briefing(replace(call, task=handoff.task_ref), receiver, required=True)
        except HandrailError as error:
            return self._stopped(error, kind, wait)
        return replace(rulings.approved(handoff), briefing=briefing)

    def _send(self, document: Json, key: str) -> Flow[Handoff]:
        return handing.submit(self.client, document, idempotency_key=key)

    def _stopped(self, error: HandrailError, kind: str, wait: bool | None) -> Ruling:
        ruling = rulings.stopped(error, kind)
        if ruling.status in ("unreachable", "refused"):
            log.warning("A gated %s was stopped. %s", kind, error)
        # Whoever waits in place has no way to pause.
        return (
            replace(ruling, status="timed_out") if ruling.pending and (wait or (wait is None and self.wait)) else ruling
        )

    def _briefing(self, call: Call, agent: str, required: bool = False) -> Flow[str]:
        whose = (call.task_ref, agent)
        try:
            options = {} if required else BRIEFLY
            text = yield from handing.opening_briefing(self.client, call.task_ref, agent, self.max_chars, **options)
        except HandrailError as error:
            if required:
                raise
            log.warning("The briefing could not be read. %s", error)
            return self._briefings.get(whose, "")
        self._briefings.pop(whose, None)
        self._briefings[whose] = text
        for old in list(self._briefings)[:-BRIEFINGS_KEPT]:
            self._briefings.pop(old, None)
        return text

    def _move_on(self, call: Call) -> Flow[None]:
        # A gate that waits in place leaves a card open after a timeout on purpose, for the next turn to use.
        if not self.wait and call.thread_id and self.gates_anything:
            yield from endings.withdraw_earlier_turns(self.client, call, **BRIEFLY)

    def _finish(self, task: str, summary: str = "") -> Flow[Json | None]:
        yield from self._in_order(seconds=10)
        return (yield from endings.finish(self.client, task, summary))

    def _ask_tool(
        self, call: Call, sender: str, tool: str, arguments: Any, wait: bool | None = None, parse: Parse | None = None
    ) -> Flow[Ruling]:
        ruling, _ = yield from self._request(call, sender, tool, arguments, wait, parse)
        return ruling

    def _request(
        self, call: Call, sender: str, tool: str, arguments: Any, wait: bool | None, parse: Parse | None
    ) -> Flow[tuple[Ruling, Json]]:
        """Ask for a tool call. Also gives the document that was sent, if one was."""
        if not self.gates_tool(tool):
            return Ruling("observed", arguments=arguments), {}
        document = written = self._action(call, sender, tool, arguments)
        try:
            values = parse(arguments) if parse else arguments
        except Exception as error:
            return rulings.invalid(tool, error), {}
        if parse:
            document = document | {"arguments": shown(values, arguments)}
        for name, wording in self._operation_keys.items():
            if forms.named_by([name], tool):
                try:
                    document = document | {"operation_key": worded(wording, values)}
                except Exception as error:
                    text = f"The tool was not run, because its entry in `operation_keys` failed with {error!r}."
                    log.warning("A call of %s was stopped. %s", tool, text)
                    return Ruling("refused", text), {}
        document = with_context(document, call.context, self.context)
        try:
            yield from self._in_order()
            send = partial(acting.ask_to_act, self.client, is_separate=call.is_beside)
            handoff = yield from calls.submit(self.client, call, document, written, send)
            if handoff.waits and (self.wait if wait is None else wait):
                handoff = yield from handing.wait_for(self.client, handoff, timeout=self.timeout)
            return rulings.approved(handoff if acting.was_started(handoff) else handing.standing(handoff)), document
        except HandrailError as error:
            return self._stopped(error, "action", wait), document

    def _start_tool(
        self, call: Call, sender: str, tool: str, arguments: Any, wait: bool | None = None, parse: Parse | None = None
    ) -> Flow[Ruling]:
        left = countdown(self.timeout if (self.wait if wait is None else wait) else 0)
        ruling, document = yield from self._request(call, sender, tool, arguments, wait, parse)
        if ruling.status == "observed":
            self.observe_tool(call, sender, tool, arguments)
        if not (ruling.go and (handoff := ruling.handoff)):
            return ruling
        claim = (yield from attempts.claim(handoff.id)) if call.path else attempts.Claim()
        try:
            operation = yield from acting.begin(self.client, document, handoff, timeout=left())
        except HandrailError as error:
            claim.is_released = True
            return replace(self._stopped(error, "action", wait), handoff=handoff)
        if not operation.granted:
            claim.is_released = True
            done = replace(ruling, status="done", text=rulings.DONE_BEFORE, is_repeat=not call.made(handoff))
            return replace(done, result=operation.result, operation=operation)
        ruling = replace(ruling, status="granted", operation=operation, claim=claim)
        if not isinstance(arguments, Mapping):
            return ruling
        try:
            approved = _approved(handoff, dict(arguments), operation.arguments, parse)
        except Exception as error:
            text = f"The tool was not run. The approved arguments do not fit {tool}: {error}"
            yield from acting.give_up(self.client, operation, text)
            claim.is_released = True
            return replace(ruling, status="refused", text=text)
        return replace(ruling, arguments=approved.values, tool_input=approved.tool_input)

    def _report_tool(
        self, ruling: Ruling, result: Any = None, error: BaseException | None = None, harmless: acting.Harmless = ()
    ) -> Flow[None]:
        if ruling.status != "granted" or not (ruling.operation and ruling.handoff):
            return
        if error is not None:
            yield from acting.raised(self.client, ruling.operation, error, harmless)
        elif not rulings.is_error(result):
            yield from acting.report(self.client, ruling.operation, result)
        if ruling.claim:
            ruling.claim.is_released = True

    def _run_tool(
        self,
        call: Call,
        sender: str,
        tool: str,
        arguments: Any,
        function: Callable[[Any], Any],
        wait: bool | None = None,
        harmless: acting.Harmless = (),
        parse: Parse | None = None,
    ) -> Flow[Ruling]:
        ruling = yield from self._start_tool(call, sender, tool, arguments, wait, parse)
        if not ruling.go:
            return ruling
        try:
            result = yield Run(partial(function, ruling.arguments))
        except BaseException as error:
            yield from self._report_tool(ruling, error=error, harmless=harmless)
            raise
        yield from self._report_tool(ruling, result)
        return replace(ruling, status="done" if ruling.operation else "observed", result=result)


class Gate(_Gate):
    schema = blocking(_Gate._schema)
    hand_off = blocking(_Gate._hand_off)
    briefing = blocking(_Gate._briefing)
    ask_tool = blocking(_Gate._ask_tool)
    start_tool = blocking(_Gate._start_tool)
    report_tool = blocking(_Gate._report_tool)
    run_tool = blocking(_Gate._run_tool)
    move_on = blocking(_Gate._move_on)
    finish = blocking(_Gate._finish)


class AsyncGate(_Gate):
    schema = awaited(_Gate._schema)
    hand_off = awaited(_Gate._hand_off)
    briefing = awaited(_Gate._briefing)
    ask_tool = awaited(_Gate._ask_tool)
    start_tool = awaited(_Gate._start_tool)
    report_tool = awaited(_Gate._report_tool)
    run_tool = awaited(_Gate._run_tool)
    move_on = awaited(_Gate._move_on)
    finish = awaited(_Gate._finish)


def _approved(handoff: Handoff, written: Json, approved: Any, parse: Parse | None) -> Approved:
    if parse is None:
        values = restored(written, approved)
        return Approved(values, values)
    if not calls.path_of(handoff) and handoff.document.get("arguments") == written:
        return as_parsed(parse, approved)
    return as_approved(parse, written, approved)


def _trace_id() -> str:
    # Looked up, not imported: a program that has not loaded the API has no span.
    if not (trace := sys.modules.get("opentelemetry.trace")):
        return ""
    context = trace.get_current_span().get_span_context()
    return f"{context.trace_id:032x}" if context.is_valid else ""


def _listed(choice: bool | Iterable[Any], everything: str) -> list[Any]:
    if isinstance(choice, bool):
        return [everything] if choice else []
    return [choice] if isinstance(choice, str) else list(choice)


def _route(item: str | tuple[str, str]) -> tuple[str, str]:
    parts = item.split("->") if isinstance(item, str) else item
    if len(parts) != 2 or not all(part.strip() for part in parts):
        raise ValueError(f'Write a route as "sender->receiver", with * for any agent; not {item!r}.')
    return parts[0], parts[1]
