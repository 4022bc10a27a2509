"""The story of driving.py in AutoGen. Its own keys are `graph` and `connect_twice`."""

import asyncio
import importlib
import json

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat, Swarm
from autogen_agentchat.tools import AgentTool
from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import CreateResult, RequestUsage, SystemMessage
from autogen_core.tools import BaseTool
from autogen_ext.models.replay import ReplayChatCompletionClient
from handrail_client import Handrail
from handrail_client.adapters.autogen import connect, finish, waiting
from pydantic import BaseModel, field_validator

# What a first request would import, loaded once for all forks.
for module in ("anyio._backends._asyncio", "httpcore"):
    importlib.import_module(module)

ABLE = {
    "function_calling": True,
    "vision": False,
    "json_output": False,
    "structured_output": False,
    "family": "unknown",
}


class Scripted(ReplayChatCompletionClient):
    """AutoGen's replaying model, handed each reply just before it is due."""

    def __init__(self, name, stage):
        super().__init__([], ABLE)
        self.name, self.stage = name, stage

    def create(self, messages, **options):
        self.prepare(messages, options.get("tools", []))
        return super().create(messages, **options)

    def create_stream(self, messages, **options):
        self.prepare(messages, options.get("tools", []))
        return super().create_stream(messages, **options)

    def prepare(self, messages, tools):
        schemas = [getattr(tool, "schema", tool) for tool in tools]
        step = self.stage.step(
            self.name,
            system="\n".join(message.content for message in messages if isinstance(message, SystemMessage)),
            messages=[text_of(message) for message in messages if not isinstance(message, SystemMessage)],
            tools={schema["name"]: schema["parameters"] for schema in schemas},
        )
        reply = step["say"] if "say" in step else calls_for(step.get("together", [step]), self.stage.thought)
        self.chat_completions.append(reply)


def text_of(message):
    if isinstance(message.content, str):
        return message.content
    return "\n".join(item.arguments if isinstance(item, FunctionCall) else item.content for item in message.content)


def calls_for(steps, thought):
    calls = []
    for step in steps:
        if "hand_off" in step:
            name, arguments = f"transfer_to_{step['hand_off']}", step["fields"]
        elif "delegate" in step:
            name, arguments = step["delegate"], {"task": step["request"], **step.get("fields", {})}
        else:
            name, arguments = step["call"], step["arguments"]
        # Numbered from 0 in every reply, as some providers do.
        calls.append(FunctionCall(id=str(len(calls)), name=name, arguments=json.dumps(arguments)))
    return CreateResult(
        finish_reason="function_calls", content=calls, usage=RequestUsage(0, 0), cached=False, thought=thought
    )


class Shipment(BaseModel):
    item: str
    count: int
    speed: str = "standard"

    @field_validator("count")
    @classmethod
    def in_pieces(cls, boxes):
        return boxes * 12


class Ship(BaseTool):
    def __init__(self, stage):
        super().__init__(Shipment, str, "ship", "Ship an item.")
        self.stage = stage

    async def run(self, args, cancellation_token):
        return self.stage.ship(**dict(args))


def bank_at(address):
    from autogen_ext.tools.mcp import McpWorkbench, StreamableHttpServerParams  # slow, and one case needs it

    return McpWorkbench(StreamableHttpServerParams(url=address))


def team_for(stage, bank):
    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        return stage.refund(order, amount)

    def look_up_order(order: str) -> str:
        """Look up an order."""
        return stage.look_up_order(order)

    def agent(name, **options):
        options |= {"system_message": f"Be the {name}.", "model_client_stream": bool(stage.case.get("stream"))}
        return AssistantAgent(name, Scripted(name, stage), **options)

    checker = AgentTool(agent("checker", tools=[refund], max_tool_iterations=3), return_value_as_last_message=True)
    tools = {"workbench": bank} if bank else {"tools": [refund, look_up_order, Ship(stage), checker]}
    members = [
        agent("researcher", **tools, handoffs=["drafter", "filer"]),
        agent("drafter", tools=[refund]),
        agent("filer"),
    ]
    ends = [TextMessageTermination(member.name) for member in members]
    if stage.case.get("graph"):
        return GraphFlow(members[:1], DiGraphBuilder().add_node(members[0]).build())
    if stage.case.get("sequence"):
        return RoundRobinGroupChat(members[:2], termination_condition=ends[1])
    return Swarm(members, termination_condition=ends[0] | ends[1] | ends[2])


async def cancel_when_told(stage, token):
    while not (stage.folder / "cancel").exists():
        await asyncio.sleep(0.02)
    token.cancel()


async def converse(stage):
    case, saved, token = stage.case, stage.folder / "team.json", CancellationToken()
    bank, client = "mcp" in case and bank_at(case["mcp"]), Handrail(retry_for=0.2 if case["impatient"] else 30)
    team = connect(team_for(stage, bank), client, task=case["task"], **stage.options())
    if case.get("connect_twice"):
        connect(team)
    watching = asyncio.create_task(cancel_when_told(stage, token))
    if case["mode"] == "resume":
        await team.load_state(json.loads(saved.read_text()))
    for message in [case.get("then")] if case["mode"] == "resume" else case["messages"]:
        if case.get("stream"):
            *_, result = [event async for event in team.run_stream(task=message, cancellation_token=token)]
        else:
            result = await team.run(task=message, cancellation_token=token)
    watching.cancel()
    if bank:
        await bank.stop()
    if "finish" in case:
        await finish(team, case["finish"])
    if stage.saves:
        saved.write_text(json.dumps(await team.save_state()))
    return "paused" if waiting(result) else result.messages[-1].to_text()


def play(stage):
    return asyncio.run(converse(stage))
