"""What a LangChain tool makes of a model's arguments."""

from functools import cache
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.pydantic import get_fields
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode

from handrail_client.adapters.arguments import Parse, json_schema_parser
from handrail_client.adapters.core import Ruling
from handrail_client.records import Json


def parser(request: ToolCallRequest, tool: BaseTool) -> Parse:
    if isinstance(tool.args_schema, dict):
        return json_schema_parser(tool.args_schema)

    def parse(written: Json) -> Json:
        # The schema also covers what the graph injects, such as its state, which is not for the card.
        call = _empty_node()._inject_tool_args({**request.tool_call, "args": dict(written)}, request.runtime, tool)
        values = tool._parse_input(call["args"], request.tool_call["id"])
        assert isinstance(values, dict)
        return {name: value for name, value in values.items() if name not in _injected(tool)}

    return parse


def as_approved(request: ToolCallRequest, tool: BaseTool, ruling: Ruling) -> ToolCallRequest:
    """The request with which the tool receives exactly the approved values."""
    if isinstance(tool.args_schema, dict):
        return with_arguments(request, ruling.arguments)
    if ruling.tool_input is not None:
        return with_arguments(request, ruling.tool_input)

    # The schema would transform the reviewer's edit, so this call goes to a copy that puts the edit back.
    def parse_input(tool_input: Any, tool_call_id: str | None) -> Json:
        values = tool._parse_input(tool_input, tool_call_id)
        assert isinstance(values, dict)
        return {**values, **ruling.arguments}

    exact = tool.model_copy()
    vars(exact)["_parse_input"] = parse_input
    return request.override(tool=exact)


def with_arguments(request: ToolCallRequest, arguments: Json) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": arguments})


def _injected(tool: BaseTool) -> set[str]:
    whole: Any = tool.get_input_schema()
    offered: Any = tool.tool_call_schema
    return (get_fields(whole).keys() - get_fields(offered).keys()) | tool._injected_args_keys


@cache
def _empty_node() -> ToolNode:
    return ToolNode([])
