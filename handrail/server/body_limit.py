"""ASGI middleware that limits the size of request bodies.

It reads each body whole, which also keeps a slow sender from holding one of Django's threads.
"""

import re

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handoffs.parsing.values import MAX_BYTES
from handrail.connect import refusals
from handrail.traces.wire import replies, requests
from handrail.web.errors import problems


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, is_traces = Request(scope, receive), scope["path"] == replies.PATH
        try:
            body = await _read(request, requests.MAX_TRACE_BYTES if is_traces else MAX_BYTES)
        except ClientDisconnect:
            return
        if body is None:
            detail = requests.TOO_LARGE if is_traces else problems.TOO_LARGE
            await _refusal(request, 413, "too_large", detail)(scope, receive, send)
            return
        if header := _unusable_header(Headers(scope=scope)):
            detail = f"`{header}` names an encoding that cannot be used."
            await _refusal(request, 400, "bad_header", detail)(scope, receive, send)
            return
        # WSGI does not support chunked bodies, so the body is passed on with a Content-Length.
        headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
        headers.append((b"content-length", b"%d" % len(body)))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app({**scope, "headers": headers}, replay, send)


def _refusal(request: Request, status: int, code: str, detail: str) -> Response:
    refusals.note(request, code, detail)
    if request.scope["path"] == replies.PATH:
        encoding = replies.encoding_for(request.headers.get("Content-Type", ""))
        return Response(replies.failure(encoding, status, detail), status, media_type=encoding)
    return JSONResponse(problems.problem(status, code, detail), status, media_type=problems.CONTENT_TYPE)


def _unusable_header(headers: Headers) -> str | None:
    """Return the name of a header that specifies an unusable encoding, if there is one.

    Django decodes with the encoding that these headers name before any view could refuse the request.
    """
    for name in ("Content-Type", "Accept"):
        value = ",".join(headers.getlist(name))
        if re.search(r"\*\s*=", value):
            return name
        for charset in re.findall(r"charset\s*=\s*\"?([^\";,]*)", value, re.IGNORECASE):
            try:
                b"\xff".decode(charset.strip(), "replace")
            except (LookupError, ValueError):
                return name
    return None


async def _read(request: Request, limit: int) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)
