"""What /mcp costs, and where it can stand."""

import json
import socket
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

import pytest

from handrail.asgi import THREADS
from tests.support.clients import Browser, ok, refused
from tests.support.mcp_apps import App, knock
from tests.support.programs import eventually
from tests.support.servers import Server


def begin_call(port, key, tool, /, **arguments):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", "Accept": "application/json"}
    connection.request("POST", "/mcp", json.dumps(call), headers)
    return connection


def result_of(connection):
    with connection.getresponse() as response:
        return json.load(response)["result"]["structuredContent"]


def test_more_calls_wait_than_there_are_threads(server, agent, reviewer):
    with ExitStack() as stack:
        agent.post("/tasks", {"ref": "SUP-1"})
        calls = [
            begin_call(server.port, agent.key, "ask_person", task_ref="SUP-1", question=f"{number}?", wait_seconds=45)
            for number in range(3 * THREADS)
        ]
        for call in calls:
            stack.callback(call.close)
        eventually(lambda: len(agent.cards()) == len(calls))
        if sys.platform == "linux":
            assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < len(calls)
        ok(reviewer.patch("/tasks/SUP-1", {"state": "closed"}))
        assert {result_of(call)["state"] for call in calls} == {"withdrawn"}


@pytest.fixture
def proxied(environment):
    """A server as a TLS proxy reaches it: over plain HTTP, under its public name. It logs what it imports."""
    variables = {"HANDRAIL_URL": "https://handrail.example:8443", "PYTHONPROFILEIMPORTTIME": "1"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Server(environment | variables, port=port) as server:
        yield server, port


def test_behind_a_proxy_it_loads_the_sdk_late_and_lets_waiters_go_when_it_stops(proxied, agent, reviewer):
    (server, port), public = proxied, "https://handrail.example:8443"
    local, host = f"http://127.0.0.1:{port}", {"Host": "handrail.example:8443"}
    assert f'"{public}/.well-known/' in knock(None, local, **host).headers["WWW-Authenticate"]
    refused(knock(agent.key, local, Host="other.example"), 400, "unknown_host")
    metadata = ok(Browser(url=local).get("/.well-known/oauth-authorization-server", headers=host))
    assert (metadata["issuer"], metadata["token_endpoint"]) == (public, f"{public}/oauth/token")
    app, reviewer.browser.url, reviewer.browser.headers = App(local), local, {"Origin": public}
    token = app.sign_in(reviewer, app.page(resource=f"{public}/mcp"))["access_token"]
    assert "mcp.server" not in server.output

    assert ok(knock(token, local, path="/mcp/", Origin=public, **host))["result"]["tools"]
    assert "mcp.server" in server.output
    call = begin_call(port, token, "hand_off", kind="action", tool="refund", wait_seconds=45)
    try:
        eventually(agent.cards)
        server.process.terminate()
        pending = result_of(call)
    finally:
        call.close()
    assert (pending["status"], pending["url"].startswith(public)) == ("pending", True)
    server.process.wait(30)
    assert "Traceback" not in server.output
