"""An agent's hooks: they see what is not gated, and refuse an agent that has grown a way round the gate."""

from functools import partial
from typing import Any

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    ModelResponse,
    RunContextWrapper,
    Tool,
    TResponseInputItem,
    UserError,
)
from agents.tool_context import ToolContext

from handrail_client.adapters.core import AsyncGate
from handrail_client.adapters.openai_agents.calls import parsed
from handrail_client.adapters.openai_agents.turns import current_turn, turn_if_any
from handrail_client.context import gathered


def subagent_of(tool: Tool) -> Agent[Any] | None:
    agent = tool._agent_instance if isinstance(tool, FunctionTool) else None
    return agent if isinstance(agent, Agent) else None


class Hooks(AgentHooks[Any]):
    def __init__(self, agent: Agent[Any], gate: AsyncGate) -> None:
        self.gate, self._agent, self._own = gate, agent, agent.hooks or AgentHooks()
        self._connected = [*agent.tools, *agent.handoffs]
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(Hooks):
                setattr(self, name, getattr(self._own, name))

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        # No later hook is given the conversation. The wrapper tells apart runs that go on side by side.
        if turn := turn_if_any():
            turn.inputs[id(context)] = input_items
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        self._refuse_additions(agent)
        output: list[Any] = response.output
        calls = [(item.name, item.call_id) for item in output if item.type == "function_call"]
        turn = current_turn()
        conversation = partial(turn.conversation_with, turn.inputs.pop(id(context), []), output, agent.name)
        turn.note_reply(agent.name, calls, gathered(conversation, self.gate.context))
        await self._own.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        if isinstance(context, ToolContext) and not (subagent_of(tool) or self.gate.gates_tool(tool.name)):
            arguments = parsed(context.tool_arguments)
            said = context.tool_arguments if arguments is None else arguments
            self.gate.observe_tool(current_turn().call(context.tool_call_id), agent.name, tool.name, said)
        await self._own.on_tool_start(context, agent, tool)

    def _refuse_additions(self, agent: Agent[Any]) -> None:
        guarded = [tool for tool in agent.tools if subagent_of(tool) or self.gate.gates_tool(tool.name)]
        known = set(map(id, self._connected))
        if any(id(item) not in known for item in (*guarded, *agent.handoffs)):
            raise UserError(
                f"{agent.name} got a tool or a handoff after it was connected to Handrail. Connect it last."
            )
        if agent is not self._agent and (agent.mcp_servers or agent.name != self._agent.name):
            raise UserError(f"{agent.name} was cloned from an agent that is connected to Handrail. Clone it first.")
