"""HTTP on a bare socket, for what a client library would not send, or would not do slowly."""

import socket
from http.client import HTTPResponse


def connect(server):
    connection = socket.socket()
    # On loopback the kernel would otherwise buffer megabytes, and hide from the server that nobody is reading.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16_384)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
    connection.settimeout(20)
    connection.connect(("127.0.0.1", server.port))
    return connection


def head(method, path, key=None, **headers):
    headers = {"Host": "localhost", **({"Authorization": f"Bearer {key}"} if key else {}), **headers}
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode()


def begin(connection):
    """Read a response as far as the end of its headers."""
    response = HTTPResponse(connection)
    response.begin()
    return response


def answer(connection):
    with begin(connection) as response:
        return response.status, response.read()
