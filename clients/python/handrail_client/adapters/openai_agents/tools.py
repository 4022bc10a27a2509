"""A function tool as an action, and an agent used as a tool as a delegation and its return."""

import copy
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from agents import FunctionTool, RunContextWrapper, ToolTimeoutError
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.tool import (
    default_tool_timeout_error_message,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from handrail_client.adapters.core import AsyncGate, Call, Ruling
from handrail_client.adapters.openai_agents import running
from handrail_client.adapters.openai_agents.calls import NOT_AN_OBJECT, parsed, refreshing, settled
from handrail_client.adapters.openai_agents.turns import current_turn, inside, turn_if_any
from handrail_client.adapters.rulings import edit_notice, must_wait, report, withheld
from handrail_client.adapters.tool_forms import ToolForm
from handrail_client.errors import DidNotHappen
from handrail_client.records import Json


@dataclass
class Pause:
    """A `needs_approval` that asks Handrail. It only decides whether the run stops: the tool asks again itself."""

    ask: Callable[[Call, Json], Awaitable[Ruling]]

    async def __call__(self, _: RunContextWrapper[Any], arguments: Json, call_id: str) -> bool:
        return await self.holds(current_turn().call(call_id), arguments)

    async def holds(self, call: Call, arguments: Json) -> bool:
        turn, ruling = current_turn(), await self.ask(call, arguments)
        turn.waiting.pop(call.call_id, None)
        if ruling.pending and ruling.handoff:
            turn.waiting[call.call_id] = ruling.handoff
        if must_wait(ruling):
            turn.paused[call.call_id] = list(call.path)
        return must_wait(ruling)


class _Shared:
    """Takes the place of a gated tool's own invoker, for an agent that `connect` could not find.

    Such an agent is one that a function tool runs. Outside a turn that gates the tool, the tool works as before.
    """

    def __init__(self, tool: FunctionTool) -> None:
        self.original = copy.copy(tool)

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        turn, tool = turn_if_any(), self.original
        if turn and turn.gate and turn.gate.gates_tool(tool.name):
            tool = action(tool, context.agent.name if context.agent else "", turn.gate)
        return await tool.on_invoke_tool(context, text)


def gate_for_every_agent(tool: FunctionTool) -> None:
    if not isinstance(tool.on_invoke_tool, _Shared):
        tool.on_invoke_tool = _Shared(tool)


def action(own: FunctionTool, sender: str, gate: AsyncGate) -> FunctionTool:
    if isinstance(shared := own.on_invoke_tool, _Shared):
        own = copy.copy(own)
        own.on_invoke_tool = shared.original.on_invoke_tool
    # The SDK turns errors and timeouts into results, which would be reported as successes.
    bare = set_function_tool_failure_error_function(copy.copy(own), None)
    bare.timeout_behavior = "raise_exception"
    parse = running.parser(bare)

    async def ask(call: Call, arguments: Json) -> Ruling:
        return await gate.ask_tool(call, sender, own.name, arguments, parse=parse)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if (arguments := parsed(text)) is None:
            return await _refusal(own, context, NOT_AN_OBJECT)
        call = current_turn().call(context.tool_call_id)
        ruling = await gate.start_tool(call, sender, own.name, arguments, True, parse)
        if ruling.status == "done":
            return _with_notice(own, ruling.result, ruling)
        if not ruling.go:
            return await _refusal(own, context, ruling.text)
        try:
            with inside(call):
                result, is_error = await running.run(bare, context, arguments, ruling)
        except Exception as error:
            await gate.report_tool(ruling, error=error)
            return await _as_the_tool_would(own, context, error)
        await gate.report_tool(ruling, result, RuntimeError(result) if is_error else None)
        return _with_notice(own, result, ruling)

    return _around(own, gate, invoke, ask)


def delegation(own: FunctionTool, sender: str, receiver: str, gate: AsyncGate) -> FunctionTool:
    form, gated = ToolForm(own.params_json_schema, "delegation"), gate.gates_route(sender, receiver)

    async def ask(call: Call, arguments: Json, wait: bool = False) -> Ruling:
        misfit = form.misfit(own.name, arguments) if gated else None
        return misfit or await gate.hand_off(call, sender, receiver, form.fields(arguments), "delegation", wait)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if (arguments := parsed(text)) is None:
            return NOT_AN_OBJECT
        call = current_turn().call(context.tool_call_id)
        if not (ruling := await ask(call, arguments, wait=True)).go:
            return ruling.text
        text = json.dumps(form.arguments(arguments, ruling))
        with inside(call):
            result = await invoke_function_tool(function_tool=own, context=context, arguments=text)
        if _was_interrupted(context):
            return result
        back = await gate.hand_off(call, receiver, sender, report(ruling, result), "return", True)
        return _with_notice(own, result, ruling) if back.go else withheld(receiver, back)

    async def refresh() -> None:
        ours.params_json_schema = form.widened(await gate.schema(sender, receiver, "delegation"))

    ours = _around(own, gate, invoke, ask if gated else None)
    if gated:
        ours.strict_json_schema, ours.is_enabled = False, refreshing(own.is_enabled, refresh)
    return ours


def _around(
    own: FunctionTool,
    gate: AsyncGate,
    invoke: Callable[[ToolContext[Any], str], Awaitable[Any]],
    ask: Callable[[Call, Json], Awaitable[Ruling]] | None,
) -> FunctionTool:
    ours = copy.copy(own)
    # The tool's timeout is for its own work, not for the reviewer's.
    ours.on_invoke_tool, ours.timeout_seconds = invoke, None
    if ask and not gate.wait and own.needs_approval is False:
        ours.needs_approval = Pause(ask)
    return ours


async def _refusal(own: FunctionTool, context: ToolContext[Any], text: str) -> str:
    if own.output_json_schema is not None:
        # The SDK lets text past an output schema only on a call that its default error handler has marked.
        default = set_function_tool_failure_error_function(copy.copy(own))
        default.output_json_schema = None
        error = DidNotHappen(text)
        await maybe_invoke_function_tool_failure_error_function(function_tool=default, context=context, error=error)
    return text


async def _as_the_tool_would(own: FunctionTool, context: ToolContext[Any], error: Exception) -> Any:
    if not isinstance(error, ToolTimeoutError):
        text = await maybe_invoke_function_tool_failure_error_function(function_tool=own, context=context, error=error)
    elif own.timeout_behavior == "raise_exception":
        text = None
    elif own.timeout_error_function:
        text = await settled(own.timeout_error_function(context, error))
    else:
        late = default_tool_timeout_error_message(tool_name=own.name, timeout_seconds=error.timeout_seconds)
        text = await _refusal(own, context, late)
    if text is None:
        raise error
    return text


def _was_interrupted(context: ToolContext[Any]) -> bool:
    scope = get_agent_tool_state_scope(context)
    nested = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    return bool(nested and nested.interruptions)


def _with_notice(own: FunctionTool, result: Any, ruling: Ruling) -> Any:
    # The SDK shows these as text anyway. Images, files and outputs with a schema have no room for a remark.
    plain = isinstance(result, str | int | float | None) or (isinstance(result, dict) and "type" not in result)
    notice = edit_notice(ruling)
    return f"{result}\n\n{notice}" if notice and plain and own.output_json_schema is None else result
