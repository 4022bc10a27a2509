"""Runs Django's WSGI application on a fixed pool of threads.

An ordinary request switches to its thread and back once. a2wsgi's own bridge switches five times, and each switch waits
for the GIL. It also cannot detect that a client has abandoned a download, so it would hold a thread to the end.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import build_environ
from django.http import HttpResponse, StreamingHttpResponse
from starlette.types import Message, Receive, Scope, Send

from handrail.server.long_poll import disconnection

Django = Callable[[Any, Any], Any]


class WsgiThreadPool:
    def __init__(self, django: Django, threads: int) -> None:
        self._django = django
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="django")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # `BodyLimit` has already read the body into one message. A GET has no body, and `LongPoll` may repeat it.
        body = b"" if scope["method"] == "GET" else (await receive()).get("body", b"")
        environ = build_environ(cast(Any, scope), cast(Any, BytesIO(body)))
        loop = asyncio.get_running_loop()

        def answer() -> list[Message]:
            start: Message = {"type": "http.response.start"}

            def start_response(status: str, headers: list[tuple[str, str]]) -> None:
                pairs = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
                start.update(status=int(status[:3]), headers=pairs)

            response: HttpResponse | StreamingHttpResponse = self._django(environ, start_response)
            with closing(response):
                if isinstance(response, HttpResponse):
                    return [start, {"type": "http.response.body", "body": response.content}]
                _stream(start, response, loop, receive, send)
                return [{"type": "http.response.body", "body": b""}]

        for message in await loop.run_in_executor(self._threads, copy_context().run, answer):
            await send(message)


def _stream(
    start: Message, response: StreamingHttpResponse, loop: asyncio.AbstractEventLoop, receive: Receive, send: Send
) -> None:
    """Send a streaming response from the current thread, because its parts may be read from the thread's connection."""

    def pass_on(message: Message) -> None:
        asyncio.run_coroutine_threadsafe(cast(Any, send(message)), loop).result()

    gone = asyncio.run_coroutine_threadsafe(disconnection(receive), loop)
    try:
        pass_on(start)
        for part in response:
            if gone.done():
                return
            pass_on({"type": "http.response.body", "body": part, "more_body": True})
    finally:
        gone.cancel()
