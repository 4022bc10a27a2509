"""The story in driving.py, on LangGraph with langgraph-swarm."""

import asyncio
import shutil
import uuid
from types import SimpleNamespace
from typing import Any

from handrail_client import Handrail
from handrail_client.adapters.langgraph import HandrailMiddleware
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from langgraph_swarm import create_handoff_tool, create_swarm
from pydantic import BaseModel, field_validator


class Scripted(GenericFakeChatModel):
    stage: Any
    offered: dict = {}
    disable_streaming: bool = True  # the fake model's chunks leave out tool calls

    def bind_tools(self, tools, **_):
        described = [convert_to_openai_tool(item)["function"] for item in tools]
        return self.model_copy(update={"offered": {item["name"]: item["parameters"] for item in described}})

    def _generate(self, messages, *args, **kwargs):
        system, *said = [message.text for message in messages]
        # Deep Agents gives its subagent the model of the agent that calls it.
        name = "checker" if self.stage.case.get("bare_subagent") and "task" not in self.offered else self.name
        step = self.stage.step(name, system=system, messages=said, tools=self.offered)
        calls = [] if "say" in step else [call_of(part) for part in step.get("together", [step])]
        calls = [call | {"id": self.stage.call_id(place)} for place, call in enumerate(calls)]
        content = step.get("say", "")
        if self.stage.thought:
            content = [{"type": "reasoning", "reasoning": self.stage.thought}, {"type": "text", "text": content}]
        self.messages = iter([AIMessage(content, tool_calls=calls)])
        return super()._generate(messages, *args, **kwargs)


def call_of(step):
    if "hand_off" in step:
        name, arguments = f"transfer_to_{step['hand_off']}", step["fields"]
    elif "delegate" in step and playing.stage.case.get("bare_subagent"):
        name, arguments = "task", {"description": step["request"], "subagent_type": "general-purpose"}
    elif "delegate" in step:
        name, arguments = f"ask_{step['delegate']}", {"request": step["request"], **step.get("fields", {})}
    else:
        name, arguments = step["call"], step["arguments"]
    return {"name": name, "args": arguments}


# Tools are slow to make, so they are made before the forks, and find the case here.
playing = SimpleNamespace()
HANDOFFS = [create_handoff_tool(agent_name=name) for name in ("drafter", "checker")]


@tool(description="Refund an order")
def refund(order: str, amount: int, runtime: ToolRuntime):
    declined = ToolMessage("The card was declined", tool_call_id=runtime.tool_call_id, status="error")
    return playing.stage.refund(order, amount, declined)


@tool(description="Look up an order")
def look_up_order(order: str):
    return playing.stage.look_up_order(order)


class Shipment(BaseModel):
    item: str
    count: int
    speed: str = "standard"

    @field_validator("count")
    @classmethod
    def in_pieces(cls, boxes):
        return boxes * 12


@tool(description="Ship an item", args_schema=Shipment)
def ship(item, count, speed):
    return playing.stage.ship(item, count, speed)


@tool(description="Have it checked")
def ask_checker(request: str, runtime: ToolRuntime):
    return playing.checker.invoke({"messages": [("user", request)]}, runtime.config)["messages"][-1].text


@tool(description="A handoff tool of the application's own")
def escalate(runtime: ToolRuntime):
    messages = [*runtime.state["messages"], ToolMessage("Escalated", tool_call_id=runtime.tool_call_id)]
    return Command(goto="drafter", graph=Command.PARENT, update={"messages": messages})


for made in (refund, look_up_order, ship, ask_checker, escalate, *HANDOFFS):
    convert_to_openai_tool(made)


def compiled(stage, saver, refund=refund):
    case = stage.case
    client = Handrail(retry_for=0.1) if case["impatient"] else None
    options = stage.options() | {"subagents": {"ask_checker": "checker"}, "client": client}
    handrail = playing.handrail = HandrailMiddleware(**options | case.get("options", {}))

    def agent(name, *tools, create=create_agent, **more):
        model = Scripted(messages=iter(()), stage=stage, name=name)
        return create(model, tools, name=name, system_prompt=f"You {name[:-2]}.", middleware=[handrail], **more)

    playing.stage = stage
    if case.get("bare_subagent"):
        from deepagents import create_deep_agent  # slow to import, and few cases need it

        return agent("researcher", refund, create=create_deep_agent, checkpointer=saver)
    if case.get("sequence"):
        steps = [("researcher", agent("researcher", refund)), ("drafter", agent("drafter"))]
        return StateGraph(MessagesState).add_sequence(steps).add_edge(START, "researcher").compile(saver)
    playing.checker = agent("checker", refund)
    researcher = agent("researcher", refund, look_up_order, ship, ask_checker, escalate, *HANDOFFS)
    return create_swarm([researcher, agent("drafter"), playing.checker], default_active_agent="researcher").compile(
        saver
    )


def inputs(case):
    if case["mode"] == "resume" and "then" not in case:
        return [Command(resume=case["resume_with"]) if "resume_with" in case else None]
    return [{"messages": [("user", message)]} for message in ([case["then"]] if "then" in case else case["messages"])]


async def tool_from(address):
    from fastmcp import Client  # slow to import, and one case needs it
    from langchain.mcp import as_langchain_tool

    async with Client(address) as client:
        return await as_langchain_tool(*await client.list_tools(), client)


def ending(stage, state):
    stage.note("waiting", handoffs=[item.value.get("handoff") for item in state.interrupts])
    return "paused" if state.interrupts else state.values["messages"][-1].text


def converse(stage, checkpoints, config):
    with SqliteSaver.from_conn_string(checkpoints) as saver:
        graph = compiled(stage, saver)
        for given in inputs(stage.case):
            list(graph.stream(given, config)) if stage.case.get("stream") else graph.invoke(given, config)
        if "finish" in stage.case:
            playing.handrail.finish(stage.case["task"], stage.case["finish"])
        return ending(stage, graph.get_state(config))


async def converse_async(stage, checkpoints, config):
    async with AsyncSqliteSaver.from_conn_string(checkpoints) as saver:
        graph = compiled(stage, saver, await tool_from(stage.case["mcp"]) if "mcp" in stage.case else refund)
        for given in inputs(stage.case):
            if not stage.case.get("stream"):
                await graph.ainvoke(given, config)
                continue
            async for _ in graph.astream(given, config, stream_mode=["messages", "updates"], subgraphs=True):
                pass
        if "finish" in stage.case:
            await playing.handrail.afinish(stage.case["task"], stage.case["finish"])
        return ending(stage, await graph.aget_state(config))


def play(stage):
    case, checkpoints = stage.case, stage.folder / "checkpoints"
    if case["mode"] == "resume" and not stage.saves:
        checkpoints = shutil.copy(checkpoints, stage.folder / uuid.uuid4().hex)
    config = {"configurable": {"thread_id": "thread-1", "handrail_task": case["task"]}}
    # Unless a case says otherwise, whole runs block and streamed ones are async, so that both kinds of hook are tried.
    if case.get("sync", not (case.get("stream") or case.get("mcp"))):
        return converse(stage, str(checkpoints), config)
    return asyncio.run(converse_async(stage, str(checkpoints), config))
