"""One tool call on its way through the gate: a transfer, a delegation or an action."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.constants import END
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, Send, interrupt

from handrail_client.adapters.core import AsyncGate, Gate, Ruling
from handrail_client.adapters.langgraph.arguments import as_approved, parser, with_arguments
from handrail_client.adapters.langgraph.postponing import postponed
from handrail_client.adapters.langgraph.routes import Destinations, Route, deep_agents_route
from handrail_client.adapters.langgraph.speakers import HANDED_TO, calling, last_reply, messages_in, speaker_in
from handrail_client.adapters.rulings import edit_notice, must_wait, report, withheld
from handrail_client.flows import Flow, Run
from handrail_client.records import Json

Outcome = ToolMessage | Command[Any]


class ToolCall:
    def __init__(
        self,
        gate: Gate | AsyncGate,
        destinations: Destinations,
        task: str,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Any],
    ) -> None:
        self.gate, self.destinations, self.request, self.handler = gate, destinations, request, handler
        self.name, self.arguments = request.tool_call["name"], request.tool_call["args"]
        self.id = request.tool_call["id"] or ""
        self.speaker = speaker_in(request.state, task, self.id)
        self.call, self.sender = self.speaker.call, self.speaker.name
        self.waits = gate.wait or not self.speaker.can_pause

    def make(self) -> Flow[Outcome]:
        if not (route := self._route(self.request.tool, self.arguments)):
            return self._act()
        return self._transfer(route) if route.kind == "transfer" else self._delegate(route)

    def _route(self, tool: BaseTool | None, arguments: Json) -> Route | None:
        if tool is None:
            return None
        route = self.destinations.of(tool)
        return route or (None if self.gate.gates_tool(tool.name) else deep_agents_route(tool, arguments))

    def _transfer(self, route: Route) -> Flow[Outcome]:
        is_gated, is_postponed = self.gate.gates_route(self.sender, route.receiver), self._is_beside_a_held_call()
        if (is_gated or is_postponed) and self._follows_another_transfer():
            return self._refusal("Only one agent can take over, so this handoff was ignored.")
        if is_postponed:
            # Asked for now, so that a reviewer sees both cards together.
            early = (yield from self._ask_to_hand_off(route, wait=False)) if is_gated else Ruling("observed")
            return postponed(self.name, self.id) if early.go or must_wait(early) else self._refusal(early.text)
        ruling = yield from self._hand_off(route)
        if not ruling.go:
            return self._refusal(ruling.text)
        outcome = yield from self._run(with_arguments(self.request, route.form.arguments(self.arguments, ruling)))
        if ruling.handoff and (reply := self._reply_in(outcome)):
            reply.response_metadata[HANDED_TO] = route.receiver
        return outcome

    def _delegate(self, route: Route) -> Flow[Outcome]:
        ruling = yield from self._hand_off(route)
        if not ruling.go:
            return self._refusal(ruling.text)
        request = with_arguments(self.request, route.form.arguments(self.arguments, ruling))
        outcome = yield from self._run(request, route.receiver)
        reply = self._reply_in(outcome)
        # It waits in place: after an interrupt, the subagent would do its work again.
        closing = report(ruling, reply and reply.text)
        back = yield Run(partial(self.gate.hand_off, self.call, route.receiver, self.sender, closing, "return", True))
        return self._with_notice(outcome, ruling) if back.go else self._refusal(withheld(route.receiver, back))

    def _act(self) -> Flow[Outcome]:
        tool, is_gated = self.request.tool, self.gate.gates_tool(self.name)
        if is_gated and tool is None:
            return self._refusal(f"There is no tool named {self.name}. Call one of those that you were offered.")
        parse = parser(self.request, tool) if tool else None
        start = partial(self.gate.start_tool, self.call, self.sender, self.name, self.arguments, self.waits, parse)
        ruling = yield from self._ruling(lambda: _step(start))
        if ruling.status == "done":
            return self._with_notice(self._message(ruling.result), ruling)
        if not ruling.go:
            return self._refusal(ruling.text)
        request = as_approved(self.request, tool, ruling) if is_gated and tool else self.request
        try:
            # An action that has started is in doubt after an interrupt, so an agent inside it waits in place.
            outcome = yield from self._run(request, can_pause=not is_gated)
        except Exception as error:
            yield Run(partial(self.gate.report_tool, ruling, error=error))
            raise
        reply = self._reply_in(outcome)
        failure = RuntimeError(reply.text) if reply and reply.status == "error" else None
        yield Run(partial(self.gate.report_tool, ruling, reply and reply.content, failure))
        self._watch_for_a_jump(outcome)
        return self._with_notice(outcome, ruling)

    def _hand_off(self, route: Route) -> Flow[Ruling]:
        return self._ruling(partial(self._ask_to_hand_off, route, self.waits))

    def _ask_to_hand_off(self, route: Route, wait: bool) -> Flow[Ruling]:
        is_gated = self.gate.gates_route(self.sender, route.receiver)
        if is_gated and (misfit := route.form.misfit(self.name, self.arguments)):
            return misfit
        asked = (self.call, self.sender, route.receiver, route.form.fields(self.arguments), route.kind, wait)
        return (yield from _step(partial(self.gate.hand_off, *asked)))

    def _ruling(self, ask: Callable[[], Flow[Ruling]]) -> Flow[Ruling]:
        while True:
            ruling = yield from ask()
            if self.waits or not must_wait(ruling):
                return ruling
            waits_for = {"handoff": ruling.handoff.id, "url": ruling.handoff.url} if ruling.handoff else {}
            # The value that the graph is resumed with is ignored: only Handrail can say what people decided.
            interrupt({"handrail": ruling.status, "tool": self.name, **waits_for})

    def _run(self, request: ToolCallRequest, subagent: str = "", can_pause: bool = True) -> Flow[Outcome]:
        with calling(replace(self.speaker, can_pause=self.speaker.can_pause and can_pause), subagent):
            outcome: Outcome = yield Run(partial(self.handler, request))
        return outcome

    def _calls_in_the_reply(self) -> list[tuple[str | None, str, Route | None]]:
        tools = {tool.name: tool for tool in self.request.runtime.tools}
        calls = last_reply(self.request.state).tool_calls
        return [(call["id"], call["name"], self._route(tools.get(call["name"]), call["args"])) for call in calls]

    def _is_beside_a_held_call(self) -> bool:
        # Any subagent counts, because it may call a gated tool.
        calls = self._calls_in_the_reply()
        is_held = [route.kind == "delegation" if route else self.gate.gates_tool(name) for _, name, route in calls]
        return any(is_held) and self.gate.gates_anything

    def _follows_another_transfer(self) -> bool:
        """LangGraph runs a message's calls side by side, and two approved transfers would give the task two owners."""
        ids = [call_id for call_id, _, route in self._calls_in_the_reply() if route and route.kind == "transfer"]
        return self.id in ids[1:] and self.id != ids[0]

    def _watch_for_a_jump(self, outcome: Outcome) -> None:
        """A tool can leave its agent without having been declared a handoff."""
        for command in _parts(outcome):
            if not (isinstance(command, Command) and command.graph == Command.PARENT):
                continue
            for target in _parts(command.goto):
                if (receiver := target.node if isinstance(target, Send) else target) in (END, self.sender):
                    continue
                if self.gate.gates_route(self.sender, receiver):
                    raise ValueError(
                        f"{self.name} leads from {self.sender} to {receiver}, a route that Handrail gates. "
                        f"Pass handoffs={{{self.name!r}: {receiver!r}}}, or leave the route out of `routes`."
                    )
                self.gate.observe(self.call, self.sender, receiver)

    def _reply_in(self, outcome: Outcome) -> ToolMessage | None:
        for part in _parts(outcome):
            for message in messages_in(part.update) if isinstance(part, Command) else [part]:
                if isinstance(message, ToolMessage) and message.tool_call_id == self.id:
                    return message
        return None

    def _with_notice(self, outcome: Outcome, ruling: Ruling) -> Outcome:
        if (notice := edit_notice(ruling)) and (reply := self._reply_in(outcome)):
            if isinstance(reply.content, str):
                reply.content += f"\n\n{notice}"
            else:
                reply.content = [*reply.content, {"type": "text", "text": notice}]
        return outcome

    def _message(self, content: Any) -> ToolMessage:
        return ToolMessage("Done." if content is None else content, name=self.name, tool_call_id=self.id)

    def _refusal(self, text: str) -> ToolMessage:
        return ToolMessage(text, name=self.name, tool_call_id=self.id, status="error")


def _parts(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _step(ask: Callable[[], Any]) -> Flow[Ruling]:
    ruling: Ruling = yield Run(ask)
    return ruling
