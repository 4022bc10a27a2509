"""A real HTTP server on loopback that keeps what it is sent."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.request_received = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(self.request_received)
        with suppress(OSError):
            self.server.before_answering(self)
            self.send_response(self.server.status)
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(self.server.body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def receiving(tls=None):
    """Set `status`, `headers`, `body` or `before_answering` on it to change how it answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.status, server.headers, server.before_answering = [], 200, {}, lambda handler: None
        server.body = b"ok"
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
