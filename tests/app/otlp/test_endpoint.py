import gzip
import json

import pytest
from django.db import OperationalError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Forbidden
from handoffs.projects.keys import find_key, revoke_key
from handoffs.projects.management import get_project
from handrail.connect import refusals
from handrail.otlp import views
from handrail.traces.models import Span
from handrail.traces.storage import store
from handrail.traces.wire import requests
from handrail.web.key_auth import identify
from tests.app.traces.spans import JSON, PROTOBUF, Trace, document, post, protobuf, routes, send
from tests.support.clients import Api, agent_of

both = pytest.mark.parametrize("encoding", [JSON, PROTOBUF])


def encoded(spans, encoding):
    return json.dumps(document(spans)).encode() if encoding == JSON else protobuf(spans)


def failure(response, encoding):
    assert response.headers["content-type"] == encoding
    status = Status(**response.json()) if encoding == JSON else Status.FromString(response.content)
    assert status.message
    return response.status_code, status.code


def partial(response, encoding):
    assert (response.status_code, response.headers["content-type"]) == (200, encoding)
    if encoding == JSON:
        return int(response.json()["partialSuccess"]["rejectedSpans"]), response.json()["partialSuccess"][
            "errorMessage"
        ]
    found = ExportTraceServiceResponse.FromString(response.content).partial_success
    return found.rejected_spans, found.error_message


@both
def test_gzip_in_several_members(encoding, agent):
    body = encoded(Trace().transfer("a", "b").spans, encoding)
    zipped = gzip.compress(body[:50]) + gzip.compress(body[50:])
    assert post(agent, zipped, encoding, Content_Encoding="gzip").status_code == 200
    assert routes() == [("a", "b")]


@both
def test_refusals_are_in_the_requests_encoding(encoding, agent, admin, project):
    body = encoded(Trace().transfer("a", "b").spans, encoding)
    bomb = gzip.compress(b" " * 2**20) * 33

    assert failure(post(Api("hr_unknown"), body, encoding), encoding) == (401, 16)
    assert failure(post(admin, body, encoding), encoding) == (403, 7)
    assert failure(post(agent, body[:-3], encoding), encoding) == (400, 3)
    assert failure(post(agent, body, encoding, Content_Encoding="gzip"), encoding) == (400, 3)
    assert failure(post(agent, gzip.compress(body)[:-9], encoding, Content_Encoding="gzip"), encoding) == (400, 3)
    assert failure(post(agent, bomb, encoding, Content_Encoding="gzip"), encoding) == (413, 8)
    assert failure(post(agent, body, encoding, Content_Encoding="br"), encoding) == (415, 3)
    assert routes() == []
    refusals.save()
    assert {"agents_only", "bad_compression", "too_large"} <= {row.code for row in refusals.latest(project)}


def test_json_is_known_under_a_wrong_type_and_other_bodies_are_not(agent):
    body = encoded(Trace().transfer("a", "b").spans, JSON)
    assert post(agent, b"\xef\xbb\xbf" + body, "application/x-www-form-urlencoded").json() == {}
    assert failure(post(agent, b"\x00\x01", "application/grpc"), JSON) == (415, 3)
    assert routes() == [("a", "b")]


@both
def test_a_bad_span_is_rejected_and_the_rest_are_kept(encoding, agent):
    trace = Trace().transfer("a", "b")
    for _ in range(130):
        trace.span("short id", None, 0, 1, spanId="ab")
    rejected, reason = partial(post(agent, encoded(trace.spans, encoding), encoding), encoding)
    assert (rejected, "`spanId`" in reason, routes()) == (130, True, [("a", "b")])


@both
def test_a_key_for_one_agent_reports_for_no_other(encoding, project):
    trace = Trace().transfer("A", "b").transfer("b", "c", 10)
    rejected, reason = partial(post(agent_of(project, agent="a"), encoded(trace.spans, encoding), encoding), encoding)
    assert (rejected, "speaks for a, not for b" in reason, routes()) == (1, True, [("A", "b")])


@pytest.mark.parametrize("own", [0, 1])
def test_nor_does_another_keys_span_lend_it_the_right(own, agent, project):
    spans = Trace().transfer("b", "c").spans
    send(agent_of(project, agent="a"), [spans[own]])
    post(agent, encoded([spans[1 - own]], JSON))
    assert routes() == []


def test_spans_do_not_join_across_projects(agent, outsider):
    parent, child = Trace().transfer("a", "b").spans
    send(agent, [parent])
    send(agent_of(get_project("other")), [child])
    assert routes() == []


def test_too_many_requests_say_when_to_try_again(agent, settings):
    settings.RATE_LIMIT = 1
    send(agent, [])
    response = post(agent, b"", PROTOBUF)
    assert (failure(response, PROTOBUF), int(response.headers["Retry-After"]) > 0) == ((429, 8), True)


@pytest.mark.parametrize("error", [OperationalError, RuntimeError])
def test_a_failure_half_way_asks_for_a_retry_which_loses_nothing(error, agent, monkeypatch):
    def fail(_):
        raise error

    spans = Trace().transfer("a", "b").spans
    with monkeypatch.context() as patch:
        patch.setattr(views, "process_due_spans", fail)
        response = post(agent, protobuf(spans), PROTOBUF)
    assert (failure(response, PROTOBUF), "Retry-After" in response.headers) == ((503, 14), True)
    send(agent, spans)
    assert routes() == [("a", "b")]


def test_a_key_that_is_revoked_while_its_spans_wait_for_the_lock_stores_none(agent, project):
    key = find_key(agent.key)
    actor = identify(agent.key, through_mcp=False).actor
    revoke_key(key, by=COMMAND_LINE)

    with pytest.raises(Forbidden, match="revoked"):
        store(
            project, requests.read_document(document(Trace().transfer("a", "b").spans)).spans, by=actor, at=clock.now()
        )
    assert not Span.objects.exists()
