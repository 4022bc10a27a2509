"""The middleware. Its work is written once, as flows, for `invoke` and `ainvoke` alike."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from handrail_client.adapters.core import AsyncGate, Gate, OperationKeys, Routes, Tools
from handrail_client.adapters.langgraph.postponing import postponed_transfer
from handrail_client.adapters.langgraph.routes import Destinations
from handrail_client.adapters.langgraph.speakers import speaker_in, user_has_spoken_again, was_handed_the_task
from handrail_client.adapters.langgraph.subagents import covered_by, install
from handrail_client.adapters.langgraph.tool_calls import Outcome, ToolCall
from handrail_client.connection import Connection
from handrail_client.flows import Flow, Run, drive, drive_async
from handrail_client.records import Json


class HandrailMiddleware(AgentMiddleware[Any, Any]):
    def __init__(
        self,
        *,
        routes: Routes = True,
        tools: Tools = (),
        handoffs: Mapping[str, str] | None = None,
        subagents: Mapping[str, str] | None = None,
        task: str = "",
        wait: bool = True,
        timeout: float | None = None,
        client: Connection | None = None,
        max_chars: int | None = None,
        operation_keys: OperationKeys = None,
        context: bool | int = True,
    ) -> None:
        """Give the same one to every agent, last in its `middleware`, so that it sees the calls as they will run.

        `routes` and `tools` choose what is gated; the rest is observed. `handoffs` and `subagents` map the names of
        tools to the agents that they transfer or delegate to; langgraph-swarm's handoff tools need no entry. The
        task is `handrail_task` in the run's `configurable`, else `task`, else the thread. With `wait=False`,
        whatever needs a person interrupts the graph.
        `context` limits how much of the conversation a card gets: a number of characters, or False for none.
        """
        self.gate = Gate(
            client,
            routes=routes,
            tools=tools,
            wait=wait,
            timeout=timeout,
            framework="langgraph",
            max_chars=max_chars,
            operation_keys=operation_keys,
            context=context,
        )
        self._destinations = Destinations(handoffs or {}, subagents or {})
        self._task, self._briefs = task, bool(routes or tools)
        if self.gate.gates_some_tool:
            install()

    def finish(self, task: str, summary: str = "") -> Json | None:
        """Mark the task done. It raises `Refused` while one of its cards is open."""
        return self.gate.finish(task, summary)

    async def afinish(self, task: str, summary: str = "") -> Json | None:
        return await self.gate.aio.finish(task, summary)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        if transfer := postponed_transfer(request.state):
            return ModelResponse([transfer])
        return handler(drive(self._prepared(self.gate, request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        if transfer := postponed_transfer(request.state):
            return ModelResponse([transfer])
        return await handler(await drive_async(self._prepared(self.gate.aio, request)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        with covered_by(self, request):
            return drive(ToolCall(self.gate, self._destinations, self._task, request, handler).make())

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        call = ToolCall(self.gate.aio, self._destinations, self._task, request, handler)
        with covered_by(self, request):
            return await drive_async(call.make())

    def _prepared(self, gate: Gate | AsyncGate, request: ModelRequest[Any]) -> Flow[ModelRequest[Any]]:
        """The request with the briefing at its top, and the contracts' fields in its handoff tools."""
        speaker = speaker_in(request.state, self._task)
        if user_has_spoken_again(request.state):
            yield Run(partial(gate.move_on, speaker.call))
        tools = list(request.tools)
        for index, tool in enumerate(tools):
            route = self._destinations.of(tool) if isinstance(tool, BaseTool) else None
            if route and gate.gates_route(speaker.name, route.receiver):
                schema = yield Run(partial(gate.schema, speaker.name, route.receiver, route.kind))
                tools[index] = route.offered(schema)
        request = request.override(tools=tools)
        if not self._briefs:
            return request
        briefing = yield Run(partial(gate.briefing, speaker.call, speaker.name))
        if not briefing and was_handed_the_task(request.state, speaker.name):
            briefing = yield Run(partial(gate.briefing, speaker.call, speaker.name, required=True))
        return request.override(system_message=_headed(request.system_message, briefing)) if briefing else request


def _headed(own: SystemMessage | None, briefing: str) -> SystemMessage:
    if own is None:
        return SystemMessage(briefing)
    if isinstance(own.content, str):
        return own.model_copy(update={"content": f"{briefing}\n\n{own.content}"})
    return own.model_copy(update={"content": [{"type": "text", "text": f"{briefing}\n\n"}, *own.content]})
