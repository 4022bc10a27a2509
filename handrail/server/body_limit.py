"""ASGI middleware that limits request bodies: their size, the time that they take and their sum.

It reads each body whole, which keeps a slow sender from holding one of Django's threads. On a route that needs a key,
it reads more than `limits.SMALL_BODY` only once the key has been accepted.
"""

import asyncio
import re
import time

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handoffs.checks import uploads
from handoffs.parsing.values import MAX_BYTES
from handrail.server import lanes, limits
from handrail.server.refusing import refuse
from handrail.traces.wire import replies, requests
from handrail.web.errors import problems
from handrail.web.key_auth import ADMISSION

_MULTIPART_OVERHEAD = 64 * 1024
# The routes that take more than `MAX_BYTES`, each with its limit and its refusal. Their views check `awaits_body`.
_LARGER = {
    ("POST", replies.PATH): (requests.MAX_TRACE_BYTES, requests.TOO_LARGE),
    ("POST", "/api/v1/files"): (uploads.MAX_FILE_BYTES + _MULTIPART_OVERHEAD, uploads.TOO_LARGE),
}
# Other routes of the API would act on an empty body, so their sender's key is tried on this cheap read instead.
_KEY_CHECK = {"method": "GET", "path": "/api/v1/pauses", "query_string": b""}
_TOO_SLOW = "The request's body did not arrive in time. Send it again."


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._keyed_bodies = limits.Budget(limits.KEYED_BODIES, each=limits.KEYED_BODIES // 2)
        self._form_bodies = limits.Budget(limits.FORM_BODIES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        if header := _unusable_header(scope):
            detail = f"`{header}` names an encoding that cannot be used."
            await refuse(Request(scope, receive), send, 400, "bad_header", detail)
            return
        headers = dict(scope["headers"])
        declared = None if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
        if declared == 0:
            # A GET is passed on as it is, since nothing reads its body, and a copy would stay in memory while it waits.
            await (
                self.app(scope, receive, send) if scope["method"] == "GET" else self._pass_on(scope, b"", receive, send)
            )
            return
        with (self._keyed_bodies if lanes.needs_key(scope) else self._form_bodies).share() as share:
            try:
                body = await self._read(Request(scope, receive), declared, send, share)
            except ClientDisconnect:
                return
            if body is not None:
                await self._pass_on(scope, body, receive, send)

    async def _read(self, request: Request, declared: int | None, send: Send, share: limits.Share) -> bytes | None:
        """Return the body, or send a refusal and return None. A chunked body has no `declared` size."""
        route = (request.method, request.scope["path"])
        limit, too_large = _LARGER.get(route, (MAX_BYTES, problems.TOO_LARGE))
        is_upload_of_unknown_size = route in _LARGER and declared is None
        must_ask = lanes.needs_key(request.scope)
        body, has_more, waited = bytearray(), True, 0.0
        while (size := max(declared or 0, len(body))) <= limit:
            if must_ask and (size > limits.SMALL_BODY or is_upload_of_unknown_size):
                if not await self._admits(request, send):
                    return None
                must_ask, share.owner = False, lanes.owner_of(request.scope)
            if size > limits.SMALL_BODY and not share.reserve(size):
                await refuse(request, send, 503, "busy", limits.NO_ROOM)
                return None
            if not has_more:
                return bytes(body)
            began, behind = time.monotonic(), max(waited - len(body) / limits.SLOWEST_BYTES_A_SECOND, 0)
            try:
                async with asyncio.timeout(limits.PATIENCE_SECONDS - behind):
                    message = await request.receive()
            except TimeoutError:
                await refuse(request, send, 408, "too_slow", _TOO_SLOW, {"Connection": "close"})
                return None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            waited += time.monotonic() - began
            body += message.get("body", b"")
            has_more = message.get("more_body", False)
        await refuse(request, send, 413, "too_large", too_large)
        return None

    async def _admits(self, request: Request, send: Send) -> bool:
        """Ask Django whether this sender may send a large body. If not, send Django's refusal."""
        scope, statuses = request.scope, []

        async def send_refusal(message: Message) -> None:
            statuses.append(message.get("status", 0))
            if statuses[0] >= 300:
                await send(message)

        if (request.method, scope["path"]) in _LARGER:
            asking = {**scope, ADMISSION: "asking"}
            scope[ADMISSION] = "admitted"
        else:
            asking = {**scope, ADMISSION: "asking"} if scope["path"] in lanes.MCP_PATHS else {**scope, **_KEY_CHECK}
        await self._pass_on(asking, b"", request.receive, send_refusal)
        return bool(statuses[0] < 300)

    async def _pass_on(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        # WSGI does not support chunked bodies, so the body is passed on with a Content-Length.
        headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
        headers.append((b"content-length", b"%d" % len(body)))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app({**scope, "headers": headers}, replay, send)


def _unusable_header(scope: Scope) -> str | None:
    """Return the name of a header that specifies an unusable encoding, if there is one.

    Django decodes with the encoding that these headers name before any view could refuse the request.
    """
    for name, key in (("Content-Type", b"content-type"), ("Accept", b"accept")):
        value = b",".join([pair[1] for pair in scope["headers"] if pair[0] == key]).decode("latin-1")
        if "=" not in value:
            continue
        if re.search(r"\*\s*=", value):
            return name
        for charset in re.findall(r"charset\s*=\s*\"?([^\";,]*)", value, re.IGNORECASE):
            try:
                b"\xff".decode(charset.strip(), "replace")
            except (LookupError, ValueError):
                return name
    return None
