"""The agents that can be reached from one, each changed so that its handoffs and tools go through the gate."""

from typing import Any

from agents import Agent, FunctionTool, Handoff, RunContextWrapper, RunState, Tool, UserError, handoff

from handrail_client.adapters.core import AsyncGate
from handrail_client.adapters.openai_agents.calls import parsed, settled
from handrail_client.adapters.openai_agents.hooks import Hooks, subagent_of
from handrail_client.adapters.openai_agents.tools import Pause, action, delegation, gate_for_every_agent
from handrail_client.adapters.openai_agents.transfers import transfer
from handrail_client.adapters.openai_agents.turns import Turn, current_turn, read_saved
from handrail_client.records import Json


class Team:
    def __init__(self, first: Agent[Any], gate: AsyncGate, *, briefs: bool) -> None:
        self.gate, self._first, self._briefs = gate, first, briefs
        self._reached_freely = {first.name}
        self._pauses: dict[tuple[str, str], Pause] = {}
        self.tool_names: set[str] = set()
        self.has_mcp_servers = False
        self._connect(first)

    def turn(self, task: str, *, thread_id: str = "") -> Turn:
        """A context manager for the run that answers one message from the end user.

        A new turn in a thread withdraws the cards for which its earlier turns are still paused.
        """
        turn = Turn(task, thread_id)
        turn.gate, turn.is_new = self.gate, True
        return turn

    async def finish(self, task: str, summary: str = "") -> Json | None:
        """Mark the task done. It raises `Refused` while one of its cards is open."""
        return await self.gate.finish(task, summary)

    async def restore(self, saved: str, **options: Any) -> tuple[Turn, RunState[Any, Agent[Any]]]:
        """The turn and the state in what `Turn.save` gave. Running that state goes on where people have decided,
        and is interrupted again where they have not. `options` go to `RunState.from_json`.
        """
        turn, stored = read_saved(saved)
        turn.gate = self.gate
        state = await RunState.from_json(self._first, stored, **options)
        with turn:
            for item in state.get_interruptions():
                if not (pause := self._pauses.get((item.agent.name, item.name or ""))):
                    continue
                arguments = parsed(item.arguments)
                # Also after a rejection: this lets the call reach the gate, which gives the model the reason.
                if arguments is None or not await pause.holds(turn.paused_call(item.call_id or ""), arguments):
                    state.approve(item)
        return turn, state

    def _connect(self, agent: Agent[Any]) -> None:
        if isinstance(agent.hooks, Hooks):
            if agent.hooks.gate is not self.gate:
                raise UserError(f"{agent.name} is connected to Handrail already. Call `connect` once, at start-up.")
            return
        handoffs = [item if isinstance(item, Handoff) else handoff(item) for item in agent.handoffs]
        receivers = [item._agent_ref() for item in handoffs if item._agent_ref] + list(map(subagent_of, agent.tools))
        self.tool_names |= {tool.name for tool in agent.tools if not subagent_of(tool)}
        self.has_mcp_servers |= bool(agent.mcp_servers)
        own_tools, agent.tools = agent.tools, [self._guarded(tool, agent.name) for tool in agent.tools]
        for tool in own_tools:
            if isinstance(tool, FunctionTool) and self.gate.gates_tool(tool.name) and not subagent_of(tool):
                gate_for_every_agent(tool)
        agent.handoffs = [transfer(item, agent.name, self.gate, self._connect) for item in handoffs]
        agent.hooks = Hooks(agent, self.gate)
        self._guard_mcp_tools(agent)
        if self._briefs:
            self._brief(agent)
        for receiver in receivers:
            if isinstance(receiver, Agent):
                if not self.gate.gates_route(agent.name, receiver.name):
                    self._reached_freely.add(receiver.name)
                self._connect(receiver)

    def _guarded(self, tool: Tool, sender: str) -> Tool:
        subagent = subagent_of(tool)
        if not (subagent or self.gate.gates_tool(tool.name)):
            return tool
        if not isinstance(tool, FunctionTool):
            raise UserError(f"Handrail cannot gate {tool.name}, which is no function tool. Leave it out of `tools`.")
        ours = delegation(tool, sender, subagent.name, self.gate) if subagent else action(tool, sender, self.gate)
        if isinstance(ours.needs_approval, Pause):
            self._pauses[sender, tool.name] = ours.needs_approval
        return ours

    def _guard_mcp_tools(self, agent: Agent[Any]) -> None:
        listed = agent.get_mcp_tools

        async def get_mcp_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
            return [self._guarded(tool, agent.name) for tool in await listed(run_context)]

        # These tools are made anew for each model call, and the SDK has no hook that can replace one.
        agent.get_mcp_tools = get_mcp_tools  # type: ignore[method-assign]

    def _brief(self, agent: Agent[Any]) -> None:
        own = agent.instructions

        async def instructions(context: RunContextWrapper[Any], speaker: Agent[Any]) -> str:
            turn = current_turn()
            call, is_new, turn.is_new = turn.call(), turn.is_new, False
            if is_new:
                await self.gate.move_on(call)
            briefing = await self.gate.briefing(call, speaker.name)
            if not briefing and speaker.name not in self._reached_freely:
                briefing = await self.gate.briefing(call, speaker.name, required=True)
            text = await settled(own(context, speaker)) if callable(own) else own
            return "\n\n".join(filter(None, (briefing, text)))

        agent.instructions = instructions
