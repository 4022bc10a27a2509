"""Set-ups in which a gated call would slip past Handrail, or could not be resumed. They are refused."""

from collections.abc import Iterator

from google.adk.agents import BaseAgent, InvocationContext, LlmAgent
from google.adk.models.llm_request import LlmRequest
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_toolset import BaseToolset

from handrail_client.adapters.adk.calls import nested
from handrail_client.adapters.adk.prompts import TRANSFER
from handrail_client.adapters.core import AsyncGate


def refuse_gaps(gate: AsyncGate, context: InvocationContext, request: LlmRequest) -> None:
    """Checked before each model call, because only then are an agent's tools known."""
    agent, tools = context.agent, request.tools_dict
    if not isinstance(agent, BaseAgent):
        return
    for tool in tools.values():
        if not isinstance(tool, AgentTool) or tool.include_plugins:
            continue
        if name := next(_gated_tools(gate, tool.agent), None):
            raise ValueError(
                f"Handrail cannot gate {name} inside {tool.name}, an AgentTool with `include_plugins=False`. "
                "Remove that option, or take the tool away from that agent."
            )
    is_resuming = any(part.function_response for part in (context.user_content and context.user_content.parts) or [])
    if gate.wait or context.is_resumable or is_resuming or nested(context.session):
        return
    can_pause = any(_may_be_held(gate, agent, name, tool) for name, tool in tools.items())
    if can_pause and (workflow := _workflow_around(agent)):
        raise ValueError(
            f"After a pause in {agent.name}, ADK would skip the later steps of {workflow.name}. Give the App "
            "`resumability_config=ResumabilityConfig(is_resumable=True)`, or use `wait=True`."
        )


def _may_be_held(gate: AsyncGate, agent: BaseAgent, name: str, tool: object) -> bool:
    if isinstance(tool, AgentTool):
        return gate.gates_route(agent.name, tool.agent.name)
    if name == TRANSFER:
        return any(gate.gates_route(agent.name, other.name) for other in agent.sub_agents)
    return gate.gates_tool(name)


def _workflow_around(agent: BaseAgent) -> BaseAgent | None:
    parent = agent.parent_agent
    return parent if parent is None or not isinstance(parent, LlmAgent) else _workflow_around(parent)


def _gated_tools(gate: AsyncGate, agent: BaseAgent) -> Iterator[str]:
    for tool in agent.tools if isinstance(agent, LlmAgent) else []:
        if isinstance(tool, AgentTool):
            yield from _gated_tools(gate, tool.agent)
        elif isinstance(tool, BaseToolset):
            # Its tools are not known until it runs, so any of them may be gated.
            if gate.gates_some_tool:
                yield f"the tools of {type(tool).__name__}"
        elif gate.gates_tool(name := str(getattr(tool, "name", None) or getattr(tool, "__name__", ""))):
            yield name
    for child in agent.sub_agents:
        yield from _gated_tools(gate, child)
