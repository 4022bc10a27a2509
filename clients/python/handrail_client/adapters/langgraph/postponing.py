"""A transfer that is called beside a gated call is made after it.

A handoff tool leaves its agent at once, and LangGraph drops the calls that are still waiting for a person. So the
transfer is answered with a note at first. When the other calls have ended, it is called again in the model's place.
"""

import uuid
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage

from handrail_client.adapters.langgraph.speakers import REPEATS, last_reply, messages_in

_POSTPONED = "handrail_postponed"


def postponed(tool: str, call_id: str) -> ToolMessage:
    text = "This handoff will be made when the other calls have ended."
    return ToolMessage(text, name=tool, tool_call_id=call_id, response_metadata={_POSTPONED: True})


def postponed_transfer(state: Any) -> AIMessage | None:
    """The reply that makes the transfer, if the model's last reply has one that was postponed."""
    reply = last_reply(state)
    for message in reversed(messages_in(state)):
        if not isinstance(message, ToolMessage):
            break
        for call in reply.tool_calls if message.response_metadata.get(_POSTPONED) else []:
            if (call["id"], call["name"]) == (message.tool_call_id, message.name):
                again = {**call, "id": uuid.uuid4().hex}
                metadata = {REPEATS: [reply.id or "", call["id"]]}
                return AIMessage("", name=reply.name, tool_calls=[again], response_metadata=metadata)
    return None
