"""Runs the Slack app in one process at a time.

Slack allows an app ten connections, and limits its calls as a whole. So processes compete for a lease on the app's row,
and the one that holds it keeps the socket open and sends the messages, on threads that do nothing else.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import Error, connection

from handoffs import clock
from handoffs.encryption import stored_value
from handrail.server.monitoring.outages import Outage
from handrail.slack.models import App

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
_RENEW_EVERY = 5
TICK = 0.5
_running: "Service | None" = None


def run_due() -> bool:
    """Start the app in this process, if it is set up and no other process runs it."""
    global _running
    if not (_running and _running.is_running):
        _running = Service.start()
    return False


def finish() -> None:
    """Give up the lease at shutdown, so that another process need not wait for it to run out."""
    if _running:
        _running.stop()


class Service:
    @classmethod
    def start(cls) -> "Service | None":
        app, holder, now = App.in_use(), uuid.uuid4().hex, clock.now()
        if app is None or app.is_held:
            return None
        tokens = {name: stored_value(app, name) for name in ("bot_token", "app_token")}
        unchanged = App.objects.filter(holder=app.holder, **tokens)
        taken = unchanged.exclude(leased_until__gt=now).update(
            holder=holder, leased_until=now + LEASE, has_socket=False
        )
        return cls(app, holder) if taken else None

    def __init__(self, app: App, holder: str) -> None:
        from handrail.slack.api import Api
        from handrail.slack.interactions import Interactions
        from handrail.slack.sending import Sender
        from handrail.slack.socket_mode import Socket

        # A change of tokens clears `holder`, which ends this service.
        self._own_row = App.objects.filter(holder=holder)
        self._stopping, self._has_news = threading.Event(), threading.Event()
        self._sender = Sender(Api(app.bot_token))
        self._interactions = Interactions(Api(app.bot_token), self._has_news.set)
        self._socket = Socket(app.app_token, self._interactions)
        self._renewed_at, self._reported = time.monotonic(), (False, app.problem)
        self._threads = [
            threading.Thread(target=self._repeat, args=[step, wake], name=name, daemon=True)
            for name, step, wake in (
                ("slack-socket", self._watch, self._stopping),
                ("slack-messages", self._send, self._has_news),
            )
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_running(self) -> bool:
        return not self._stopping.is_set()

    def stop(self, patience: float = 1) -> None:
        self._stopping.set()
        self._has_news.set()
        self._socket.close()
        self._interactions.close()
        deadline = time.monotonic() + patience
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - time.monotonic()))
        with suppress(Error):
            self._own_row.update(holder="", leased_until=None, has_socket=False)

    def _repeat(self, step: Callable[[], bool], wake: threading.Event) -> None:
        outage = Outage(logger, "Work on Slack")
        while self.is_running:
            has_more = False
            try:
                has_more = step()
            except Exception as error:
                outage.note(error, expected=isinstance(error, Error))
                connection.close()
            else:
                outage.end()
            if not has_more and self.is_running:
                wake.wait(TICK)
        connection.close()

    def _watch(self) -> bool:
        if time.monotonic() - self._renewed_at > LEASE.total_seconds() or not self._own_row.exists():
            self.stop()
            return False
        self._socket.keep_open()
        if not self.is_running:
            self._socket.close()  # It may have connected after `stop` closed it.
            return False
        is_open, problem = report = self._socket.is_open, self._socket.problem or self._sender.problem
        if report != self._reported or time.monotonic() - self._renewed_at > _RENEW_EVERY:
            self._own_row.update(leased_until=clock.now() + LEASE, has_socket=is_open, problem=problem)
            if problem and problem != self._reported[1]:
                logger.warning("The Slack app is not working, and keeps trying: %s", problem)
            self._renewed_at, self._reported = time.monotonic(), report
        return False

    def _send(self) -> bool:
        from handrail.slack import following

        self._has_news.clear()
        # Events are read before each message, so that a flood is noticed before its cards are posted one by one.
        is_behind = following.follow()
        return self._sender.send_next() or is_behind
