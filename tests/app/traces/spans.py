"""Recorded runs of real frameworks, spans made to order, and ways to send them."""

import base64
import gzip
import itertools
import json
import random
from pathlib import Path

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from handoffs.models import Handoff, Status
from handrail.traces.processing import run_due
from tests.support.clients import http, later

TRACES = Path(__file__).parent / "recorded"
EXPECTED = {
    name: [tuple(route) for route in routes]
    for name, routes in json.loads((TRACES / "expected.json").read_text()).items()
}
JSON, PROTOBUF = "application/json", "application/x-protobuf"
_ids = itertools.count(1)


def recorded(name, **renamed):
    """Each span of a recorded run, with its resource and scope."""
    text = gzip.decompress((TRACES / f"{name}.json.gz").read_bytes()).decode()
    for old, new in renamed.items():
        text = text.replace(old, new)
    return [
        (group["resource"], scoped["scope"], span)
        for group in json.loads(text)["resourceSpans"]
        for scoped in group["scopeSpans"]
        for span in scoped["spans"]
    ]


def shuffled(spans, seed=0):
    return random.Random(seed).sample(spans, len(spans))


def document(spans):
    groups = [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": [s]}]} for resource, scope, s in spans]
    return {"resourceSpans": groups}


def protobuf(spans):
    """Protobuf's own JSON has ids in base64, where OTLP's has hex."""

    def recoded(span):
        ids = {key: span[key] for key in ("traceId", "spanId", "parentSpanId") if span.get(key)}
        return (
            span | {key: base64.b64encode(bytes.fromhex(value)).decode() for key, value in ids.items()} | {"links": []}
        )

    whole = document([(resource, scope, recoded(span)) for resource, scope, span in spans])
    return ParseDict(whole, ExportTraceServiceRequest()).SerializeToString()


def post(api, body, content_type=JSON, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with http(api.url, headers={"Authorization": f"Bearer {api.key}", "Content-Type": content_type}) as client:
        return client.post("/v1/traces", content=body, headers=headers)


def send(api, spans, content_type=JSON):
    response = post(api, json.dumps(document(spans)) if content_type == JSON else protobuf(spans), content_type)
    assert (response.status_code, response.content) == (200, b"{}" if content_type == JSON else b"")


def one_by_one(api, spans, content_type=JSON):
    for span in spans:
        send(api, [span], content_type)


def handoffs():
    """In the order of a timeline."""
    return list(Handoff.objects.exclude(status=Status.SUPERSEDED).order_by("occurred_at", "seq"))


def routes():
    return [(handoff.sender, handoff.receiver) for handoff in handoffs()]


def attributes(values):
    return [{"key": key, "value": {"stringValue": value}} for key, value in values.items() if value is not None]


class Trace:
    """Times are in milliseconds."""

    def __init__(self, scope="test", began=1_700_000_000_000, **resource):
        self.id, self.scope, self.began, self.resource, self.spans = f"{next(_ids):032x}", scope, began, resource, []

    def span(self, name, parent, start, end, values=None, **fields):
        span = {
            "traceId": self.id,
            "spanId": f"{next(_ids):016x}",
            "parentSpanId": parent or "",
            "name": name,
            "startTimeUnixNano": str((self.began + start) * 10**6),
            "endTimeUnixNano": str((self.began + end) * 10**6),
            "attributes": attributes(values or {}),
            **fields,
        }
        self.spans.append(({"attributes": attributes(self.resource)}, {"name": self.scope}, span))
        return span["spanId"]

    def agent(self, name, parent, start, end, values=None, **fields):
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        return self.span(f"invoke_agent {name}", parent, start, end, own | (values or {}), **fields)

    def tool(self, name, parent, start, end, values=None, call=None, **fields):
        own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": call}
        return self.span(f"execute_tool {name}", parent, start, end, own | (values or {}), **fields)

    def transfer(self, sender, to, start=0, parent=None, values=None, call=None):
        agent = self.agent(sender, parent, start, start + 9, values)
        self.tool(f"transfer_to_{to}", agent, start + 1, start + 2, call=call)
        return self

    def as_exported(self):
        return sorted(self.spans, key=lambda span: int(span[2]["endTimeUnixNano"]))


def let_time_pass(**how_long):
    """Run the background job as it would run once this much time has passed with no new span."""
    with later(**how_long):
        run_due()


def inferred():
    return [handoff.doc.run.fields.get("inferred", False) for handoff in handoffs()]
