"""The ASGI middleware that serves /mcp.

The SDK is imported by the first authenticated request, so an anonymous request can never cause it to load.
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from starlette.types import ASGIApp, Receive, Scope, Send

from handrail.mcp.rest import IN_SCOPE, Rest, ask, body_of
from handrail.server.large_responses import counting
from handrail.web.key_auth import ADMISSION
from handrail.web.lazy_loading import load


class McpEndpoint:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._loading = asyncio.Lock()
        self._sdk: ASGIApp | None = None
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in ("/mcp", "/mcp/"):
            await self.app(scope, receive, send)
            return
        scope = {**scope, "path": "/mcp", "query_string": b""}
        headers = [pair for pair in scope["headers"] if pair[0] != b"content-length"]
        admission = await ask(self.app, {**scope, "headers": headers})
        # `BodyLimit` only wants to know whether the key is good, before it reads a large body.
        if admission[0]["status"] != 200 or scope.get(ADMISSION) == "asking":
            for message in admission:
                await send(message)
            return
        rest = Rest(self.app, scope, **json.loads(body_of(admission)))
        await (self._sdk or await self._load())({**scope, IN_SCOPE: rest}, receive, counting(scope, send))

    def close(self) -> None:
        if self._running:
            self._running.cancel()

    async def _load(self) -> ASGIApp:
        async with self._loading:
            if self._sdk is None:
                # Import on another thread, because the import is slow enough to hold up every other request.
                thread = ThreadPoolExecutor(1)
                loading = thread.submit(load, "handrail.mcp.server")
                thread.shutdown(wait=False)  # the thread ends with the import; one from the loop's own pool would stay
                server = await asyncio.wrap_future(loading)
                ready: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
                self._running = asyncio.create_task(server.run(ready))
                self._sdk = await ready
            return self._sdk
