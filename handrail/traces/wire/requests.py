"""Parses OTLP protobuf and JSON into one form. A malformed body raises `Unreadable`, never a parser's own error."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from handoffs.errors import Refused, Unreadable
from handoffs.parsing.text import decode
from handoffs.parsing.values import too_deep
from handoffs.text import shorten
from handrail.traces.wire import size_limits

MAX_TRACE_BYTES = 32 * 1024 * 1024
MAX_SPANS = 100_000
MAX_PARTS = 2_000_000
TOO_LARGE = "The spans are over the limit of 32 MB, unzipped. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE."
_ERROR, _PARENT_IS_REMOTE = 2, 0x200
_WINDOW_BITS = {"gzip": 31, "x-gzip": 31, "deflate": 15}

Attributes = dict[str, str]


class TooLarge(Refused):
    """The request is over a size limit."""


class Unsupported(Refused):
    """The request uses an encoding that OTLP does not define."""


@dataclass(frozen=True)
class SentSpan:
    """A span as it was sent. Only its string and integer attributes are read, and all are kept as strings."""

    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start: int
    end: int
    failed: bool
    remote_parent: bool
    scope: str
    attributes: Attributes
    resource: Attributes
    exceptions: list[Attributes]
    status_message: str = ""


@dataclass
class Batch:
    spans: list[SentSpan] = field(default_factory=list)
    rejected: int = 0
    reason: str = ""  # why the first span was rejected

    def add(self, span: SentSpan) -> None:
        if len(self.spans) + self.rejected >= MAX_SPANS:
            raise TooLarge("too_many_spans", f"There are over {MAX_SPANS:,} spans. Send them in smaller batches.")
        if fault := _fault(span):
            self.rejected += 1
            self.reason = self.reason or f"A span cannot be used: {fault}."
        else:
            self.spans.append(span)


def _fault(span: SentSpan) -> str:
    for name, value, digits in (("traceId", span.trace_id, 32), ("spanId", span.span_id, 16)):
        if not re.fullmatch(f"[0-9a-f]{{{digits}}}", value) or not value.strip("0"):
            return f"its `{name}` must be {digits} hex digits ({digits // 2} bytes), not all zero"
    if not re.fullmatch("([0-9a-f]{16})?", span.parent_id):
        return "its `parentSpanId` must be 16 hex digits (8 bytes), or empty"
    if not (0 <= span.start < 2**63 and 0 <= span.end < 2**63):
        return "its start and end must be whole numbers of nanoseconds since 1970"
    return ""


def unzip(body: bytes, encoding: str) -> bytes:
    """Decompress a body. Stop at the size limit, however large the result would be."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return body
    if encoding not in _WINDOW_BITS:
        raise Unsupported("unsupported_encoding", f"Send gzip or no compression, not {shorten(encoding, 40)}.")
    whole, stream = bytearray(), zlib.decompressobj(_WINDOW_BITS[encoding])
    try:
        # Feed small pieces, because gzip may have many members and zlib copies the remaining input at the end of each.
        for start in range(0, len(body), 4096):
            piece = body[start : start + 4096]
            while piece:
                stream = zlib.decompressobj(_WINDOW_BITS[encoding]) if stream.eof else stream
                whole += stream.decompress(piece, MAX_TRACE_BYTES + 1 - len(whole))
                if len(whole) > MAX_TRACE_BYTES:
                    raise TooLarge("too_large", TOO_LARGE)
                piece = stream.unused_data
    except zlib.error:
        raise Unreadable("bad_compression", f"The body is not {encoding}, as `Content-Encoding` says.") from None
    if body and not stream.eof:
        raise Unreadable("bad_compression", f"The {encoding} body is cut short. Send all of it.")
    return bytes(whole)


def _too_many_parts() -> TooLarge:
    message = f"There are over {MAX_PARTS:,} spans, attributes and other parts. Send them in smaller batches."
    return TooLarge("too_many_parts", message)


