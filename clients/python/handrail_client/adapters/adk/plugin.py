"""The plugin through which ADK tells Handrail of each model call, tool call and transfer."""

from typing import Any

from google.adk.agents import BaseAgent, InvocationContext
from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.sessions import Session
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from handrail_client.acting import Harmless
from handrail_client.adapters.adk import pausing, prompts, task_agents
from handrail_client.adapters.adk.calls import call_in, nested
from handrail_client.adapters.adk.gaps import refuse_gaps
from handrail_client.adapters.adk.steps import Action, Delegation, Step, Transfer, made_by_code
from handrail_client.adapters.core import AsyncGate, OperationKeys, Routes, Ruling, Tools
from handrail_client.connection import Connection
from handrail_client.records import Json


class HandrailPlugin(BasePlugin):
    """Holds the gated `routes` and `tools` until Handrail approves them, and reports the rest as observed.

    List it first: ADK skips the plugins that follow one which answers a callback. The task is the session's
    `handrail_task` state, else `task`, else the session's id. With `wait=False` the run pauses; see `resume_message`.
    Agents are briefed if anything is gated, unless `brief` says otherwise.
    `context` limits how much of the conversation a card gets: a number of characters, or False for none.
    """

    def __init__(
        self,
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
    ) -> None:
        super().__init__(name="handrail")
        self.gate = AsyncGate(
            client,
            routes=routes,
            tools=tools,
            wait=wait,
            timeout=timeout,
            framework="adk",
            max_chars=max_chars,
            operation_keys=operation_keys,
            context=context,
        )
        self._task, self._harmless = task, harmless
        self._brief = bool(routes or tools) if brief is None else brief
        # By session, agent and call id, from a tool call until the event that carries its result.
        self._steps: dict[tuple[str, str, str | None], Step] = {}

    async def resume_message(self, session: Session | None) -> types.Content | None:
        """The `new_message` that resumes a paused session, or None while a review is open or nothing is paused."""
        return await pausing.resume_message(self.gate.client, session)

    async def finish(self, task: Session | str, summary: str = "") -> Json | None:
        """Mark a task, or a session's task, done. It raises `Refused` while one of its cards is open."""
        return await self.gate.finish(
            call_in(task, self._task).task_ref if isinstance(task, Session) else task, summary
        )

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        session, message = invocation_context.session, invocation_context.user_content
        has_spoken = message and not any(part.function_response for part in message.parts or [])
        if has_spoken and not nested(session) and pausing.has_paused_before(session):
            await self.gate.move_on(call_in(session, self._task))

    async def before_agent_callback(self, *, agent: BaseAgent, callback_context: CallbackContext) -> None:
        await task_agents.begin(self.gate, agent, callback_context, self._task)

    async def before_model_callback(self, *, callback_context: CallbackContext, llm_request: LlmRequest) -> None:
        agent, call = callback_context.agent_name, call_in(callback_context.session, self._task)
        refuse_gaps(self.gate, callback_context.get_invocation_context(), llm_request)
        await prompts.offer_fields(llm_request, self.gate, agent)
        if self._brief and (briefing := await self.gate.briefing(call, agent)):
            prompts.brief(llm_request, briefing)

    async def before_tool_callback(self, *, tool: BaseTool, tool_args: Json, tool_context: ToolContext) -> Json | None:
        # A bare `BaseTool` stands for a name that the model made up.
        if type(tool) is BaseTool or tool.name == "set_model_response":
            return None
        named: dict[str, type[Step]] = {prompts.TRANSFER: Transfer, task_agents.FINISH: task_agents.Finish}
        kind = Delegation if isinstance(tool, AgentTool) else named.get(tool.name, Action)
        if not (confirmation := tool_context.tool_confirmation):
            if await tool.check_require_confirmation(tool_args, tool_context) is True:
                return None  # ADK asks its own question first, and then calls again
        elif not confirmation.confirmed:
            if kind is Action and not self.gate.gates_tool(tool.name):
                return None  # the question was the tool's own
            return await pausing.declined(self.gate.client, tool_context)
        call = call_in(tool_context.session, self._task, tool_context.function_call_id)
        step = self._steps[_key(tool_context)] = kind(self.gate, call, tool, tool_context, self._harmless)
        return await step.before(tool_args)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: Json, tool_context: ToolContext, result: Any
    ) -> Json | None:
        if not (step := self._steps.get(_key(tool_context))):
            return None
        instead = await step.after(result) if step.ruling.go else None
        await step.hold_transfer()
        return instead

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: Json, tool_context: ToolContext, error: Exception
    ) -> None:
        if (step := self._steps.get(_key(tool_context))) and step.ruling.go:
            await step.after(None, error)
            # Another callback may turn the error into a result, which must not be reported as a success.
            step.ruling = Ruling("in_doubt")

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        if event.partial:
            return
        session, answers, allowed = invocation_context.session, event.get_function_responses(), {event.author}
        for answer in answers:
            if step := self._steps.pop((session.id, event.author, answer.id), None):
                allowed.add(step.receiver)
                if step.notes:
                    # Not in `after_tool_callback`, where an answer would skip the application's own callbacks.
                    answer.response = {**(answer.response or {}), "handrail": "\n".join(step.notes)}
        if (receiver := event.actions.transfer_to_agent) and receiver not in allowed:
            # Set by a callback or a custom agent. ADK has read it by now, so only an error stops it.
            fields = made_by_code(event.author, event.actions, [answer.name or "a tool" for answer in answers])
            call = call_in(session, self._task, event.id)
            ruling = await self.gate.hand_off(call, event.author, receiver, fields, wait=True)
            if not ruling.go:
                raise ruling.error or RuntimeError(ruling.text)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        for key, step in list(self._steps.items()):
            if step.context.invocation_id == invocation_context.invocation_id:
                self._steps.pop(key, None)

    async def on_run_error_callback(self, *, invocation_context: InvocationContext, error: Exception) -> None:
        await self.after_run_callback(invocation_context=invocation_context)


def _key(context: ToolContext) -> tuple[str, str, str | None]:
    return context.session.id, context.agent_name, context.function_call_id
