"""The ASGI application: the middleware of `handrail.server`, with Django behind a fixed pool of threads."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from types import FrameType
from typing import Any

import django
from django.db.backends.signals import connection_created
from django.urls import get_resolver
from starlette.routing import Router
from starlette.types import ASGIApp

from handrail.server.middleware import PAGE_URLS
from handrail.web import garbage
from handrail.web.errors import database

THREADS = 8


def application() -> ASGIApp:
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup(set_prefix=False)
    handler = garbage.Handler()
    get_resolver(PAGE_URLS).check()
    connection_created.connect(database.limit_lock_waits)

    from handrail.mcp.asgi import McpEndpoint
    from handrail.server import limits
    from handrail.server.background.threads import Threads
    from handrail.server.body_limit import BodyLimit
    from handrail.server.event_watcher import EventWatcher
    from handrail.server.long_poll import LongPoll
    from handrail.server.proxy_headers import ProxyHeaders
    from handrail.server.request_log import RequestLog
    from handrail.server.thread_pool import WsgiThreadPool

    follower = EventWatcher()
    # Waiting agents leave a quarter of the process's open files to everyone else.
    most_waiters = min(limits.WAITERS, limits.allow_open_files() * 3 // 4)
    endpoints = McpEndpoint(LongPoll(WsgiThreadPool(handler, THREADS), follower, most_waiters=most_waiters))

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[dict[str, object]]:
        gc.freeze()  # What is loaded by now stays in memory, so the garbage collector can skip it.
        # The command's high threshold suits start-up. Here it would save up pages' garbage for one pause of 80 ms.
        gc.set_threshold(20_000)
        gc.enable()
        _before_stopping(follower.stop)
        following = asyncio.create_task(follower.run())
        background = Threads(on_change=partial(asyncio.get_running_loop().call_soon_threadsafe, follower.wrote))
        background.start()
        yield {"follower": follower}
        endpoints.close()
        following.cancel()
        background.stop()

    return ProxyHeaders(RequestLog(BodyLimit(Router(default=endpoints, lifespan=lifespan, redirect_slashes=False))))


def _before_stopping(callback: Callable[[], None]) -> None:
    """uvicorn ends the lifespan only after every request has ended, which is too late to tell waiters."""
    loop = asyncio.get_running_loop()

    def handle(then: Callable[..., Any], number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        then(number, frame)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(current := signal.getsignal(number)):
                signal.signal(number, partial(handle, current))
