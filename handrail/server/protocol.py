"""uvicorn's httptools protocol, with limits on slow clients and with offers to upgrade ignored."""

import asyncio

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from handrail.server import limits


class HttpProtocol(HttpToolsProtocol):
    _header_timer: asyncio.TimerHandle | None = None
    _reader_timer: asyncio.TimerHandle | None = None
    _header_bytes: int | None = None  # None unless a request's headers have begun and not ended
    _plain_headers = b""  # the request to parse again, without its offer to upgrade

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # so that `pause_writing` hears of every response that has to wait
        self._await_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._header_timer, self._reader_timer):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.logger.warning("Invalid HTTP request received.")
            self.send_400_response("Invalid HTTP request received.")
            return
        if (self._header_bytes or 0) > limits.MAX_HEADER_BYTES:
            self._refuse(431, "The request's headers are too large.")
        elif self.cycle is None or self.cycle.response_complete:
            # No request is being served. These bytes were part of the next one's headers, or of a refused body.
            self._await_headers()

    def _parse(self, data: bytes) -> None:
        """Parse the bytes, and treat a request that offers an upgrade as if it did not.

        httptools takes whatever follows such a request's headers for the new protocol, and so loses its body. Java's
        `HttpClient` offers HTTP/2 in this way by default.
        """
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data, self._plain_headers = self._plain_headers + data[upgrade.args[0] :], b""
                self.parser = httptools.HttpRequestParser(self)

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= limits.MOST_PIPELINED:
            raise httptools.HttpParserError("Too many pipelined requests.")  # uvicorn would queue any number
        self._header_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        if self._header_timer:
            self._header_timer.cancel()
            self._header_timer = None
        # The parser also counts every CONNECT as an upgrade, and that has no header to remove.
        if self.parser.should_upgrade() and b"upgrade" in dict(self.headers):
            version = self.parser.get_http_version().encode()
            lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
            lines += [b"%s: %s" % pair for pair in self.headers if pair[0] != b"upgrade"]
            self._plain_headers = b"\r\n".join([*lines, b"", b""])
        else:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._plain_headers:
            super().on_message_complete()

    def _await_headers(self) -> None:
        if self._header_timer is None:
            self._header_timer = self.loop.call_later(limits.PATIENCE_SECONDS, self._headers_are_late)

    def _headers_are_late(self) -> None:
        if self._header_bytes is None:
            self.transport.close()  # No request has begun, so there is nothing to answer.
        else:
            self._refuse(408, "The request's headers did not arrive in time.")

    def _refuse(self, status: int, detail: str) -> None:
        if self.cycle is None or self.cycle.response_complete:
            headers = f"content-type: text/plain\r\ncontent-length: {len(detail)}\r\nconnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[status] + (headers + detail).encode())
        self.transport.close()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._await_reader()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._reader_timer:
            self._reader_timer.cancel()

    def _await_reader(self) -> None:
        unsent = self.transport.get_write_buffer_size()

        def check() -> None:
            if self.transport.get_write_buffer_size() < unsent:
                self._await_reader()
            else:
                self.transport.abort()  # `close` would wait for the reader too

        self._reader_timer = self.loop.call_later(limits.PATIENCE_SECONDS, check)
