"""The limits on large bodies, which only a real server applies."""

import socket

import pytest

from tests.support.clients import Api, agent_of, ok, refused
from tests.support.files import TEN_MB, try_upload
from tests.support.servers import Server

pytestmark = pytest.mark.once


def test_only_files_may_be_large(server, agent):
    data = bytes(TEN_MB)

    assert ok(try_upload(agent, data))["size"] == TEN_MB
    assert ok(try_upload(agent, iter([data[:5], data[5:]]), "chunked"))["size"] == TEN_MB
    assert ok(agent.request("POST", "/files", files={"file": ("form", data)}))["size"] == TEN_MB
    for body in (data + b"x", data * 2, iter([data, data])):
        assert "10 MB" in refused(try_upload(agent, body), 413, "too_large")["detail"]
    for method, path in (("POST", "/handoffs"), ("POST", "/files/x"), ("PUT", "/files")):
        assert "2 MB" in refused(agent.request(method, path, content=data), 413, "too_large")["detail"]
    refused(try_upload(Api("hr_unknown", server.url), iter([data])), 401, "bad_key")


def test_a_large_body_is_refused_before_it_is_sent_if_its_sender_may_not_write(server, viewer):
    for path in ("/api/v1/files", "/v1/traces"):
        for key, status in (("hr_unknown", b"401"), (viewer.key, b"403")):
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
                head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
                connection.sendall(f"{head}Content-Length: {TEN_MB}\r\n\r\n".encode())
                assert connection.recv(12) == b"HTTP/1.1 " + status


def test_a_large_upload_counts_as_one_write(environment, project):
    with Server(environment | {"HANDRAIL_RATE_LIMIT": "2"}) as server:
        agent = agent_of(project, server.url)
        assert [try_upload(agent, bytes(3_000_000), name).status_code for name in "abc"] == [201, 201, 429]
