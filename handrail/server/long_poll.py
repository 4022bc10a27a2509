"""Long polling (`?wait=`) that uses no thread or database connection while a request waits.

Django responds at once, and sets a header on a response that is not final. This middleware holds such a response until
its subject changes, then calls Django again. Authentication and serialization therefore stay in the views.
"""

import asyncio
from contextlib import ExitStack
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail.web.waiting import HEADER, Wait

if TYPE_CHECKING:
    from handrail.server.event_watcher import EventWatcher


class LongPoll:
    def __init__(self, app: ASGIApp, follower: "EventWatcher") -> None:
        self.app = app
        self.follower = follower

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif scope["method"] != "GET":
            try:
                await self.app(scope, receive, send)
            finally:
                self.follower.wrote()
        elif scope["query_string"] and not scope["path"].startswith("/static/"):
            await self._serve(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        clock = asyncio.get_running_loop().time
        began = clock()
        answer, waits = await self._ask(scope, receive, send)
        if waits:
            gone = asyncio.create_task(disconnection(receive))
            try:
                while waits and (left := began + waits[0].seconds - clock()) > 0:
                    with ExitStack() as stack:
                        changes = [stack.enter_context(self.follower.watching(wait)) for wait in waits]
                        await asyncio.wait([*changes, gone], timeout=left, return_when=asyncio.FIRST_COMPLETED)
                    if gone.done():
                        return
                    if not any(change.done() for change in changes) or self.follower.stopping:
                        break
                    answer, waits = await self._ask(scope, receive, send)
            finally:
                gone.cancel()
        for message in answer:
            await send(message)

    async def _ask(self, scope: Scope, receive: Receive, send: Send) -> tuple[list[Message], list[Wait]]:
        """Call Django once. If the response is not final, return its messages and what it waits for.

        A final response is sent straight to the client instead, because it may be a large download.
        """
        held: list[Message] = []
        waits: list[Wait] = []
        name = HEADER.encode()

        async def hold_or_send(message: Message) -> None:
            if message["type"] == "http.response.start" and (mark := dict(message["headers"]).get(name)):
                waits.extend(Wait.decode(mark))
                message["headers"] = [pair for pair in message["headers"] if pair[0] != name]
            if waits:
                held.append(message)
            else:
                await send(message)

        await self.app(scope, receive, hold_or_send)
        return held, waits


async def disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
