"""Keeps one Socket Mode connection open, over which Slack delivers clicks."""

import selectors
import threading
import time
from contextlib import suppress
from typing import Any

from slack_sdk.errors import SlackClientError
from slack_sdk.socket_mode.builtin import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from handrail.slack.api import SDK_LOGGER, Api, SlackError
from handrail.slack.interactions import Interactions, Payload

_LONGEST_PAUSE = 60


class _Client(SocketModeClient):
    """One connection. The SDK's own reconnecting has no backoff, and cannot be stopped while it waits out a 429."""

    is_greeted = False
    is_ending = False

    def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.is_ending = True  # The SDK calls this when Slack sends `disconnect`.

    def is_alive(self) -> bool:
        session = self.current_session
        if self.is_ending or session is None or session.sock is None:
            return False
        # The SDK does not notice the end of the stream, and would spin on it for 20 seconds. Such a socket stays
        # readable, and writing to it fails by the second time.
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(session.sock, selectors.EVENT_READ)
                if selector.select(0):
                    session.ping("alive")  # The SDK loses the messages that arrive before an empty reply.
        except (OSError, ValueError):
            return False
        return True


class Socket:
    def __init__(self, app_token: str, interactions: Interactions) -> None:
        self._token, self._api, self._interactions = app_token, Api(app_token), interactions
        self._client: _Client | None = None
        self._tries, self._tried_at, self._next_try = 0, 0.0, 0.0
        self.problem = ""

    @property
    def is_open(self) -> bool:
        return self._client is not None and self._client.is_greeted and self._client.is_connected()

    def keep_open(self) -> None:
        """Connect if there is no connection, or if Slack is about to end it. Call this about once a second."""
        now = time.monotonic()
        if self._client and self._client.is_alive():
            self._tries = 0 if now - self._tried_at > _LONGEST_PAUSE else self._tries
            return
        if not (self._client and self._client.is_ending and now >= self._next_try):
            self.close()
        if now < self._next_try:
            return
        self._tried_at, self._next_try = now, now + min(2**self._tries - 1, _LONGEST_PAUSE)
        self._tries = min(self._tries + 1, 10)
        try:
            address = self._api.call("apps.connections.open")["url"]
        except SlackError as error:
            self.problem, self._next_try = str(error), max(self._next_try, time.monotonic() + error.retry_after)
            return
        # The old connection is closed only now, so that no click falls between the two.
        client = self._connect(address)
        self.close()
        self._client = client
        self.problem = "" if client.is_connected() else "Slack did not accept the Socket Mode connection."

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            # The SDK takes up to three seconds to close.
            threading.Thread(target=client.close, name="slack-closing", daemon=True).start()

    def _connect(self, address: str) -> _Client:
        client = _Client(self._token, SDK_LOGGER, self._api.client, auto_reconnect_enabled=False, concurrency=2)
        client.wss_uri, client.proxy = address, self._api.client.proxy
        client.message_listeners.append(self._note_greeting)
        client.socket_mode_request_listeners.append(self._receive)
        client.connect()
        return client

    def _note_greeting(self, client: Any, message: dict[str, Any], raw: str | None) -> None:
        client.is_greeted |= message.get("type") == "hello"

    def _receive(self, client: Any, request: SocketModeRequest) -> None:
        def acknowledge(reply: Payload | None) -> None:
            with suppress(SlackClientError):
                client.send_socket_mode_response(SocketModeResponse(request.envelope_id, reply))

        self._interactions.receive(request.type, request.payload, acknowledge)
