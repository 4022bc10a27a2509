"""Which tools lead to another agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from handrail_client.adapters.tool_forms import ToolForm
from handrail_client.records import Json

# Where langgraph-swarm and langgraph-supervisor keep a handoff tool's target.
DESTINATION = "__handoff_destination"


@dataclass
class Route:
    tool: BaseTool
    kind: str
    receiver: str
    request: str = ""

    @cached_property
    def form(self) -> ToolForm:
        return ToolForm(convert_to_openai_tool(self.tool)["function"].get("parameters", {}), self.kind, self.request)

    def offered(self, schema: Json) -> BaseTool:
        """What the model is shown. It is never run: the graph finds the real tool by its name."""
        same = {name: getattr(self.tool, name) for name in ("name", "description", "metadata", "extras")}
        return StructuredTool(args_schema=self.form.widened(schema), **same)


@dataclass(frozen=True)
class Destinations:
    handoffs: Mapping[str, str]
    subagents: Mapping[str, str]

    def of(self, tool: BaseTool) -> Route | None:
        if tool.name in self.subagents:
            return Route(tool, "delegation", self.subagents[tool.name])
        receiver = self.handoffs.get(tool.name) or (tool.metadata or {}).get(DESTINATION)
        return Route(tool, "transfer", receiver) if receiver else None


def deep_agents_route(tool: BaseTool, arguments: Json) -> Route | None:
    """Deep Agents has one tool for all subagents, so the receiver is among the arguments."""
    is_theirs = getattr(getattr(tool, "func", None), "__module__", "") == "deepagents.middleware.subagents"
    receiver = arguments.get("subagent_type")
    return Route(tool, "delegation", receiver, "description") if is_theirs and isinstance(receiver, str) else None
