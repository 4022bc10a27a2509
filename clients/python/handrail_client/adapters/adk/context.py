"""A session's events as entries of `run.context`."""

from collections.abc import Iterator

from google.adk.events import Event, get_active_events
from google.adk.sessions import Session

from handrail_client.context import entry
from handrail_client.records import Json

# ADK's own questions to the application. The answer to one of them can be a credential.
_NOT_TOOLS = ("adk_request_confirmation", "adk_request_credential")


def entries_in(session: Session, reply: Event | None) -> Iterator[Json]:
    """The conversation that led to this reply from a model. With no reply, all of it."""
    for event in get_active_events(session.events):
        if event.content and not event.partial and _is_on_the_branch(event, reply.branch if reply else None):
            yield from _entries_of(event)
        if reply and event.id == reply.id:
            return


def _is_on_the_branch(event: Event, branch: str | None) -> bool:
    """Agents that run side by side share a session, but each has a branch and does not see the others' events."""
    return not (branch and event.branch) or f"{branch}.".startswith(f"{event.branch}.")


def _entries_of(event: Event) -> Iterator[Json]:
    parts = (event.content and event.content.parts) or []
    text = "\n".join(part.text for part in parts if part.text and not part.thought)
    if event.author != "user":
        yield entry("assistant", text, event.author)
    else:
        # ADK gives a single-turn agent its input as a message from the user, on that agent's node.
        yield entry("assistant" if event.node_info.path else "user", text)
    for answer in event.get_function_responses():
        if answer.name not in _NOT_TOOLS and (result := answer.response):
            # ADK wraps a result that is not a dict.
            yield entry("tool", result["result"] if result.keys() == {"result"} else result, answer.name)
