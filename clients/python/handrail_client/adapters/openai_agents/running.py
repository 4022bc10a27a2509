"""Running a function tool with exactly the approved arguments, and learning how it ended."""

import inspect
import json
from contextvars import ContextVar
from typing import Any

from agents import FunctionTool
from agents._function_tool_arguments import PreparedFunctionArguments
from agents.tool import invoke_function_tool
from agents.tool_context import ToolContext

from handrail_client.adapters.arguments import Parse, json_schema_parser, shown
from handrail_client.adapters.core import Ruling
from handrail_client.adapters.openai_agents.calls import settled
from handrail_client.records import Json

_mcp_errors: ContextVar[list[bool]] = ContextVar("handrail_mcp_errors")


def parser(tool: FunctionTool) -> Parse:
    if not (schema := _made_from(tool).get("schema")):
        return json_schema_parser(tool.params_json_schema)
    return lambda written: dict(schema.params_pydantic_model(**written))


async def run(tool: FunctionTool, context: ToolContext[Any], written: Json, ruling: Ruling) -> tuple[Any, bool]:
    """The tool's result, and whether an MCP server marked it as an error."""
    text = context.tool_arguments = json.dumps(shown(ruling.arguments, ruling.tool_input or written))
    parts = _made_from(tool)
    if schema := parts.get("schema"):
        # Handed over as parsed already, or the schema would transform them a second time.
        args, kwargs = schema.to_call_args(schema.params_pydantic_model.model_construct(**ruling.arguments))
        context._function_tool_arguments = PreparedFunctionArguments(parts["_prepare_arguments"], text, args, kwargs)
    server: Any = tool._mcp_server_ref and tool._mcp_server_ref()
    if server and not isinstance(own := getattr(server, "custom_data_extractor", None), _NotingErrors):
        server.custom_data_extractor = _NotingErrors(own)
    errors: list[bool] = []
    token = _mcp_errors.set(errors)
    try:
        return await invoke_function_tool(function_tool=tool, context=context, arguments=text), any(errors)
    finally:
        _mcp_errors.reset(token)


class _NotingErrors:
    """The SDK drops an MCP result's `isError`. A server's extractor of custom data is the one place that sees it."""

    def __init__(self, own: Any) -> None:
        self._own = own

    async def __call__(self, context: Any) -> Any:
        _mcp_errors.get([]).append(bool(context.is_error))
        return await settled(self._own(context)) if self._own else None


def _made_from(tool: FunctionTool) -> Json:
    """`@function_tool` keeps the function's schema only in a closure. Other tools have no such thing."""
    invoke = getattr(tool.on_invoke_tool, "_invoke_tool_impl", None)
    if invoke is None or not hasattr(invoke, "__agents_prepare_arguments__"):
        return {}
    return dict(inspect.getclosurevars(invoke).nonlocals)
