"""What the tests of the Python client share: both clients behind one face, a faulty network, a person at the desk."""

import asyncio
import inspect
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from handrail_client import AsyncHandrail, Handrail

from tests.support.clients import http, ok
from tests.support.programs import eventually

TRANSFER = {"sender": "researcher", "to": "drafter", "allowed_next_action": "Draft it", "sources": ["a.pdf"]}


class Awaiting:
    """An async object that is called like a blocking one."""

    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        found = getattr(self.inner, name)
        if inspect.iscoroutinefunction(found):
            return lambda *args, **kwargs: asyncio.run(found(*args, **kwargs))
        return found


def client_of(form, url, key, **options):
    return Handrail(url, key, **options) if form == "sync" else Awaiting(AsyncHandrail(url, key, **options))


def meanwhile(function, *args, **kwargs):
    """On a daemon thread, so that a failing test does not wait for an approval that never comes."""
    future = Future()

    def run():
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def card(person):
    return eventually(person.cards)[0]


def judged(person, call, verdict="approve", **fields):
    """The result of a call that waits, once the person has given this verdict on its card."""
    future = meanwhile(call)
    eventually(lambda: future.done() or person.cards())
    assert not future.done(), f"It did not wait: {future.result()}"
    person.verdict(card(person), verdict, **fields)
    return future.result(30)


def set_policy(admin, rule):
    ok(admin.put("/policy", {"rules": [rule]}))


def allow_actions(admin):
    set_policy(admin, {"when": {"kind": "action"}, "then": "allow"})


class Proxy:
    """`faults[ending]` lists what befalls the next requests whose path ends so.

    "drop" forwards one and hangs up without the reply, "hang" never answers, and (status, headers) answers in the
    server's place.
    """

    def __init__(self):
        self.faults, self.seen, self.stopping = {}, [], threading.Event()

    def requests(self, ending):
        return [each for each in self.seen if each["path"].endswith(ending)]


@contextmanager
def proxy_to(upstream):
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body, path = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.path.partition("?")[0]
            proxy.seen.append({"path": path, "key": self.headers["Idempotency-Key"], "at": time.monotonic()})
            fault = next((due.pop(0) for ending, due in proxy.faults.items() if due and path.endswith(ending)), None)
            if fault == "hang":
                proxy.stopping.wait()
            elif isinstance(fault, tuple):
                self.answer(*fault, b"<html>Not now</html>")
            else:
                with http(upstream) as client:
                    reply = client.request(self.command, self.path, content=body, headers=dict(self.headers))
                if fault != "drop":
                    self.answer(reply.status_code, {"Content-Type": reply.headers["Content-Type"]}, reply.content)

        do_GET = do_POST = do_PUT = relay

        def answer(self, status, headers, body):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        proxy.url = f"http://127.0.0.1:{listener.server_port}"
        try:
            yield proxy
        finally:
            proxy.stopping.set()
            listener.shutdown()
