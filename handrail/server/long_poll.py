"""Long polling (`?wait=`) that uses no thread or database connection while a request waits.

Django responds at once, and sets a header on a response that is not final. This middleware holds such a response until
its subject changes, then calls Django again. Authentication and serialization therefore stay in the views.
"""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handoffs.db.transaction import before_commits
from handrail.server import lanes, limits
from handrail.server.refusing import refuse_as_busy
from handrail.web.waiting import HEADER, WOKEN, Change, Wait

if TYPE_CHECKING:
    from handrail.server.event_watcher import EventWatcher


class LongPoll:
    def __init__(self, app: ASGIApp, follower: "EventWatcher", *, most_waiters: int = limits.WAITERS) -> None:
        self.app = app
        self.follower = follower
        self._agents = limits.Budget(most_waiters, each=most_waiters * 3 // 4)
        self._browsers = limits.Budget(limits.WAITING_BROWSERS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif scope["method"] != "GET":
            await self._write(scope, receive, send)
        elif scope["query_string"] and not scope["path"].startswith("/static/"):
            with (self._agents if lanes.needs_key(scope) else self._browsers).share(lanes.owner_of(scope)) as share:
                had_room = await self._serve(scope, receive, send, share)
            if not had_room:
                await refuse_as_busy(scope, receive, send, limits.TOO_MANY_WAITERS)
        else:
            await self.app(scope, receive, send)

    async def _write(self, scope: Scope, receive: Receive, send: Send) -> None:
        if lanes.place_of(scope, 0)[0] is lanes.PEOPLE:
            with before_commits(partial(self.follower.wake_around_commit, asyncio.get_running_loop())):
                await self.app(scope, receive, send)
            return
        try:
            await self.app(scope, receive, send)
        finally:
            if not lanes.only_checks_key(scope):
                self.follower.wrote()

    async def _serve(self, scope: Scope, receive: Receive, send: Send, share: limits.Share) -> bool:
        """Answer the request, and return True. If it must wait and there is no room for that, return False."""
        # A request that says that it will wait is counted at once, which also bounds the queue that it joins.
        if lanes.asks_to_wait(scope) and not share.reserve(1):
            return False
        clock = asyncio.get_running_loop().time
        began = clock()
        answer, waits = await self._ask(scope, receive, send)
        if waits:
            if not share.reserve(1):
                return False
            gone = asyncio.create_task(disconnection(receive))
            try:
                while waits and (left := began + waits[0].seconds - clock()) > 0:
                    has_changed = await self._wait(waits, left, gone)
                    if gone.done():
                        return True
                    if not has_changed or self.follower.stopping:
                        break
                    answer, waits = await self._ask({**scope, WOKEN: has_changed}, receive, send)
            finally:
                gone.cancel()
        for message in answer:
            await send(message)
        return True

    async def _wait(self, waits: list[Wait], seconds: float, gone: asyncio.Task[None]) -> Change:
        """Return whether something changed before the time was up and before the client had gone.

        `asyncio.wait` would do the same with twice the memory, and thousands of requests can be waiting here.
        """
        with self.follower.watching(*waits) as changed:

            def give_up(_: object = None) -> None:
                if not changed.done():
                    changed.set_result(False)

            timer = changed.get_loop().call_later(seconds, give_up)
            gone.add_done_callback(give_up)
            try:
                return await changed
            finally:
                timer.cancel()
                gone.remove_done_callback(give_up)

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
