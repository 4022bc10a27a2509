"""A real server, the real exporter and the real command."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.app.traces.spans import EXPECTED, PROTOBUF, Trace, document, handoffs, post, recorded, routes, send, shuffled
from tests.support.clients import Api, later
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL


def test_the_real_exporter_needs_two_variables(server, agent, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{agent.key}")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    for compression in ("none", "gzip"):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        span = provider.get_tracer("test").start_as_current_span
        # Larger than any other body may be.
        lead = {"gen_ai.operation.name": "invoke_agent", "handrail.task_ref": compression, "prompt": "x" * 3_000_000}
        with (
            span("invoke_agent lead", attributes=lead),
            span("execute_tool ask", attributes={"gen_ai.operation.name": "execute_tool"}),
            span("invoke_agent helper", attributes={"gen_ai.operation.name": "invoke_agent"}),
        ):
            pass
        provider.shutdown()
        assert [(row["from"], row["to"]) for row in agent.items("/handoffs", task=compression)] == [("lead", "helper")]

    response = post(agent, bytes(32 * 2**20 + 1), PROTOBUF)
    assert (response.status_code, Status.FromString(response.content).code) == (413, 8)


def test_spans_that_race_each_other_into_two_processes_count_once(server, agent):
    spans = shuffled(recorded("openai-agents-pingpong"))
    send(Api(agent.key), spans[:8])
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda span: send(agent, [span]), [span for span in spans[8:] for _ in range(2)]))
    assert routes() == EXPECTED["openai-agents-pingpong"]


def test_importing_traces(environment, project, tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "spans").write_text(text, encoding)
        command = [*HANDRAIL, "import", tmp_path / "spans", "--project", "support"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    rootless = Trace().transfer("a", "b", parent="f" * 16, values={"prompt": "x" * 3_000_000})
    spans = shuffled(recorded("adk-chain") + rootless.spans)
    lines = ['{"resourceLogs": []}', *(json.dumps(document([span])) for span in spans)]

    assert "Line 13: A span cannot be used" in run(
        "\n".join([*lines, lines[1].replace('"traceId": "', '"traceId": "x')])
    )
    assert handoffs() == []
    assert "Recorded 3 new handoffs in support, from 11 spans." in run("\r\n".join(lines), "utf-16")
    assert "Recorded 0 new handoffs" in run(json.dumps(document(spans), indent=1))
    assert routes() == [("a", "b"), *EXPECTED["adk-chain"]]


def test_the_server_records_what_has_waited_long_enough(server, agent):
    with later(seconds=-9):
        send(Api(agent.key), Trace().transfer("a", "b", parent="f" * 16).spans)
    eventually(lambda: routes() == [("a", "b")])
