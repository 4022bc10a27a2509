"""Which agent is running, on which task, and in answer to which message from the end user."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.config import get_config

from handrail_client.adapters.core import Call
from handrail_client.adapters.langgraph.context import entries_in
from handrail_client.context import Entries, of_subagent

# On the message that ends a gated transfer, so that the thread remembers it in later turns and other processes.
HANDED_TO = "handrail_receiver"
# On a reply that Handrail wrote in the model's place: the ids of the reply and the call that it repeats.
REPEATS = "handrail_repeats"


@dataclass(frozen=True)
class Speaker:
    name: str
    call: Call
    can_pause: bool = True


_caller: ContextVar[tuple[Speaker, str] | None] = ContextVar("handrail_caller", default=None)


@contextmanager
def calling(caller: Speaker, subagent: str = "") -> Iterator[None]:
    """An agent that runs inside a tool works on its caller's task and turn: its own human message is no user's."""
    token = _caller.set((caller, subagent))
    try:
        yield
    finally:
        _caller.reset(token)


def speaker_in(state: Any, task: str, call_id: str = "") -> Speaker:
    config = get_config()
    name, outer = config.get("metadata", {}).get("lc_agent_name"), _caller.get()
    if outer:
        caller, subagent = outer
        # A subagent that is handed its caller's config finds the caller's name in it.
        name = subagent if subagent and name in (None, caller.name) else name or caller.name
        speaker = replace(caller, name=name)
    elif name:
        settings = config.get("configurable", {})
        thread_id, turn_id = str(settings.get("thread_id") or ""), _turn_id(state)
        ref = str(settings.get("handrail_task") or task or thread_id or turn_id)
        speaker = Speaker(name, Call(ref, "", thread_id, turn_id))
    else:
        raise ValueError("Handrail knows agents by name. Pass `name=` to `create_agent`.")
    reply = last_reply(state)
    reply_id, call_id = reply.response_metadata.get(REPEATS, (reply.id or "", call_id))

    def conversation() -> Entries:
        own = entries_in(messages_in(state))
        return of_subagent(speaker.call.context, own) if outer else own

    call = replace(speaker.call, call_id=call_id).in_reply(reply_id, speaker.call.path)
    return replace(speaker, call=call.with_context(conversation))


def last_reply(state: Any) -> AIMessage:
    replies = (message for message in reversed(messages_in(state)) if isinstance(message, AIMessage))
    return next(replies, AIMessage(""))


def user_has_spoken_again(state: Any) -> bool:
    messages = messages_in(state)
    return len(messages) > 1 and isinstance(messages[-1], HumanMessage) and _caller.get() is None


def messages_in(state: Any) -> list[BaseMessage]:
    found = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    return list(found) if isinstance(found, list | tuple) else [found] if found else []


def was_handed_the_task(state: Any, agent: str) -> bool:
    replies = (message for message in messages_in(state) if isinstance(message, ToolMessage))
    return any(message.response_metadata.get(HANDED_TO) == agent for message in replies)


def _turn_id(state: Any) -> str:
    for message in reversed(messages_in(state)):
        # Middleware writes human messages too, such as a summary, and marks them.
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
            return message.id or ""
    return ""
