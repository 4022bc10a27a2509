"""ASGI middleware that gives each request an id, logs it and counts it for the metrics."""

import logging
import re
import time
from collections import Counter
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail.logs import new_request_id, request_id

logger = logging.getLogger("handrail.request")
answered: Counter[int] = Counter()  # by status, since this process started


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        given = Headers(scope=scope).get("X-Request-ID", "")
        id = given if re.fullmatch(r"[A-Za-z0-9_-]{8,64}", given) else new_request_id()
        # The id is never reset, because the task ends with the request and uvicorn logs a crash after this returns.
        request_id.set(id)
        began, status = time.monotonic(), 499  # proxies log 499 for a client that hung up

        async def labelled(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message["headers"], (b"x-request-id", id.encode())]}
            await send(message)

        try:
            await self.app(scope, receive, labelled)
        except Exception:
            status = 500
            raise
        finally:
            answered[status] += 1
            if logger.isEnabledFor(logging.INFO):
                client = quote((scope.get("client") or ["-"])[0], safe=":")
                path, ms = quote(scope["path"], errors="replace"), (time.monotonic() - began) * 1000
                logger.info("%s %s %s %d %.0f ms", client, scope["method"], path, status, ms)
