"""Runs Django's WSGI application on a fixed pool of threads. No thread ever waits for a client.

An ordinary request switches to its thread and back once. a2wsgi's own bridge switches five times, and each switch waits
for the GIL. It also holds a thread for as long as a download takes.

A streaming response is read a piece at a time, by whichever thread is free. Its iterator must therefore not keep a
cursor or a transaction open between two parts, since those belong to one thread's database connection.
"""

from __future__ import annotations  # or those of the inner functions would be evaluated for each request

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from contextvars import copy_context
from functools import partial
from io import BytesIO
from typing import Any, cast

from a2wsgi.wsgi import build_environ
from django.db import close_old_connections
from django.http import HttpResponse, StreamingHttpResponse
from starlette.types import Message, Receive, Scope, Send

from handrail.server import lanes, limits
from handrail.server.large_responses import PIECE, send_large, send_pieces
from handrail.server.long_poll import disconnection
from handrail.server.refusing import refuse_as_busy
from handrail.server.scheduler import Overloaded, Scheduler

Django = Callable[[Any, Any], Any]


class WsgiThreadPool:
    def __init__(self, django: Django, threads: int) -> None:
        self._django = django
        self._threads = Scheduler(threads)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # `BodyLimit` has already read the body into one message. A GET has no body, and `LongPoll` may repeat it.
        body = b"" if scope["method"] == "GET" else (await receive()).get("body", b"")
        lane, owner = lanes.place_of(scope, len(body))
        context = copy_context()
        start: Message = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            pairs = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
            start.update(status=int(status[:3]), headers=pairs)

        def answer() -> tuple[bytes, _Stream | None]:
            environ = build_environ(cast(Any, scope), cast(Any, BytesIO(body)))
            response: HttpResponse | StreamingHttpResponse = self._django(environ, start_response)
            if isinstance(response, HttpResponse):
                with closing(response):
                    return response.content, None
            stream = _Stream(response)
            return stream.read(), None if stream.closed else stream

        def on_thread(function: Callable[[], Any], *, must: bool = True, may_group: bool = False) -> Awaitable[Any]:
            return self._threads.run(partial(context.run, function), lane, owner, must=must, may_group=may_group)

        try:
            content, stream = await on_thread(answer, must=False, may_group=lanes.may_group(scope, lane))
        except Overloaded:
            await refuse_as_busy(scope, receive, send, limits.OVERLOADED)
            return
        if stream:
            await _send_stream(start, content, stream, on_thread, receive, send)
        elif len(content) > limits.SMALL_RESPONSE:
            await send_large(start, content, scope, receive, send)
        else:
            await send(start)
            await send({"type": "http.response.body", "body": content})


class _Stream:
    """A streaming response. Call its methods on the pool's threads, one at a time."""

    def __init__(self, response: StreamingHttpResponse) -> None:
        self._response = response
        self._parts: Iterator[bytes] = iter(response)
        self.closed = False

    def read(self) -> bytes:
        """Return about one piece's worth of parts. The response is closed after its last part, or an error."""
        piece, has_more = bytearray(), False
        close_old_connections()  # This thread may have been idle since before the database restarted.
        try:
            for part in self._parts:
                piece += part
                if has_more := len(piece) >= PIECE:
                    break
        finally:
            if not has_more:
                self.close()
        return bytes(piece)

    def close(self) -> None:
        self.closed = True
        self._response.close()


async def _send_stream(
    start: Message,
    first: bytes,
    stream: _Stream,
    on_thread: Callable[[Callable[[], Any]], Awaitable[Any]],
    receive: Receive,
    send: Send,
) -> None:
    gone = asyncio.create_task(disconnection(receive))
    try:
        await send(start)
        await send_pieces(first, send)
        while not (stream.closed or gone.done()):
            await send_pieces(await on_thread(stream.read), send)
    finally:
        gone.cancel()
    if stream.closed:
        await send({"type": "http.response.body", "body": b""})
    else:
        await on_thread(stream.close)
