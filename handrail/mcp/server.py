"""The tools and prompts, served by the official SDK. It keeps no session, so any process can answer any request."""

import asyncio
import json
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp

from handoffs.errors import Refused
from handoffs.text import shorten
from handrail.mcp.prompts import PROMPTS
from handrail.mcp.rest import IN_SCOPE, Rest
from handrail.mcp.tools import TOOLS, reports
from handrail.mcp.tools.declarations import Content

Context = ServerRequestContext[Any, Any]
INSTRUCTIONS = """\
Handrail is where people review what agents hand to each other. You are an agent here: you can ask, but only a \
person decides. Call get_briefing before you work on a task, and keep to its rules and its allowed next action. \
Call hand_off before you pass work on or do anything that cannot be undone. Pending is not approved: call wait, or \
give the user the link and stop. Call save_note before you stop. Each result's `next` says what to do."""


async def run(ready: asyncio.Future[ASGIApp]) -> None:
    """Run the SDK's server until cancelled, and pass its ASGI handler to `ready`.

    The SDK's own host and origin checks stay off, because the request to `auth.admit` has already been through them.
    """
    try:
        server = Server(
            "handrail",
            title="Handrail",
            version=version("handrail"),
            instructions=INSTRUCTIONS,
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
        )
        manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    except Exception as error:
        ready.set_exception(error)
        return
    async with manager.run():
        ready.set_result(manager.handle_request)
        await asyncio.Event().wait()


def _rest(context: Context) -> Rest:
    assert context.request is not None
    rest: Rest = context.request.scope[IN_SCOPE]
    return rest


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=tools_offered(writes=_rest(context).writes))


def tools_offered(*, writes: bool) -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.schema,
            annotations=types.ToolAnnotations(
                title=tool.title,
                read_only_hint=tool.read_only,
                # No tool destroys data: the event log is append-only, and memory keeps every version.
                destructive_hint=False,
                idempotent_hint=tool.read_only,
                open_world_hint=False,
            ),
        )
        for tool in TOOLS.values()
        if tool.read_only or writes
    ]


async def _call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
    if (tool := TOOLS.get(call.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool {shorten(call.name)}. Use: {', '.join(TOOLS)}.")
    try:
        result, is_error = await tool.call(_rest(context), call.arguments or {}), False
    except Refused as error:
        result, is_error = reports.refusal(error), True
    if isinstance(result, Content):
        # Some clients give the model only the structured content if there is any, so this result has none.
        about = {"type": "text", "text": json.dumps(result.about, ensure_ascii=False)}
        return types.CallToolResult.model_validate({"content": [about, result.block]})
    if isinstance(result, str):
        return types.CallToolResult(content=[types.TextContent(text=result)])
    text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=result, is_error=is_error)


async def _list_prompts(context: Context, _: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            title=prompt.title,
            description=prompt.description,
            arguments=[
                types.PromptArgument(name=argument, description=meaning, required=argument in prompt.required)
                for argument, meaning in prompt.arguments.items()
            ],
        )
        for name, prompt in PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def _get_prompt(context: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    if (prompt := PROMPTS.get(asked.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {shorten(asked.name)}. Use: {', '.join(PROMPTS)}.")
    try:
        text = await prompt.fill(_rest(context), asked.arguments or {})
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, error.message) from None
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=prompt.description, messages=[message])
