"""ASGI middleware that limits the size of request bodies.

It reads each body whole, which also keeps a slow sender from holding one of Django's threads. It reads more
than the usual limit only once the sender's key has been accepted.
"""

import re

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handoffs.checks import uploads
from handoffs.parsing.values import MAX_BYTES
from handrail.connect import refusals
from handrail.traces.wire import replies, requests
from handrail.web.errors import problems
from handrail.web.key_auth import ADMISSION

_MULTIPART_OVERHEAD = 64 * 1024
# The routes that take more than `MAX_BYTES`, each with its limit and its refusal. Their views check `awaits_body`.
_LARGER = {
    ("POST", replies.PATH): (requests.MAX_TRACE_BYTES, requests.TOO_LARGE),
    ("POST", "/api/v1/files"): (uploads.MAX_FILE_BYTES + _MULTIPART_OVERHEAD, uploads.TOO_LARGE),
}


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        if header := _unusable_header(Headers(scope=scope)):
            detail = f"`{header}` names an encoding that cannot be used."
            await _refusal(request, 400, "bad_header", detail)(scope, receive, send)
            return
        try:
            body = await self._read(request, send)
        except ClientDisconnect:
            return
        if body is None:
            return
        if len(body) > MAX_BYTES:
            scope = {**scope, ADMISSION: "admitted"}
        await self._pass_on(scope, body, receive, send)

    async def _read(self, request: Request, send: Send) -> bytes | None:
        """Return the body, or send a refusal and return None."""
        limit, too_large = _LARGER.get((request.method, request.scope["path"]), (MAX_BYTES, problems.TOO_LARGE))
        declared, allowed = int(request.headers.get("content-length", 0)), MAX_BYTES
        body, chunks = bytearray(), request.stream()
        while (size := max(declared, len(body))) <= limit:
            if size > allowed:
                if not await self._admits(request, send):
                    return None
                allowed = limit
            if (chunk := await anext(chunks, None)) is None:
                return bytes(body)
            body += chunk
        await _refusal(request, 413, "too_large", too_large)(request.scope, request.receive, send)
        return None

    async def _admits(self, request: Request, send: Send) -> bool:
        """Ask the view whether this sender may send a large body. If not, send the view's refusal."""
        statuses = []

        async def send_refusal(message: Message) -> None:
            statuses.append(message.get("status"))
            if statuses[0] != 204:
                await send(message)

        await self._pass_on({**request.scope, ADMISSION: "asking"}, b"", request.receive, send_refusal)
        return statuses[0] == 204

    async def _pass_on(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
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
