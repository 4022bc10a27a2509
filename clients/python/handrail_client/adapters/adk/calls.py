"""Which task, conversation and turn a callback belongs to."""

from google.adk.events import Event
from google.adk.sessions import Session
from google.adk.tools.tool_context import ToolContext

from handrail_client.adapters.core import Call

TASK = "handrail_task"
# An `AgentTool` runs its agent in a session of its own, which starts with a copy of the caller's state.
_CALLER = "temp:handrail_caller"


def call_in(session: Session, task: str, call_id: str | None = None) -> Call:
    caller = ()
    if nested(session):
        _, task, thread, turn, caller = session.state[_CALLER]
    else:
        task, thread, turn = str(session.state.get(TASK) or task), session.id, turn_of(session)
    # With the turn, because some providers use the same call ids again and again.
    call = Call(task, f"{turn}:{call_id}" if call_id else "", thread, turn)
    reply = reply_with(session, call_id)
    return call.in_reply(reply.id, caller) if reply else call


def reply_with(session: Session, call_id: str | None) -> Event | None:
    """The latest reply from a model that has this call."""
    events = reversed(session.events if call_id else [])
    return next((event for event in events if any(call.id == call_id for call in event.get_function_calls())), None)


def pass_down(context: ToolContext, call: Call) -> None:
    if not nested(context.session):
        context.state[_CALLER] = (context.session.id, call.task, call.thread_id, call.turn_id, call.path)


def nested(session: Session) -> bool:
    return _CALLER in session.state and session.state[_CALLER][0] != session.id


def turn_of(session: Session) -> str:
    """The invocation that the end user's latest message began. A resumed run is still in that turn."""
    for event in reversed(session.events):
        if event.author == "user" and event.invocation_id and event.content and not event.get_function_responses():
            return event.invocation_id
    return ""
