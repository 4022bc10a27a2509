"""One message from the end user, and all that the agents do about it."""

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from typing import Any

from agents import RunState, UserError

from handrail_client.adapters.core import AsyncGate, Call
from handrail_client.adapters.openai_agents.context import continued, entries_in
from handrail_client.context import Entries, of_subagent
from handrail_client.records import Handoff, Json

# The SDK's own context belongs to the application. A run's tasks, nested runs too, inherit this variable.
_current: ContextVar["Turn"] = ContextVar("handrail_turn")
# The path of the tool call inside which an agent is running.
_caller: ContextVar[tuple[str, ...]] = ContextVar("handrail_caller", default=())


@dataclass
class Turn:
    task: str
    thread_id: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    waiting: dict[str, Handoff] = field(default_factory=dict, init=False)  # what interrupted it, by tool call id
    # The SDK tells a tool only the id of its call, and a handoff not even that. These are noted from each reply.
    replies: dict[str, str] = field(default_factory=dict, repr=False)
    handoff_calls: dict[str, str] = field(default_factory=dict, repr=False)
    paused: dict[str, list[str]] = field(default_factory=dict, repr=False)  # the path of each call that paused, by id
    # The context of the latest reply, and the tools that it calls by id, for the main run and for each subagent's.
    contexts: dict[str, list[Json]] = field(default_factory=dict, repr=False)
    tool_names: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)
    inputs: dict[int, Sequence[Any]] = field(default_factory=dict, init=False, repr=False)  # of models that are busy
    _context_by_reply: dict[str, list[Json]] = field(default_factory=dict, init=False, repr=False)
    gate: AsyncGate | None = field(default=None, init=False, repr=False)
    is_new: bool = field(default=False, init=False, repr=False)  # no model has been called in it yet
    _tokens: list[Token["Turn"]] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.task is None or not str(self.task).strip():
            raise ValueError("A turn needs the ref of its task, such as a ticket number or the conversation's id.")

    def __enter__(self) -> "Turn":
        self._tokens.append(_current.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._tokens.pop())

    def conversation_with(self, given: Sequence[Any], reply: Sequence[Any], agent: str) -> Entries:
        """The conversation so far, from what this agent's model was given and what it replied."""
        entries = [*entries_in(given, self.tool_names.get(_place(), {})), *entries_in(reply, {}, agent)]
        entries = continued(self.contexts.get(_place(), []), entries)
        caller = _caller.get()
        return of_subagent(self._context_at(caller), entries) if caller else entries

    def note_reply(self, agent: str, calls: list[tuple[str, str]], context: Sequence[Json] = ()) -> None:
        """Note the tool name and the id of each call in a model's reply, and the context that goes with them."""
        reply_id = uuid.uuid4().hex
        self.contexts[_place()] = self._context_by_reply[reply_id] = list(context)
        self.tool_names[_place()] = {call_id: tool for tool, call_id in calls}
        # Reversed, because the SDK follows the first of several handoffs.
        for tool, call_id in reversed(calls):
            self.replies[_place(call_id)] = reply_id
            self.handoff_calls[_place(agent, tool)] = call_id

    def call(self, call_id: str = "") -> Call:
        call = Call(str(self.task), call_id, self.thread_id, self.id)
        # A run that release 0.1.0 saved has no note of its last reply.
        reply_id = self.replies.get(_place(call_id))
        if reply_id:
            call = call.in_reply(reply_id, _caller.get())
        # An agent that is not connected has no hooks, so its call goes with its caller's conversation.
        return call.with_context(self._context_at(call.path or _caller.get()))

    def paused_call(self, call_id: str) -> Call:
        path = tuple(self.paused.get(call_id, ()))
        return Call(str(self.task), call_id, self.thread_id, self.id, path, self._context_at(path))

    def _context_at(self, path: tuple[str, ...]) -> list[Json]:
        """The context of the call with this path. A restored turn has only that of each run's latest reply."""
        latest = self.contexts.get(json.dumps(path[:-2]), [])
        return self._context_by_reply.get(path[-2], latest) if path else latest

    def handoff_call(self, agent: str, tool: str) -> Call:
        return self.call(self.handoff_calls.get(_place(agent, tool), ""))

    def save(self, state: RunState[Any, Any], **options: Any) -> str:
        """An interrupted run and its turn, as text for `Team.restore`. `options` go to `RunState.to_json`."""
        turn = {"task": str(self.task), "thread_id": self.thread_id, "id": self.id}
        noted: Json = {"replies": self.replies, "handoff_calls": self.handoff_calls, "paused": self.paused}
        noted |= {"contexts": self.contexts, "tool_names": self.tool_names}
        return json.dumps({"handrail_turn": turn | noted, "state": state.to_json(**options)})


@contextmanager
def inside(call: Call) -> Iterator[None]:
    token = _caller.set(call.path)
    try:
        yield
    finally:
        _caller.reset(token)


def _place(*names: str) -> str:
    return json.dumps([*_caller.get(), *names])


def turn_if_any() -> Turn | None:
    return _current.get(None)


def current_turn() -> Turn:
    if turn := turn_if_any():
        return turn
    raise UserError("This agent is connected to Handrail. Start its run inside `with handrail.turn(TASK_REF):`.")


def read_saved(saved: str) -> tuple[Turn, Json]:
    try:
        parts = json.loads(saved)
        return Turn(**parts["handrail_turn"]), parts["state"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError("This is not a saved run. Pass the text that `turn.save(result.to_state())` gave.") from error
