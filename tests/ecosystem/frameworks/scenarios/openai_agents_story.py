"""The story in driving.py, on the OpenAI Agents SDK."""

import asyncio
import uuid
from contextlib import AsyncExitStack
from typing import Annotated

from agents import Agent, AgentHooks, Runner, WebSearchTool, function_tool, handoff
from agents.mcp import MCPServerStreamableHttp
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from agents.tracing import get_trace_provider
from handrail_client import Handrail
from handrail_client.adapters.openai_agents import connect
from openai.types.responses import ResponseReasoningItem
from pydantic import AfterValidator, BaseModel

get_trace_provider()  # slow to make, so it is made before the forks


class Ticket(BaseModel):
    priority: int


class Receipt(BaseModel):
    text: str


def model(stage, name):
    def respond(call):
        tools = {tool.name: getattr(tool, "params_json_schema", {}) for tool in call.tools}
        tools |= {item.tool_name: item.input_json_schema for item in call.handoffs}
        messages = [str(item.get("output") or item.get("content") or "") for item in call.input]
        step = stage.step(name, system=call.system_instructions or "", messages=messages, tools=tools)
        parts = step.get("together", [step])
        output = [output_of(part, stage.call_id(place)) for place, part in enumerate(parts)]
        if stage.thought:
            summary = [{"type": "summary_text", "text": stage.thought}]
            output.insert(0, ResponseReasoningItem(id=uuid.uuid4().hex, type="reasoning", summary=summary))
        return ModelStep(output=output, response_id=uuid.uuid4().hex)

    return ScriptedModel([ModelStep.respond(respond) for _ in range(10)])


def output_of(step, call_id):
    if "say" in step:
        return assistant_message(step["say"], item_id=uuid.uuid4().hex)
    if "hand_off" in step:
        name, arguments = f"transfer_to_{step['hand_off']}", step["fields"]
    elif "delegate" in step:
        name, arguments = f"ask_{step['delegate']}", {"input": step["request"], **step.get("fields", {})}
    else:
        name, arguments = step["call"], step["arguments"]
    return function_call(name, arguments, call_id=call_id)


def team(stage):
    case = stage.case

    @function_tool(**case.get("tool_options", {}), **({"output_type": Receipt} if case.get("typed_output") else {}))
    async def refund(order: str, amount: int):
        text = stage.refund(order, amount)
        if case.get("tool_hangs"):
            await asyncio.Event().wait()
        return Receipt(text=text) if case.get("typed_output") else text

    @function_tool
    def look_up_order(order: str):
        return stage.look_up_order(order)

    @function_tool(strict_mode=False)
    def ship(item: str, count: Annotated[int, AfterValidator(lambda boxes: boxes * 12)], speed: str = "standard"):
        return stage.ship(item, count, speed)

    @function_tool(name_override="ask_checker")
    async def run_checker(input: str):
        return (await Runner.run(checker, input)).final_output

    class OwnHooks(AgentHooks):
        async def on_start(self, context, agent):
            stage.note("own_hook", name="on_start")

        async def on_tool_start(self, context, agent, tool):
            stage.note("own_hook", name="on_tool_start")

    drafter = Agent("drafter", instructions=lambda context, agent: "You draft.", model=model(stage, "drafter"))
    checker = Agent("checker", instructions="You check.", model=model(stage, "checker"), tools=[refund])
    to_drafter = drafter
    if case.get("own_input"):
        to_drafter = handoff(drafter, input_type=Ticket, on_handoff=lambda _, ticket: stage.note("own", **dict(ticket)))
    to_checker = run_checker if case.get("bare_subagent") else checker.as_tool("ask_checker", "Have it checked")
    researcher = Agent(
        "researcher",
        instructions="You research.",
        model=model(stage, "researcher"),
        tools=[to_checker, look_up_order, ship, *([] if case.get("mcp") else [refund])],
        handoffs=[to_drafter],
        hooks=OwnHooks(),
    )
    drafter.handoffs = [researcher]
    if case.get("slip") == "hosted tool":
        researcher.tools.append(WebSearchTool())
    options = stage.options() | {"client": Handrail(retry_for=0.1) if case["impatient"] else None}
    if case.get("slip") == "hosted tool":
        options["tools"] = True
    handrail = connect(researcher, **options | case.get("options", {}))
    if case.get("slip") == "late tool":
        researcher.tools = [refund]
    if case.get("slip") == "connected twice":
        connect(drafter)
    return handrail, researcher, drafter


async def run(stage, agent, given):
    if not stage.case.get("stream"):
        options = stage.case.get("run_options", {})
        return await Runner.run(agent, given, **options)
    result = Runner.run_streamed(agent, given)
    async for _ in result.stream_events():
        pass
    return result


def ending(stage, turn, result):
    if not result.interruptions:
        return result.final_output
    stage.note("waiting", handoffs=[waiting.id for waiting in turn.waiting.values()])
    if stage.saves:
        (stage.folder / "saved").write_text(turn.save(result.to_state()))
    return "paused"


async def converse(stage, handrail, agent):
    case, history = stage.case, []
    if case["mode"] == "resume" and "then" not in case:
        turn, state = await handrail.restore((stage.folder / "saved").read_text())
        with turn:
            return ending(stage, turn, await run(stage, agent, state))
    for message in [case["then"]] if "then" in case else case["messages"]:
        with handrail.turn(case["task"], thread_id="chat") as turn:
            result = await run(stage, agent, [*history, {"role": "user", "content": message}])
        agent, history = result.last_agent, result.to_input_list()
    if "finish" in case:
        await handrail.finish(case["task"], case["finish"])
    return ending(stage, turn, result)


async def with_servers(stage, handrail, agent):
    async with AsyncExitStack() as stack:
        if stage.case.get("mcp"):
            bank = MCPServerStreamableHttp({"url": stage.case["mcp"]}, client_session_timeout_seconds=60)
            agent.mcp_servers = [await stack.enter_async_context(bank)]
        return await converse(stage, handrail, agent)


def play(stage):
    case = stage.case
    handrail, researcher, drafter = team(stage)
    if case.get("slip") == "no turn":
        return Runner.run_sync(researcher, "Hello").final_output
    if case.get("sync"):
        with handrail.turn(case["task"]):
            return Runner.run_sync(researcher, case["messages"][0]).final_output
    return asyncio.run(with_servers(stage, handrail, drafter if case.get("later_turn") else researcher))
