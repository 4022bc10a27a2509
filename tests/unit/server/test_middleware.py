"""The ASGI middleware, called without a server."""

import asyncio
from functools import partial

import pytest
from django.http import StreamingHttpResponse

from handrail.mcp.rest import ask
from handrail.server import large_responses, limits
from handrail.server.event_watcher import EventWatcher
from handrail.server.long_poll import LongPoll
from handrail.server.proxy_headers import ProxyHeaders
from handrail.server.request_log import RequestLog
from handrail.server.thread_pool import WsgiThreadPool

GET = {"type": "http", "method": "GET", "path": "/export", "query_string": b"as=csv", "headers": [], "scheme": "http"}
START = {"type": "http.response.start", "status": 200, "headers": []}


def test_a_download_with_a_query_streams_through():
    sent = []

    async def download(scope, receive, send):
        await send(START)
        await send({"type": "http.response.body", "body": b"first", "more_body": True})
        assert sent[-1]["body"] == b"first"
        await send({"type": "http.response.body", "body": b"last"})

    async def keep(message):
        sent.append(message)

    asyncio.run(LongPoll(download, EventWatcher())(GET, None, keep))
    assert [message.get("body") for message in sent] == [None, b"first", b"last"]


@pytest.mark.parametrize("hangs_up", [True, False])
def test_a_download_ends_when_its_reader_has_gone(hangs_up):
    sent, messages = [], asyncio.Queue()

    def export(environ, start_response):
        start_response("200 OK", [])
        return StreamingHttpResponse([b"row" * 10_000] * 500)

    async def read(message):
        sent.append(message.get("body", b""))
        if hangs_up and len(sent) == 5:
            messages.put_nowait({"type": "http.disconnect"})

    app = LongPoll(WsgiThreadPool(export, 1), EventWatcher())
    asyncio.run(app({**GET, "http_version": "1.1"}, messages.get, read))
    assert (b"".join(sent) != b"row" * 5_000_000) == hangs_up


@pytest.mark.parametrize(
    ("url", "named", "peer", "client"),
    [
        ("", [], "127.0.0.1", "10.0.0.2"),
        ("", [], "172.17.0.1", "172.17.0.1"),
        ("https://handrail.example.com", [], "172.17.0.1", "10.0.0.2"),
        ("https://handrail.example.com", [], "203.0.113.9", "203.0.113.9"),
        ("https://handrail.example.com", ["10.0.0.0/24"], "10.0.0.1", "198.51.100.1"),
        ("https://handrail.example.com", ["10.0.0.0/24"], "172.17.0.1", "172.17.0.1"),
    ],
)
def test_whose_word_counts_for_the_clients_address(settings, url, named, peer, client):
    settings.PUBLIC_URL, settings.TRUSTED_PROXIES = url, named

    async def echo(scope, receive, send):
        await send(scope)

    scope = {**GET, "client": (peer, 1), "headers": [(b"x-forwarded-for", b"192.0.2.1, 198.51.100.1, 10.0.0.2")]}
    [seen] = asyncio.run(ask(ProxyHeaders(echo), scope))
    assert (seen["client"][0], seen["scheme"]) == (client, "https" if url else "http")


@pytest.mark.parametrize(("given", "kept"), [(b"from-the-proxy", True), (b"a b: forged]", False), (b"x" * 65, False)])
def test_only_a_plain_request_id_is_taken_over(given, kept):
    async def answer(scope, receive, send):
        await send(START)

    [start] = asyncio.run(ask(RequestLog(answer), {**GET, "headers": [(b"x-request-id", given)]}))
    assert (dict(start["headers"])[b"x-request-id"] == given) == kept


def test_a_large_result_from_mcp_takes_room_until_it_has_been_read():
    content, received = bytes(limits.RESPONSES // 2), []

    async def scenario():
        reading = asyncio.Event()

        async def read_late(message):
            await reading.wait()
            received.append(message)

        async def download():
            [start, *_] = await ask(partial(large_responses.send_large, START, bytes(2_000_000)), call)
            return start["status"]

        call = {**GET, "path": "/api/v1/files/1"}
        send = large_responses.counting({**GET, "method": "POST", "path": "/mcp"}, read_late)
        sending = asyncio.create_task(send({"type": "http.response.body", "body": content}))
        await asyncio.sleep(0)
        while_unread = await download()
        reading.set()
        await sending
        return while_unread, await download()

    assert asyncio.run(scenario()) == (503, 200)
    assert (b"".join(each["body"] for each in received) == content, received[-1].get("more_body")) == (True, None)
