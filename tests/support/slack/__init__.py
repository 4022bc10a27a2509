"""A stand-in for Slack on loopback: its Web API, its Socket Mode, and what its users can do.

It was written from Slack's documentation, and has not been compared with the real service. A call that breaks a limit
gets Slack's error and is noted in `faults`.
"""

import itertools
import json
import threading
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.programs import eventually
from tests.support.slack.limits import Refusal, check_message, check_view
from tests.support.slack.websocket import WebSocket

BOT_TOKEN, APP_TOKEN, TEAM = "xoxb-stand-in", "xapp-stand-in", "T0EXAMPLE"
THREE_SECONDS = 3  # to acknowledge an envelope, and to use a trigger_id
MOST_SOCKETS = 10
# Calls that a method takes in so many seconds. For `chat.postMessage` it is for each channel, and allows a short burst.
RATES = {"chat.postMessage": (3, 3), "chat.update": (50, 60), "chat.postEphemeral": (100, 60), "views.open": (100, 60)}


def parts_of(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts_of(part)


@dataclass
class Shown:
    """A message or a modal, as a user sees it."""

    content: dict
    channel: str = ""
    ts: str = ""
    user: str = ""  # the only one who sees it

    @property
    def text(self):
        runs = (part.get("text") for part in parts_of(self.content["blocks"]))
        return "".join(run if run.endswith(" ") else f"{run}\n" for run in runs if isinstance(run, str))

    @property
    def buttons(self):
        return {part["action_id"]: part for part in parts_of(self.content["blocks"]) if part.get("type") == "button"}


class Slack:
    def __init__(self, now=time.time):
        self.now = now  # for the rates
        self.team = TEAM
        self.channels = {"#approvals": "C0APPROVALS", "#finance": "C0FINANCE0"}  # those that the app is in
        self.messages, self.ephemerals, self.views, self.sockets = [], [], [], []
        self.calls, self.faults = [], []
        self.is_down = False
        self._refusals, self._recent, self._limited_until = defaultdict(list), defaultdict(list), {}
        self._tickets, self._triggers, self._replies = set(), {}, {}
        self._numbers, self._lock = itertools.count(1), threading.RLock()

    def refuse_next(self, method, error="ratelimited", retry_after=30):
        self._refusals[method].append((error, retry_after))

    def in_channel(self, name):
        return [each for each in self.messages if each.channel == self.channels.get(name, f"D{name}")]

    # What users do. Each returns the envelope, so that a test can deliver it again.

    def click(self, user, message, action_id, *, team=TEAM):
        action = {**message.buttons[action_id], "action_ts": str(time.time())}
        payload = {"type": "block_actions", "channel": {"id": message.channel}, "actions": [action]}
        return self._interact(user, team, payload)

    def open_form(self, user, message, action_id):
        before = len(self.views)
        self.click(user, message, action_id)
        return eventually(lambda: self.views[before:])[0]

    def submit(self, user, form, **typed):
        values = {}
        for block in (block for block in form.content["blocks"] if block["type"] == "input"):
            element, given = block["element"], typed.get(block["block_id"])
            if element["type"] == "static_select":
                state = {"selected_option": None if given is None else element["options"][given]}
            else:
                state = {"value": given}
            values[block["block_id"]] = {element["action_id"]: {"type": element["type"], **state}}
        view = {**form.content, "state": {"values": values}}
        return self._interact(user, TEAM, {"type": "view_submission", "view": view})

    def command(self, user):
        payload = {"command": "/handrail", "team_id": TEAM, "user_id": user, "user_name": user.lower()}
        return Shown(self.reply_to(self._envelope("slash_commands", payload)), "C0ELSEWHERE", user=user)

    def _interact(self, user, team, payload):
        trigger = uuid.uuid4().hex
        person = {"id": user, "username": user.lower(), "team_id": team}
        envelope = {"user": person, "team": {"id": TEAM}, "trigger_id": trigger, **payload}
        eventually(lambda: self.sockets)
        self._triggers[trigger] = time.monotonic()
        return self._envelope("interactive", envelope)

    def _envelope(self, type, payload):
        envelope = {
            "envelope_id": str(uuid.uuid4()),
            "type": type,
            "payload": payload,
            "accepts_response_payload": True,
        }
        self.deliver(envelope)
        return envelope

    def deliver(self, envelope):
        """Send the envelope until it is acknowledged. One that takes over three seconds is a fault, and is retried."""
        self._replies.pop(envelope["envelope_id"], None)
        for attempt in range(4):
            eventually(lambda: self.sockets)[-1].send({**envelope, "retry_attempt": attempt})
            late = time.monotonic() + THREE_SECONDS
            eventually(lambda late=late: envelope["envelope_id"] in self._replies or time.monotonic() > late)
            if envelope["envelope_id"] in self._replies:
                return
            self.faults.append("An envelope was not acknowledged in three seconds.")

    def reply_to(self, envelope):
        return self._replies[envelope["envelope_id"]]

    # Socket Mode

    def serve_socket(self, handler):
        ticket = handler.path.partition("ticket=")[2]
        if self.is_down or ticket not in self._tickets:
            handler.send_error(401)
            return
        self._tickets.remove(ticket)
        socket = WebSocket(handler)
        if len(self.sockets) >= MOST_SOCKETS:
            self.faults.append("Too many sockets are open.")
            socket.send({"type": "disconnect", "reason": "too_many_websockets"})
            return
        self.sockets.append(socket)
        socket.send({"type": "hello", "num_connections": len(self.sockets)})
        for message in socket.messages():
            self._replies[message["envelope_id"]] = message.get("payload")
        self.sockets.remove(socket)

    # The Web API

    def serve_call(self, method, token, arguments):
        """Return the status, the seconds for Retry-After and the body."""
        with self._lock:
            self.calls.append(method)
            if self.is_down:
                return 503, 0, {}
            if wait := self._wait_for(method, arguments):
                return 429, wait, {"ok": False, "error": "ratelimited"}
            try:
                if self._refusals[method]:
                    raise Refusal(self._refusals[method].pop(0)[0])
                if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                    raise Refusal("not_allowed_token_type" if token in (APP_TOKEN, BOT_TOKEN) else "invalid_auth")
                return 200, 0, {"ok": True, **getattr(self, "_" + method.replace(".", "_").lower())(arguments)}
            except Refusal as refusal:
                if refusal.args[0] in ("invalid_blocks", "msg_too_long", "no_text", "expired_trigger_id"):
                    self.faults.append((method, *refusal.args))
                return 200, 0, {"ok": False, "error": refusal.args[0]}

    def _wait_for(self, method, arguments):
        now = self.now()
        if self._limited_until.get(method, 0) > now:
            self.faults.append(f"{method} was called before its Retry-After.")
            return int(self._limited_until[method] - now) + 1
        if self._refusals[method] and self._refusals[method][0][0] == "ratelimited":
            wait = self._refusals[method].pop(0)[1]
            self._limited_until[method] = now + wait
            return wait
        most, seconds = RATES.get(method, (100, 60))
        recent = self._recent[method, arguments["channel"] if method == "chat.postMessage" else ""]
        if sum(moment > now - seconds for moment in recent) >= most:
            self.faults.append(f"{method} was called too often.")
            return seconds
        recent.append(now)
        return 0

    def _auth_test(self, arguments):
        return {"team_id": self.team, "team": "Example Inc", "user_id": "U0BOT", "bot_id": "B0BOT"}

    def _apps_connections_open(self, arguments):
        ticket = uuid.uuid4().hex
        self._tickets.add(ticket)
        return {"url": f"ws://127.0.0.1:{self.port}/link/?ticket={ticket}"}

    def _channel(self, name):
        if name.startswith(("U", "DU")):
            return f"D{name.removeprefix('D')}"
        if name not in (*self.channels, *self.channels.values()):
            raise Refusal("channel_not_found")
        return self.channels.get(name, name)

    def _chat_postmessage(self, arguments):
        check_message(arguments)
        message = Shown(arguments, self._channel(arguments["channel"]), f"1700000000.{next(self._numbers):06}")
        self.messages.append(message)
        return {"channel": message.channel, "ts": message.ts}

    def _chat_update(self, arguments):
        check_message(arguments)
        for message in self.messages:
            if (message.channel, message.ts) == (arguments["channel"], arguments["ts"]):
                message.content = arguments
                return {}
        raise Refusal("message_not_found")

    def _chat_postephemeral(self, arguments):
        check_message(arguments)
        self.ephemerals.append(Shown(arguments, self._channel(arguments["channel"]), user=arguments["user"]))
        return {}

    def _views_open(self, arguments):
        if (clicked_at := self._triggers.pop(arguments["trigger_id"], None)) is None:
            raise Refusal("exchanged_trigger_id")
        if time.monotonic() - clicked_at > THREE_SECONDS:
            raise Refusal("expired_trigger_id")
        check_view(arguments["view"])
        self.views.append(Shown(arguments["view"]))
        return {}


@contextmanager
def slack_stand_in(now=time.time):
    slack = Slack(now)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            slack.serve_socket(self)

        def do_POST(self):
            arguments = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            status, wait, body = slack.serve_call(self.path.removeprefix("/api/"), token, arguments)
            data = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            if wait:
                self.send_header("Retry-After", str(wait))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        slack.port = server.server_address[1]
        slack.url = f"http://127.0.0.1:{slack.port}/api/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield slack
        finally:
            slack.is_down = True
            for socket in list(slack.sockets):
                socket.drop()
            server.shutdown()
