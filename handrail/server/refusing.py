"""Refusals that the ASGI middleware sends itself, without a thread or the database."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from handrail.connect import refusals
from handrail.server import lanes, limits
from handrail.traces.wire import replies
from handrail.web.errors import problems


async def refuse(
    request: Request, send: Send, status: int, code: str, detail: str, headers: dict[str, str] | None = None
) -> None:
    refusals.note(request, code, detail)
    headers, details = headers or {}, {}
    if status == 503:
        headers["Retry-After"], details["retry_after"] = str(limits.RETRY_SECONDS), limits.RETRY_SECONDS
    if request.scope["path"] == replies.PATH:
        encoding = replies.encoding_for(request.headers.get("Content-Type", ""))
        response = Response(replies.failure(encoding, status, detail), status, headers, encoding)
    elif status == 503 and not lanes.needs_key(request.scope):
        response = PlainTextResponse(detail, status, headers)  # A browser shows this to a person.
    else:
        response = JSONResponse(problems.problem(status, code, detail, details), status, headers, problems.CONTENT_TYPE)
    await response(request.scope, request.receive, send)


async def refuse_as_busy(scope: Scope, receive: Receive, send: Send, detail: str) -> None:
    # Without this pause, clients that ignore `Retry-After` would keep the process busy with refusing them.
    await asyncio.sleep(limits.REFUSAL_PAUSE_SECONDS)
    await refuse(Request(scope, receive), send, 503, "busy", detail)
