"""Clients that offer an upgrade, send slowly or read slowly."""

import json
import select
import sys
import time
from contextlib import ExitStack, suppress
from http.client import IncompleteRead
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import create_project
from handrail.asgi import THREADS
from tests.app.traces import spans
from tests.support.clients import agent_of, ok, refused
from tests.support.files import TEN_MB, try_upload, upload
from tests.support.programs import eventually
from tests.support.servers import Server
from tests.support.sockets import answer, begin, connect, head

# What Java 17's HttpClient adds to a request by default.
JAVA = {"Connection": "Upgrade, HTTP2-Settings", "HTTP2_Settings": "AAEAAEAAAAIAAAAB", "Upgrade": "h2c"}
LARGE_STATIC_FILE = "ninja/redoc.standalone.js.map"


@pytest.fixture
def opened():
    """Open a connection that is closed after the test, and send some bytes on it."""
    with ExitStack() as stack:

        def open_one(server, data):
            connection = stack.enter_context(connect(server))
            connection.sendall(data)
            return connection

        yield open_one


def neighbours(server):
    return [agent_of(create_project(slug, by=COMMAND_LINE), server.url) for slug in ("second", "third")]


def note(summary):
    return json.dumps({"kind": "note", "task_ref": "SUP-1", "summary": summary}).encode()


@pytest.mark.once
def test_a_request_that_offers_an_upgrade_keeps_its_body(server, agent, opened):
    def post(path, **headers):
        return head("POST", path, agent.key, Content_Type="application/json", **JAVA, **headers)

    body = note("At once")
    connection = opened(server, post("/api/v1/handoffs", Content_Length=len(body)) + body)
    assert answer(connection)[0] == 201

    body = note("In chunks")
    request = post("/api/v1/handoffs", Transfer_Encoding="chunked") + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    for at in range(0, len(request), 40):
        connection.sendall(request[at : at + 40])
        time.sleep(0.005)
    assert answer(connection)[0] == 201

    body = json.dumps(spans.document(spans.Trace().transfer("triage", "billing").as_exported())).encode()
    connection.sendall(post("/v1/traces", Content_Length=len(body), Expect="100-continue"))
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    assert answer(connection)[0] == 200

    connection.sendall(head("GET", "/api/v1/handoffs", agent.key, **JAVA))
    first, second, traced = (item["document"] for item in json.loads(answer(connection)[1])["items"])
    assert (first["summary"], second["summary"], traced["to"]) == ("At once", "In chunks", "billing")


@pytest.mark.once
def test_malformed_and_endless_headers_are_refused(server, opened):
    assert answer(opened(server, b"Not HTTP\r\n\r\n"))[0] == 400
    assert answer(opened(server, head("CONNECT", "/healthz", **JAVA)))[0] in (400, 403, 405)

    connection = opened(server, b"GET / HTTP/1.1\r\nCookie: ")
    with suppress(ConnectionError):
        for _ in range(100):
            connection.sendall(b"a" * 10_000)
    assert connection.recv(12) == b"HTTP/1.1 431"


@pytest.mark.once
def test_a_connection_may_send_only_so_many_requests_ahead(server, agent, opened):
    wait = head("GET", f"/api/v1/handoffs/{agent.hand_off()['id']}?wait=0.2", agent.key)
    assert opened(server, wait + head("GET", "/healthz") * 3).recv(12) == b"HTTP/1.1 200"
    assert opened(server, wait.replace(b"0.2", b"60") + head("GET", "/healthz") * 101).recv(12) == b"HTTP/1.1 400"


def test_slow_readers_hold_no_thread_and_get_every_byte(server, agent, admin, opened):
    for number in range(4):
        admin.approve(agent.hand_off(task_ref=f"SUP-{number}", summary="A long report. " * 10_000))
    export = admin.get("/verdicts/export").content
    assert len(export) > 600_000
    static = Path(finders.find(LARGE_STATIC_FILE)).read_bytes()

    for path, content in ((f"/static/{LARGE_STATIC_FILE}", static), ("/api/v1/verdicts/export", export)):
        with ExitStack() as stack:
            request = head("GET", path, admin.key)
            readers = [stack.enter_context(begin(opened(server, request))) for _ in range(THREADS + 1)]
            assert len(agent.items("/tasks")) == 4
            assert readers[0].read() == readers[-1].read() == content


