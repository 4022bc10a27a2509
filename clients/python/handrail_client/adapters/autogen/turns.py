"""One agent's turn: briefed before each model call, and paused before a reply that needs a review is acted on."""

import json
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from functools import partial
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage
from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import CreateResult, LLMMessage, SystemMessage

from handrail_client.adapters import endings
from handrail_client.adapters.autogen.context import entries_in
from handrail_client.adapters.autogen.conversation import CALLER, Conversation, Setup
from handrail_client.adapters.autogen.pausing import Paused, is_pause
from handrail_client.adapters.autogen.workbench import GatedWorkbench
from handrail_client.adapters.core import AsyncGate, Call, Ruling
from handrail_client.context import Entries, entry, of_subagent
from handrail_client.flows import drive_async
from handrail_client.records import Json


class Turns:
    """Stands in for the agent's model client, and wraps the methods that run, save and reset the agent."""

    def __init__(self, agent: AssistantAgent, setup: Setup) -> None:
        self._name, self._setup, self._now, self._model = agent.name, setup, Conversation(), agent._model_client
        self._given: Sequence[LLMMessage] = []  # to the model, for its latest reply
        self.workbench = GatedWorkbench(agent, setup, self._call)
        self._stream, self._reset = agent.on_messages_stream, agent.on_reset
        self._save, self._load = agent.save_state, agent.load_state
        # AutoGen has no hooks. In place, so that no unconnected copy is left to be used by mistake.
        vars(agent).update(
            _model_client=self,
            _workbench=[self.workbench],
            on_messages_stream=self._take_turn,
            on_reset=self._on_reset,
            save_state=self._save_state,
            load_state=self._load_state,
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        self._given = messages
        if not (reply := self._now.held):
            reply = self._new(await self._model.create(await self._briefed(messages), **await self._offer(options)))
        return await self._released(reply)

    async def create_stream(self, messages: Sequence[LLMMessage], **options: Any) -> AsyncGenerator[Any, None]:
        self._given = messages
        if not (reply := self._now.held):
            async for chunk in self._model.create_stream(await self._briefed(messages), **await self._offer(options)):
                if isinstance(chunk, CreateResult):
                    reply = self._new(chunk)
                else:
                    yield chunk
        if reply:
            yield await self._released(reply)

    async def _take_turn(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> AsyncGenerator[Any, None]:
        messages = [message for message in messages if not is_pause(message)]
        if self._now.hear(messages, self._setup.users):
            await self._move_on()
        self.workbench.forget_approvals()
        try:
            async for event in self._stream(messages, cancellation_token):
                yield event
        except Paused as pause:
            yield Response(chat_message=pause.message(self._name))

    def _call(self, call_id: str | None = None) -> Call:
        conversation = partial(self._conversation, self._given, CALLER.get())
        return self._now.call(self._setup.task, call_id).with_context(conversation)

    def _conversation(self, given: Sequence[LLMMessage], caller: Call | None) -> Entries:
        own = list(entries_in(given, self._name, self._setup.users))
        if not any(each["role"] == "user" for each in own):
            own.insert(0, entry("user", self._now.asked))
        return of_subagent(caller.context, own) if caller else own

    async def _briefed(self, messages: Sequence[LLMMessage]) -> Sequence[LLMMessage]:
        if not (self._setup.brief and (briefing := await self._setup.gate.briefing(self._call(), self._name))):
            return messages
        # One system message, because some providers take no more.
        if messages and isinstance(messages[0], SystemMessage):
            return [SystemMessage(content=f"{briefing}\n\n{messages[0].content}"), *messages[1:]]
        return [SystemMessage(content=briefing), *messages]

    async def _offer(self, options: Json) -> Json:
        return (
            options | {"tools": await self.workbench.with_fields(options["tools"])} if "tools" in options else options
        )

    def _new(self, reply: CreateResult) -> CreateResult:
        self._now.reply_id = uuid.uuid4().hex
        if isinstance(reply.content, str):
            return reply
        # AutoGen follows only the first handoff in a reply, so nobody should be asked about the others.
        others = [id(call) for call in reply.content if call.name in self.workbench.handoff_names][1:]
        return reply.model_copy(update={"content": [call for call in reply.content if id(call) not in others]})

    async def _released(self, reply: CreateResult) -> CreateResult:
        # An agent that runs as a tool cannot be resumed, so it waits in place.
        if not (self._setup.gate.wait or CALLER.get() or isinstance(reply.content, str)):
            rulings = [ruling for call in reply.content if (ruling := await self._ask(call))]
            if urls := [ruling.handoff.url for ruling in rulings if ruling.pending and ruling.handoff]:
                self._now.held = reply
                self._now.handoffs = [r.handoff.id for r in rulings if r.handoff and (r.pending or r.go)]
                raise Paused(urls)
            # An outage must not cost a paused run the approval that it was waiting for.
            for ruling in rulings:
                if self._now.held and ruling.status == "unreachable" and ruling.error:
                    raise ruling.error
        self._now.held, self._now.handoffs = None, []
        return reply

    async def _ask(self, call: FunctionCall) -> Ruling | None:
        try:
            step, arguments = self.workbench.steps[call.name], dict(json.loads(call.arguments) or {})
        except (KeyError, TypeError, ValueError):
            return None  # the model is told when the call is run
        return await step.ask(self._call(call.id), arguments)

    async def _move_on(self) -> None:
        handoffs, self._now.held, self._now.handoffs = self._now.handoffs, None, []
        for handoff in handoffs:
            await drive_async(endings.withdraw(self._setup.gate.client, handoff, endings.MOVED_ON))
        # The agent that paused may not be the one that answers the new message.
        if not CALLER.get() and self._now.turn_id != self._now.thread_id:
            await self._setup.gate.move_on(self._call())

    @property
    def task(self) -> str:
        return self._call().task_ref

    @property
    def gate(self) -> AsyncGate:
        return self._setup.gate

    async def _on_reset(self, cancellation_token: CancellationToken) -> None:
        # Not withdrawn: a saved state may still be resumed elsewhere.
        self._now = Conversation()
        await self._reset(cancellation_token)

    async def _save_state(self) -> Mapping[str, Any]:
        return {**await self._save(), "handrail": self._now.model_dump(mode="json")}

    async def _load_state(self, state: Mapping[str, Any]) -> None:
        self._now = Conversation.model_validate(state.get("handrail", {}))
        await self._load({name: value for name, value in state.items() if name != "handrail"})
