"""The three things that a tool call can be: a transfer, a delegation or an action."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from autogen_agentchat.base import Handoff
from autogen_core import CancellationToken
from autogen_core.tools import (
    BaseTool,
    ParametersSchema,
    StaticStreamWorkbench,
    TextResultContent,
    ToolResult,
    ToolSchema,
    Workbench,
)

from handrail_client.adapters.arguments import json_schema_parser
from handrail_client.adapters.autogen.conversation import CALLER, Setup
from handrail_client.adapters.core import Call, Ruling
from handrail_client.adapters.rulings import edit_notice, is_error
from handrail_client.records import Json

Events = AsyncGenerator[Any, None]
T = TypeVar("T")


@dataclass
class Step:
    setup: Setup
    sender: str
    schema: ToolSchema

    async def offered(self) -> ToolSchema:
        return self.schema

    async def ask(self, call: Call, arguments: Json) -> Ruling | None:
        """Put it before Handrail, if it is gated, without waiting or running anything."""
        raise NotImplementedError

    def run(self, call: Call, arguments: Json, token: CancellationToken, call_id: str | None) -> Events:
        """Wait for the verdict, and run it if it may go ahead. The last event is a `ToolResult`."""
        raise NotImplementedError

    def result(self, text: str, is_error: bool = False) -> ToolResult:
        return ToolResult(name=self.schema["name"], result=[TextResultContent(content=text)], is_error=is_error)

    def own(self, arguments: Json) -> Json:
        names = self.schema["parameters"]["properties"] if "parameters" in self.schema else {}
        return {name: value for name, value in arguments.items() if name in names}

    async def with_fields(self, receiver: str, kind: str) -> ToolSchema:
        if not self.setup.gate.gates_route(self.sender, receiver):
            return self.schema
        form, own = await self.setup.gate.schema(self.sender, receiver, kind), self.schema["parameters"]
        if kind == "delegation":
            form["properties"].pop("allowed_next_action", None)  # its `task` is that
        properties = form["properties"] | own["properties"]
        required = [name for name in properties if name in (*own.get("required", []), *form["required"])]
        parameters: ParametersSchema = {**own, "properties": properties, "required": required}
        # Strict mode allows no optional field.
        return {**self.schema, "parameters": parameters, "strict": False}


@dataclass
class Transfer(Step):
    handoff: Handoff
    # The agent's own table of handoffs. AutoGen hands over only for a call that it finds there.
    allowed: dict[str, Handoff]

    async def offered(self) -> ToolSchema:
        return await self.with_fields(self.handoff.target, "transfer")

    async def ask(self, call: Call, arguments: Json) -> Ruling | None:
        gate, route = self.setup.gate, (self.sender, self.handoff.target)
        return await gate.hand_off(call, *route, arguments, wait=False) if gate.gates_route(*route) else None

    async def run(self, call: Call, arguments: Json, token: CancellationToken, call_id: str | None) -> Events:
        asking = self.setup.gate.hand_off(call, self.sender, self.handoff.target, arguments, wait=True)
        ruling = await cancellable(asking, token)
        if not ruling.go:
            yield self.result(ruling.text, is_error=True)
            return
        tool = self.handoff.handoff_tool
        message = tool.return_value_as_string(await tool.run_json(self.own(arguments), token, call_id))
        self.allowed[self.handoff.name] = self.handoff
        yield self.result(f"{message}\n{ruling.text}".strip())


@dataclass
class Delegation(Step):
    workbench: Workbench
    receiver: str

    async def offered(self) -> ToolSchema:
        return await self.with_fields(self.receiver, "delegation")

    async def ask(self, call: Call, arguments: Json) -> Ruling | None:
        gated = self.setup.gate.gates_route(self.sender, self.receiver)
        return await self._delegate(call, arguments, wait=False) if gated else None

    async def run(self, call: Call, arguments: Json, token: CancellationToken, call_id: str | None) -> Events:
        ruling = await cancellable(self._delegate(call, arguments, wait=True), token)
        if not ruling.go:
            yield self.result(ruling.text, is_error=True)
            return
        if ruling.handoff and ruling.handoff.edited:
            arguments = arguments | {"task": ruling.handoff.allowed_next_action}
        CALLER.set(call)  # each tool call has an asyncio task, and so a context, of its own
        async for event in events_of(self.workbench, self.schema["name"], self.own(arguments), token, call_id):
            if not isinstance(event, ToolResult):
                yield event
                continue
            report = ("It stopped with an error: " if event.is_error else "") + event.to_text().strip()
            fields = {"summary": report or "It reported nothing.", "previous": ruling.handoff and ruling.handoff.id}
            returning = self.setup.gate.hand_off(call, self.receiver, self.sender, fields, "return", wait=True)
            back = await cancellable(returning, token)
            if not back.go:
                yield self.result(f"The report from {self.receiver} was withheld. {back.text}", True)
            elif notice := edit_notice(ruling):
                yield event.model_copy(update={"result": [*event.result, TextResultContent(content=notice)]})
            else:
                yield event

    async def _delegate(self, call: Call, arguments: Json, wait: bool) -> Ruling:
        fields = dict(arguments)
        fields["allowed_next_action"] = fields.pop("task", None)
        return await self.setup.gate.hand_off(call, self.sender, self.receiver, fields, "delegation", wait)


@dataclass
class Action(Step):
    workbench: Workbench
    tool: BaseTool[Any, Any] | None  # None if it is out of reach, as an MCP server's is

    async def ask(self, call: Call, arguments: Json) -> Ruling | None:
        return await self.setup.gate.ask_tool(call, self.sender, self.schema["name"], arguments, False, self._parse)

    async def run(self, call: Call, arguments: Json, token: CancellationToken, call_id: str | None) -> Events:
        gate, name = self.setup.gate, self.schema["name"]
        if not gate.gates_tool(name):
            gate.observe_tool(call, self.sender, name, arguments)
            async for event in events_of(self.workbench, name, arguments, token, call_id):
                yield event
            return
        ruling = await cancellable(gate.start_tool(call, self.sender, name, arguments, True, self._parse), token)
        if ruling.status == "done":
            yield self.result(f"{ruling.result}\n{edit_notice(ruling)}".strip())
            return
        if not ruling.go:
            yield self.result(ruling.text, is_error=True)
            return
        try:
            text, has_failed = await cancellable(self._perform(ruling, token, call_id), token)
        except Exception as error:
            await gate.report_tool(ruling, error=error, harmless=self.setup.harmless)
            raise
        await gate.report_tool(ruling, text, RuntimeError(text) if has_failed else None)
        yield self.result(f"{text}\n{edit_notice(ruling)}".strip(), has_failed)

    async def _perform(self, ruling: Ruling, token: CancellationToken, call_id: str | None) -> tuple[str, bool]:
        """The tool's result, and whether it is an error."""
        if not self.tool:
            answer = await self.workbench.call_tool(self.schema["name"], ruling.arguments, token, call_id)
            return answer.to_text(), answer.is_error
        # Past the workbench, because it turns every exception into text.
        if ruling.tool_input is None:
            value = await self.tool.run(self.tool.args_type().model_construct(**ruling.arguments), token)
        else:
            value = await self.tool.run_json(ruling.tool_input, token, call_id)
        return self.tool.return_value_as_string(value), is_error(value)

    def _parse(self, written: Json) -> Json:
        if self.tool:
            return dict(self.tool.args_type().model_validate(written))
        return json_schema_parser(self.schema.get("parameters", {}))(written)


async def events_of(bench: Workbench, name: str, arguments: Json, token: CancellationToken, key: str | None) -> Events:
    if isinstance(bench, StaticStreamWorkbench):
        async for event in bench.call_tool_stream(name, arguments, token, key):
            yield event
    else:
        yield await bench.call_tool(name, arguments, token, key)


async def cancellable(work: Coroutine[Any, Any, T], token: CancellationToken) -> T:
    future = asyncio.ensure_future(work)
    token.link_future(future)
    return await future