@pytest.mark.once
def test_a_large_body_without_a_good_key_is_refused_unread_on_every_route(server, agent, opened):
    for path in ("/api/v1/handoffs", "/api/v1/files", "/v1/traces", "/mcp"):
        for key in (None, "hr_unknown"):
            assert answer(opened(server, head("POST", path, key, Content_Length=100_000)))[0] == 401
    for path in ("/api/v1/files", "/v1/traces"):
        assert answer(opened(server, head("POST", path, Transfer_Encoding="chunked")))[0] == 401
    unfinished = head("POST", "/api/v1/handoffs", Transfer_Encoding="chunked") + b"fffff\r\n" + bytes(70_000)
    assert answer(opened(server, unfinished))[0] == 401

    call = {"name": "hand_off", "arguments": {"summary": "a" * 100_000}}
    body = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": call}).encode()
    headers = {"Content_Type": "application/json", "Accept": "application/json, text/event-stream"}
    status, reply = answer(opened(server, head("POST", "/mcp", agent.key, Content_Length=len(body), **headers) + body))
    assert (status, json.loads(reply)["id"]) == (200, 7)


@pytest.mark.once
def test_the_sum_of_unfinished_bodies_is_capped_and_a_project_gets_half(server, agent, admin, opened):
    def announce(path, size, key=None):
        connection = opened(server, head("POST", path, key, Content_Length=size, Expect="100-continue"))
        return connection, connection.recv(12).split()[1]

    forms = [announce("/", 2_000_000) for _ in range(9)]
    assert [status for _, status in forms] == [b"100"] * 8 + [b"503"]
    second, third = neighbours(server)
    uploads = [announce("/api/v1/files", TEN_MB, each.key) for each in (agent, second) for _ in range(4)]
    assert [status for _, status in uploads] == ([b"100"] * 3 + [b"503"]) * 2

    response = try_upload(third, iter([bytes(5_000_000)]))
    refused(response, 503, "busy")
    assert int(response.headers["Retry-After"]) > 0
    card = agent.hand_off()["review"]
    verdict = admin.browser.post(f"/reviews/{card['id']}/verdict", verdict="approve", digest=card["digest"])
    assert verdict.status_code in (302, 303)

    uploads[0][0].close()
    eventually(lambda: try_upload(third, bytes(5_000_000)).status_code == 201)


@pytest.mark.once
def test_the_sum_of_unread_downloads_is_capped_and_a_project_gets_half(server, agent, opened):
    second, third = neighbours(server)
    paths = {each.key: f"/files/{upload(each, bytes(TEN_MB))['id']}" for each in (agent, second, third)}
    connections = []
    for key in (agent.key, second.key):
        for status in (b"200", b"200", b"200", b"503"):
            connections.append(opened(server, head("GET", f"/api/v1{paths[key]}", key)))
            assert connections[-1].recv(12) == b"HTTP/1.1 " + status

    response = third.get(paths[third.key])
    refused(response, 503, "busy")
    assert int(response.headers["Retry-After"]) > 0
    ok(agent.get("/tasks"))

    connections[0].close()
    eventually(lambda: third.get(paths[third.key]).content == bytes(TEN_MB))


@pytest.mark.once
def test_only_clients_that_stall_are_cut_off(environment, project, opened):
    impatient = "from handrail.server import limits; limits.PATIENCE_SECONDS = 1; import handrail.cli as c; c.main()"
    with Server(environment, command=[sys.executable, "-c", impatient]) as server:
        agent = agent_of(project, server.url)
        handoff = agent.hand_off()

        def post(size, key=agent.key):
            return opened(server, head("POST", "/api/v1/files?name=a", key, Content_Length=size))

        reader = opened(server, head("GET", f"/static/{LARGE_STATIC_FILE}"))
        silent, stalled_body, unkeyed = opened(server, b""), post(100), post(TEN_MB, key=None)
        assert answer(unkeyed)[0] == 401
        waiter = opened(server, head("GET", f"/api/v1/handoffs/{handoff['id']}?wait=2", agent.key))
        slow_headers, slow_body, steady = opened(server, b"GET / HTTP/1.1\r\nCookie: "), post(100), post(250_000)
        for _ in range(25):
            steady.sendall(bytes(10_000))
            for connection in (slow_headers, slow_body, unkeyed):
                if not select.select([connection], [], [], 0)[0]:
                    connection.sendall(b"a")
            time.sleep(0.1)

        assert [answer(each)[0] for each in (steady, waiter)] == [201, 200]
        assert [answer(each)[0] for each in (slow_headers, slow_body, stalled_body)] == [408] * 3
        assert select.select([silent, unkeyed], [], [], 0)[0] == [silent, unkeyed]
        assert silent.recv(1) == b""
        with begin(reader) as response, pytest.raises((IncompleteRead, ConnectionError)):
            response.read()
        assert "Traceback" not in server.output
