"""Handrail for the OpenAI Agents SDK.

handrail = connect(triage, routes=["triage->billing"], tools=["refund"])
with handrail.turn("SUP-14"):
    result = await Runner.run(triage, message)
"""

from typing import Any

from agents import Agent

from handrail_client.adapters.core import AsyncGate, OperationKeys, Routes, Tools
from handrail_client.adapters.forms import named_by
from handrail_client.adapters.openai_agents.team import Team
from handrail_client.adapters.openai_agents.turns import Turn
from handrail_client.connection import Connection, log

__all__ = ["Team", "Turn", "connect"]


def connect(
    agent: Agent[Any],
    *,
    routes: Routes = True,
    tools: Tools = (),
    wait: bool = True,
    timeout: float | None = None,
    client: Connection | None = None,
    max_chars: int | None = None,
    operation_keys: OperationKeys = None,
    context: bool | int = True,
) -> Team:
    """Connect this agent, and every agent that it can reach, by changing them in place. Call it once.

    `routes` and `tools` choose what is gated; the rest is observed. With `wait=False`, a tool or a delegation that
    needs a person interrupts the run. A handoff always waits in place, for at most `timeout` seconds.
    `context` limits how much of the conversation a card gets: a number of characters, or False for none.
    """
    tools = tools if isinstance(tools, bool) else [tools] if isinstance(tools, str) else list(tools)
    gate = AsyncGate(
        client,
        routes=routes,
        tools=tools,
        wait=wait,
        timeout=timeout,
        framework="openai-agents",
        max_chars=max_chars,
        operation_keys=operation_keys,
        context=context,
    )
    team = Team(agent, gate, briefs=bool(routes or tools))
    for glob in () if isinstance(tools, bool) or team.has_mcp_servers else tools:
        if not any(named_by([glob], name) for name in team.tool_names):
            log.warning("`tools` has %r, which matches no function tool. An agent as a tool goes by `routes`.", glob)
    return team
