"""The server's side of a WebSocket (RFC 6455), for unfragmented frames."""

import base64
import hashlib
import json
import socket
import struct
import threading
from contextlib import suppress

TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


class WebSocket:
    def __init__(self, handler):
        self._handler, self._writing = handler, threading.Lock()
        key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        handler.send_response(101)
        handler.send_header("Upgrade", "websocket")
        handler.send_header("Connection", "Upgrade")
        handler.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        handler.end_headers()

    def send(self, message):
        self._frame(TEXT, json.dumps(message).encode())

    def drop(self):
        """End the connection without a closing frame, as a proxy or a failing network does."""
        with suppress(OSError):
            self._handler.connection.shutdown(socket.SHUT_RDWR)

    def messages(self):
        read = self._handler.rfile.read
        with suppress(OSError, struct.error):
            while True:
                first, second = struct.unpack("!BB", read(2))
                opcode, size = first & 15, second & 127
                if size > 125:
                    size = int.from_bytes(read(2 if size == 126 else 8))
                mask = read(4)
                data = bytes(byte ^ mask[index % 4] for index, byte in enumerate(read(size)))
                if opcode == CLOSE:
                    return
                if opcode == PING:
                    self._frame(PONG, data)
                elif opcode == TEXT:
                    yield json.loads(data)

    def _frame(self, opcode, data):
        size = len(data)
        header = struct.pack("!BB", 128 | opcode, size) if size < 126 else struct.pack("!BBH", 128 | opcode, 126, size)
        with self._writing, suppress(OSError):
            self._handler.connection.sendall(header + data)
