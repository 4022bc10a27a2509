"""An in-process client for the REST API, which uses the MCP caller's own credential.

Tools go through the API so that authentication, rate limits and long polling are implemented only once.
"""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from starlette.types import ASGIApp, Message, Scope

from handoffs.digests import digest
from handoffs.errors import Refused
from handoffs.parsing.text import storable
from handrail.connected_apps import THROUGH_MCP
from handrail.web.json_requests import REPEAT_HEADER

# The key in the ASGI scope under which `McpEndpoint` stores the request's `Rest`.
IN_SCOPE = "handrail.rest"


@dataclass(frozen=True)
class Rest:
    app: ASGIApp
    scope: Scope  # the scope of the request to /mcp
    agent: str  # empty if the key speaks for any agent
    writes: bool
    idempotency_key: str = ""  # sent by the current tool call
    repeats: list[str] = field(default_factory=list)  # the paths of writes that the API reported as repeats

    async def get(self, path: str, **query: Any) -> Any:
        return await self.send("GET", path, None, **query)

    async def post(self, path: str, body: Any, **query: Any) -> Any:
        return await self.send("POST", path, body, **query)

    async def send(self, method: str, path: str, body: Any, **query: Any) -> Any:
        """Call the API, and return the response body as parsed JSON or as text. An error response raises `Refused`."""
        media_type, content = await self._call(method, path, body, query)
        return json.loads(content) if "json" in media_type else content.decode()

    async def download(self, path: str) -> tuple[str, bytes]:
        """Return the type and the bytes of the response to a GET."""
        return await self._call("GET", path, None, {})

    async def _call(self, method: str, path: str, body: Any, query: dict[str, Any]) -> tuple[str, bytes]:
        content = _encoded(body)
        given = {name: storable(str(value)) for name, value in query.items() if value not in (None, "")}
        headers = [pair for pair in self.scope["headers"] if pair[0] in (b"host", b"authorization")]
        if self.idempotency_key:
            # Models reuse keys such as "2", so the key is hashed together with the call's path and body.
            key = digest([self.idempotency_key, path, json.dumps(body, sort_keys=True)])
            headers.append((b"idempotency-key", key.encode()))
        scope = {
            **self.scope,
            THROUGH_MCP: True,
            "method": method,
            "path": f"/api/v1{storable(path)}",
            "query_string": urlencode(given).encode(),
            "headers": [*headers, (b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))],
        }
        answer = await ask(self.app, scope, content)
        if any(name.decode().lower() == REPEAT_HEADER.lower() for name, _ in answer[0]["headers"]):
            self.repeats.append(path)
        if answer[0]["status"] >= 400:
            problem = json.loads(body_of(answer))
            details = {name: problem[name] for name in problem if name not in ("type", "title", "status")}
            refusal = Refused(details.pop("code"), details.pop("detail"))
            refusal.details = details
            raise refusal
        return dict(answer[0]["headers"])[b"content-type"].decode(), body_of(answer)


def _encoded(body: Any) -> bytes:
    if body is None or isinstance(body, str):
        return storable(body or "").encode()
    # Escaping non-ASCII characters could push a body over the size limit that it has already passed.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


async def ask(app: ASGIApp, scope: Scope, body: bytes = b"") -> list[Message]:
    """Send one request to an ASGI application, and return every message that it sends back."""
    unread: asyncio.Queue[Message] = asyncio.Queue()
    unread.put_nowait({"type": "http.request", "body": body})
    answer: list[Message] = []

    async def keep(message: Message) -> None:
        answer.append(message)

    await app(scope, unread.get, keep)
    return answer


def body_of(answer: list[Message]) -> bytes:
    return b"".join(message.get("body", b"") for message in answer[1:])
