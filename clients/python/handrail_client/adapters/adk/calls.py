"""Which task, conversation and turn a callback belongs to."""

from google.adk.events import Event
from google.adk.sessions import Session
from google.adk.tools.tool_context import ToolContext

from handrail_client.adapters.adk.context import entries_in
from handrail_client.adapters.core import Call
from handrail_client.context import Entries, gathered, of_subagent

TASK = "handrail_task"
# An `AgentTool` runs its agent in a session of its own, which starts with a copy of the caller's state.
_CALLER = "temp:handrail_caller"


def call_in(session: Session, task: str, call_id: str | None = None) -> Call:
    caller, callers_context = (), None
    if nested(session):
        _, task, thread, turn, caller, callers_context = session.state[_CALLER]
    else:
        task, thread, turn = str(session.state.get(TASK) or task), session.id, turn_of(session)
    # With the turn, because some providers use the same call ids again and again.
    call = Call(task, f"{turn}:{call_id}" if call_id else "", thread, turn)
    reply = reply_with(session, call_id)

    def conversation() -> Entries:
        own = entries_in(session, reply)
        return own if callers_context is None else of_subagent(callers_context, own)

    return (call.in_reply(reply.id, caller) if reply else call).with_context(conversation)


def reply_with(session: Session, call_id: str | None) -> Event | None:
    """The latest reply from a model that has this call."""
    events = reversed(session.events if call_id else [])
    return next((event for event in events if any(call.id == call_id for call in event.get_function_calls())), None)


def pass_down(context: ToolContext, call: Call, size: bool | int = True) -> None:
    if not nested(context.session):
        entries = gathered(call.context, size)
        context.state[_CALLER] = (context.session.id, call.task, call.thread_id, call.turn_id, call.path, entries)


def nested(session: Session) -> bool:
    return _CALLER in session.state and session.state[_CALLER][0] != session.id


def turn_of(session: Session) -> str:
    """The invocation that the end user's latest message began. A resumed run is still in that turn."""
    for event in reversed(session.events):
        if event.author == "user" and event.invocation_id and event.content and not event.get_function_responses():
            return event.invocation_id
    return ""
