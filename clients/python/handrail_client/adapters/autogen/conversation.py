"""What one agent knows of its task, its turn and its pause. It is saved with the agent's state."""

import uuid
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from autogen_agentchat.messages import BaseChatMessage
from autogen_core.models import CreateResult
from pydantic import BaseModel

from handrail_client.acting import Harmless
from handrail_client.adapters.core import AsyncGate, Call
from handrail_client.context import ENTRY_CHARS, cut, text_in

# Set while an agent runs as another's tool, where the caller's request is dressed as a message from the user.
CALLER: ContextVar[Call | None] = ContextVar("handrail_caller", default=None)


@dataclass(frozen=True)
class Setup:
    gate: AsyncGate
    task: str
    brief: bool
    harmless: Harmless
    users: set[str] = field(default_factory=lambda: {"user"})


class Conversation(BaseModel):
    thread_id: str = ""
    turn_id: str = ""
    reply_id: str = ""
    # The end user's latest message, which a bounded model context may have dropped by the time a card needs it.
    asked: str = ""
    # The model's reply that waits for a review, and the ids of its handoffs.
    held: CreateResult | None = None
    handoffs: list[str] = []

    def hear(self, messages: Sequence[BaseChatMessage], users: set[str]) -> bool:
        """Whether the end user has spoken. A team's agents all get the same messages, so they agree on the ids."""
        self.thread_id = self.thread_id or (messages[0].id if messages else uuid.uuid4().hex)
        if spoken := [message for message in messages if message.source in users]:
            self.turn_id, self.asked = spoken[-1].id, cut(text_in(spoken[-1].to_model_message().content), ENTRY_CHARS)
        return bool(spoken)

    def call(self, task: str, call_id: str | None = None) -> Call:
        of = CALLER.get() or Call(task, "", self.thread_id, self.turn_id)
        # With the reply, because some providers give calls no id, or the same one every time.
        call = Call(of.task, "" if call_id is None else f"{self.reply_id}:{call_id}", of.thread_id, of.turn_id)
        return call if call_id is None else call.in_reply(self.reply_id, of.path)