def read_protobuf(body: bytes) -> Batch:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        if size_limits.protobuf_has_more(body, ExportTraceServiceRequest.DESCRIPTOR, MAX_PARTS):
            raise _too_many_parts()
        request = ExportTraceServiceRequest.FromString(body)
    except (DecodeError, ValueError):
        raise Unreadable("invalid_protobuf", "The body is not an OTLP ExportTraceServiceRequest.") from None
    batch = Batch()
    for group in request.resource_spans:
        resource = _protobuf_attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            for span in scoped.spans:
                sent = SentSpan(
                    trace_id=span.trace_id.hex(),
                    span_id=span.span_id.hex(),
                    parent_id=_parent(span.parent_span_id.hex()),
                    name=span.name,
                    start=span.start_time_unix_nano,
                    end=span.end_time_unix_nano,
                    failed=span.status.code == _ERROR,
                    remote_parent=bool(span.flags & _PARENT_IS_REMOTE),
                    scope=scoped.scope.name,
                    attributes=_protobuf_attributes(span.attributes),
                    resource=resource,
                    exceptions=[_protobuf_attributes(e.attributes) for e in span.events if e.name == "exception"],
                    status_message=span.status.message,
                )
                batch.add(sent)
    return batch


def _protobuf_attributes(pairs: Iterable[Any]) -> Attributes:
    return {
        pair.key: str(getattr(pair.value, kind))
        for pair in pairs
        if (kind := pair.value.WhichOneof("value")) in ("string_value", "int_value")
    }


def _parent(span_id: str) -> str:
    return span_id if span_id.strip("0") else ""


def read_json(body: bytes) -> Batch:
    if size_limits.json_has_more(text := decode(body), MAX_PARTS):
        raise _too_many_parts()
    try:
        return read_document(json.loads(text, strict=False))
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise Unreadable("invalid_json", f"This is not valid JSON: {shorten(str(error))}.") from None


def read_document(document: Any) -> Batch:
    """Read OTLP JSON that is already parsed. Unknown keys are ignored, as the specification requires."""
    if not isinstance(document, dict):
        raise Unreadable("not_otlp", "OTLP JSON is one object, with `resourceSpans`.")
    if other := next((key for key in ("resourceLogs", "resourceMetrics", "resource_spans") if key in document), None):
        raise Unreadable("not_otlp", f"This has `{other}`. Only traces are read, under `resourceSpans`.")
    batch = Batch()
    for group in _objects(document, "resourceSpans"):
        resource = _json_attributes(_part(group, "resource", dict))
        for scoped in _objects(group, "scopeSpans"):
            scope = _part(_part(scoped, "scope", dict), "name", str)
            for span in _objects(scoped, "spans"):
                sent = SentSpan(
                    trace_id=_part(span, "traceId", str).lower(),
                    span_id=_part(span, "spanId", str).lower(),
                    parent_id=_parent(_part(span, "parentSpanId", str).lower()),
                    name=_part(span, "name", str),
                    start=_number(span.get("startTimeUnixNano")),
                    end=_number(span.get("endTimeUnixNano")),
                    failed=_part(span, "status", dict).get("code") in (_ERROR, "STATUS_CODE_ERROR"),
                    remote_parent=bool(max(_number(span.get("flags")), 0) & _PARENT_IS_REMOTE),
                    scope=scope,
                    attributes=_json_attributes(span),
                    resource=resource,
                    exceptions=[_json_attributes(e) for e in _objects(span, "events") if e.get("name") == "exception"],
                    status_message=str(_part(span, "status", dict).get("message") or ""),
                )
                batch.add(sent)
    return batch


def _part(parent: dict[str, Any], key: str, kind: type) -> Any:
    value = parent.get(key)
    if value is not None and not isinstance(value, kind):
        wanted = {"dict": "an object", "list": "a list", "str": "text"}[kind.__name__]
        raise Unreadable("not_otlp", f"This is not OTLP JSON: `{key}` must be {wanted}.")
    return value or kind()


def _objects(parent: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    for item in _part(parent, key, list):
        if not isinstance(item, dict):
            raise Unreadable("not_otlp", f"This is not OTLP JSON: each of `{key}` must be an object.")
        yield item


def _number(value: Any) -> int:
    """Read an integer given as a number or a string. Anything else becomes -1, which no field allows."""
    try:
        return int(value or 0)
    except (TypeError, ValueError, OverflowError):
        return -1


def _json_attributes(parent: dict[str, Any]) -> Attributes:
    found = {}
    for pair in _objects(parent, "attributes"):
        value = _part(pair, "value", dict)
        text = value.get("stringValue", value.get("intValue"))
        if isinstance(text, str | int):
            found[_part(pair, "key", str)] = str(text)
    return found
