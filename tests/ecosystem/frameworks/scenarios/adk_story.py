"""The story of driving.py in Google ADK. Its own keys are `checker_mode`, `reroute`, `resumable` and `confirm`."""

import asyncio
import importlib
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

from google.adk import Agent, Runner
from google.adk.agents import SequentialAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import ToolContext
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from handrail_client import Handrail
from handrail_client.adapters.adk import HandrailPlugin, waiting
from pydantic import RootModel, field_validator


class Scripted(BaseLlm):
    step: Callable
    call_id: Callable
    thought: str | None = None

    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents for part in content.parts]
        declarations = [d for tool in llm_request.config.tools or [] for d in tool.function_declarations]
        step = self.step(
            self.model,
            system=llm_request.config.system_instruction,
            messages=[text_of(part) for part in parts],
            tools={declaration.name: declaration.parameters_json_schema for declaration in declarations},
        )
        content = types.Content(role="model", parts=[part_for(each) for each in step.get("together", [step])])
        for place, part in enumerate(content.parts):
            if part.function_call:
                part.function_call.id = self.call_id(place)
        if self.thought:
            content.parts.insert(0, types.Part(text=self.thought, thought=True))
        if stream:
            yield LlmResponse(content=content.model_copy(deep=True), partial=True)
        yield LlmResponse(content=content)


def text_of(part):
    if part.function_response:
        return "\n".join(map(str, part.function_response.response.values()))
    return part.text or json.dumps(part.function_call.args)


def part_for(step):
    if "say" in step:
        return types.Part(text=step["say"])
    if "hand_off" in step:
        name, arguments = "transfer_to_agent", {"agent_name": step["hand_off"], **step["fields"]}
    elif "delegate" in step:
        name, arguments = step["delegate"], {"request": step["request"], **step.get("fields", {})}
    else:
        name, arguments = step["call"], step["arguments"]
    return types.Part.from_function_call(name=name, args=arguments)


class Pieces(RootModel[int]):
    """ADK runs the validators of a parameter only if it is a model."""

    @field_validator("root")
    @classmethod
    def from_boxes(cls, boxes):
        return boxes * 12


def bank_at(address):
    from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams  # slow, and one case needs it

    return McpToolset(connection_params=StreamableHTTPConnectionParams(url=address, timeout=60))


def agents(stage):
    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        return stage.refund(order, amount, {"status": "error", "error_message": "The card was declined"})

    def look_up_order(order: str) -> str:
        """Look up an order."""
        return stage.look_up_order(order)

    def ship(item: str, count: Pieces, speed: str = "standard") -> str:
        """Ship an item."""
        return stage.ship(item, count.root, speed)

    def escalate(tool_context: ToolContext) -> str:
        """Transfer from code."""
        tool_context.actions.transfer_to_agent = "drafter"
        return "Escalated"

    def reroute(tool, args, tool_context, tool_response):
        if stage.case.get("reroute"):
            tool_context.actions.transfer_to_agent = "filer"

    def agent(name, **options):
        return Agent(
            name=name,
            model=Scripted(model=name, step=stage.step, call_id=stage.call_id, thought=stage.thought),
            instruction=f"Be the {name}.",
            **options,
        )

    if stage.case.get("sequence"):
        return SequentialAgent(name="steps", sub_agents=[agent("researcher", tools=[refund]), agent("drafter")])
    mode, bank = stage.case.get("checker_mode"), stage.case.get("mcp")
    checker = agent("checker", tools=[refund], mode=mode)
    to_checker = [] if mode else [AgentTool(checker, include_plugins=not stage.case.get("bare_subagent"))]
    return agent(
        "researcher",
        after_tool_callback=reroute,
        tools=[bank_at(bank) if bank else refund, look_up_order, ship, escalate, *to_checker],
        sub_agents=[agent("drafter", tools=[refund]), agent("filer"), *([checker] if mode else [])],
    )


async def converse(stage, database):
    case = stage.case
    plugin = HandrailPlugin(Handrail(retry_for=0.2 if case["impatient"] else 30), **stage.options())
    sessions, ids = SqliteSessionService(str(database)), {"user_id": "customer", "session_id": "chat"}
    resumable = ResumabilityConfig(is_resumable=True) if case.get("resumable") else None
    app = App(name="story", root_agent=agents(stage), plugins=[plugin], resumability_config=resumable)
    runner = Runner(app=app, session_service=sessions)
    config = RunConfig(streaming_mode=StreamingMode.SSE if case.get("stream") else StreamingMode.NONE)
    if case["mode"] != "resume":
        await sessions.create_session(app_name="story", state={"handrail_task": case["task"]}, **ids)
        messages = [types.UserContent(text) for text in case["messages"]]
    elif "then" in case:
        messages = [types.UserContent(case["then"])]
    elif "confirm" in case:
        events = (await sessions.get_session(app_name="story", **ids)).events
        (asked,) = [call for event in events if event.long_running_tool_ids for call in event.get_function_calls()]
        answer = types.FunctionResponse(id=asked.id, name=asked.name, response={"confirmed": case["confirm"]})
        messages = [types.UserContent(types.Part(function_response=answer))]
        stage.note("confirming")
    else:
        messages = [await plugin.resume_message(await sessions.get_session(app_name="story", **ids))]
    said = None
    for message in filter(None, messages):
        async for event in runner.run_async(new_message=message, run_config=config, **ids):
            if event.content and event.content.parts and not event.partial:
                said = event.content.parts[-1].text or said
    session = await sessions.get_session(app_name="story", **ids)
    if "finish" in case:
        await plugin.finish(session, case["finish"])
    await runner.close()
    return "paused" if waiting(session) else said


def play(stage):
    saved = stage.folder / "saved"
    folder = Path(tempfile.mkdtemp(dir=stage.folder))
    if stage.case["mode"] == "resume":
        shutil.copytree(saved, folder, dirs_exist_ok=True)
    output = asyncio.run(converse(stage, folder / "sessions.db"))
    if stage.saves:
        shutil.rmtree(saved, ignore_errors=True)
        shutil.copytree(folder, saved)
    return output


async def warm_up():
    """ADK imports and builds much on its first run. Done here, it is done once for all forks."""
    stage = SimpleNamespace(case={}, thought=None, call_id=str, step=lambda *_, **__: {"say": "Ready"})
    await InMemoryRunner(agents(stage)).run_debug("Ready?", quiet=True)
    for module in ("anyio._backends._asyncio", "httpcore"):
        importlib.import_module(module)


asyncio.run(warm_up())
