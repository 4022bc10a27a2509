"""A pause is one of ADK's own requests for confirmation. Confirming it approves nothing: Handrail is asked again."""

from google.adk.flows.llm_flows.functions import REQUEST_CONFIRMATION_FUNCTION_CALL_NAME as CONFIRMATION
from google.adk.sessions import Session
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from handrail_client import handing
from handrail_client.adapters import endings
from handrail_client.adapters.core import Ruling
from handrail_client.connection import Connection
from handrail_client.flows import drive_async
from handrail_client.records import Json


def pause(context: ToolContext, ruling: Ruling) -> Json:
    assert ruling.handoff
    payload = {"handrail": {"id": ruling.handoff.id, "url": ruling.handoff.url}}
    context.request_confirmation(hint=f"Waiting for a review at {ruling.handoff.url}", payload=payload)
    context.actions.skip_summarization = True
    return {"error": ruling.text}


def waiting(session: Session | None) -> list[str]:
    """The addresses of the handoffs for which this session has paused."""
    return list(dict.fromkeys(handoff["url"] for handoff in _requests(session).values()))


async def resume_message(client: Connection, session: Session | None) -> types.Content | None:
    requests = _requests(session)
    for handoff in requests.values():
        if (await drive_async(handing.get_handoff(client, handoff["id"]))).waits:
            return None
    answers = [types.FunctionResponse(id=key, name=CONFIRMATION, response={"confirmed": True}) for key in requests]
    return types.Content(role="user", parts=[types.Part(function_response=a) for a in answers]) if answers else None


async def declined(client: Connection, context: ToolContext) -> Json:
    """The application has answered no to a pause, so no reviewer should be left with its card."""
    for event in reversed(context.session.events):
        if request := event.actions.requested_tool_confirmations.get(context.function_call_id or ""):
            if handoff := _handoff_in(request.payload):
                await drive_async(endings.withdraw(client, handoff["id"], "It was declined in the application."))
            break
    return {"error": "This call was declined, and was not run."}


def has_paused_before(session: Session) -> bool:
    return any(event.actions.requested_tool_confirmations for event in session.events)


def _requests(session: Session | None) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for event in session.events if session else []:
        answers = event.get_function_responses()
        if event.author == "user" and event.content and not answers:
            found.clear()  # the conversation has moved on
        for answer in answers:
            found.pop(answer.id or "", None)
        for call in event.get_function_calls():
            confirmation = (call.args or {}).get("toolConfirmation", {}) if call.name == CONFIRMATION else {}
            if call.id and (handoff := _handoff_in(confirmation.get("payload"))):
                found[call.id] = handoff
    return found


def _handoff_in(payload: object) -> Json | None:
    return payload.get("handrail") if isinstance(payload, dict) else None
