"""Finds every agent of a team, and connects it."""

from collections.abc import Iterator
from typing import TypeVar

from autogen_agentchat.agents import AssistantAgent, UserProxyAgent
from autogen_agentchat.base import ChatAgent, Team
from autogen_agentchat.messages import HandoffMessage
from autogen_agentchat.teams import BaseGroupChat, GraphFlow, MagenticOneGroupChat
from autogen_agentchat.tools import AgentTool, TeamTool

from handrail_client.acting import Harmless
from handrail_client.adapters.autogen.conversation import Setup
from handrail_client.adapters.autogen.pausing import PauseTermination, resume_with_the_paused_speaker
from handrail_client.adapters.autogen.turns import Turns
from handrail_client.adapters.autogen.workbench import GatedWorkbench, tools_in
from handrail_client.adapters.core import AsyncGate, OperationKeys, Routes, Tools
from handrail_client.connection import Connection
from handrail_client.records import Json

Connectable = TypeVar("Connectable", bound=BaseGroupChat | AssistantAgent)


def connect(
    team: Connectable,
    client: Connection | None = None,
    *,
    task: str = "",
    routes: Routes = True,
    tools: Tools = (),
    wait: bool = True,
    timeout: float | None = None,
    brief: bool | None = None,
    max_chars: int | None = None,
    harmless: Harmless = (),
    operation_keys: OperationKeys = None,
    context: bool | int = True,
) -> Connectable:
    """Connect a team or one agent, in place, with the teams and agents inside it, and return it.

    The gated `routes` and `tools` are held until Handrail approves them, and the rest is reported as observed. With
    no `task`, each conversation is one. With `wait=False` the run stops at a review; see `waiting`. Agents are
    briefed if anything is gated, unless `brief` says otherwise.
    `context` limits how much of the conversation a card gets: a number of characters, or False for none.
    """
    gate = AsyncGate(
        client,
        routes=routes,
        tools=tools,
        wait=wait,
        timeout=timeout,
        framework="autogen",
        max_chars=max_chars,
        operation_keys=operation_keys,
        context=context,
    )
    setup = Setup(gate, task, bool(routes or tools) if brief is None else brief, harmless)
    members = list({id(member): member for member in _members(team)}.values())
    for member in members:
        _check(member, gated=bool(routes or tools))
    if gate.gates_anything and not wait:
        _check_it_can_resume(team)
    setup.users.update(member.name for member in members if isinstance(member, UserProxyAgent))
    for member in members:
        if isinstance(member, AssistantAgent):
            Turns(member, setup)
        elif isinstance(member, BaseGroupChat) and not wait:
            own = member._termination_condition
            member._termination_condition = PauseTermination() | own if own else PauseTermination()
            inside = {each.name: outer.name for outer in member._participants for each in _members(outer)}
            resume_with_the_paused_speaker(member, inside)
    return team


async def finish(team: BaseGroupChat | AssistantAgent, summary: str = "") -> Json | None:
    """Mark the task of a connected team done. It raises `Refused` while one of the task's cards is open."""
    models = [member._model_client for member in _members(team) if isinstance(member, AssistantAgent)]
    agents = [model for model in models if isinstance(model, Turns)]
    if not agents:
        raise ValueError(f"{team.name} is not connected to Handrail. Pass what `connect` returned.")
    knowing = next((agent for agent in agents if agent.task), None)
    return await knowing.gate.finish(knowing.task, summary) if knowing else None


def _check_it_can_resume(member: ChatAgent | Team) -> None:
    if isinstance(member, GraphFlow | MagenticOneGroupChat):
        raise ValueError(
            f"A {type(member).__name__} counts a paused agent as finished, and would go on without it. Use `wait=True`."
        )
    for participant in member._participants if isinstance(member, BaseGroupChat) else []:
        _check_it_can_resume(participant)


def _members(member: ChatAgent | Team) -> Iterator[ChatAgent | Team]:
    yield member
    inside: list[ChatAgent | Team] = []
    if isinstance(member, BaseGroupChat):
        inside += member._participants
    elif isinstance(member, AssistantAgent):
        tools = [tool for bench in member._workbench for tool in tools_in(bench)]
        inside += [tool._task_runner for tool in tools if isinstance(tool, AgentTool | TeamTool)]
    for each in inside:
        yield from _members(each)


def _check(member: ChatAgent | Team, gated: bool) -> None:
    if isinstance(member, BaseGroupChat):
        if member._initialized:
            raise ValueError(f"Connect {member.name} before it runs or loads a state.")
    elif isinstance(member, AssistantAgent):
        if any(isinstance(bench, GatedWorkbench) for bench in member._workbench):
            raise ValueError(f"{member.name} is connected already. Connect the outermost team, once.")
    elif gated and not isinstance(member, UserProxyAgent):
        hands_off = HandoffMessage in getattr(member, "produced_message_types", ())
        if hands_off or any(isinstance(part, ChatAgent | Team) for part in vars(member).values()):
            raise TypeError(
                f"{member.name} hands off or runs other agents in its own way, which Handrail cannot hold. "
                "Use an AssistantAgent, or connect the other agents one by one."
            )
