"""OTLP's replies, in the encoding of the request."""

import json

from handoffs.parsing.text import storable

PATH = "/v1/traces"
JSON, PROTOBUF = "application/json", "application/x-protobuf"
# google.rpc.Code
_CODES = {400: 3, 401: 16, 403: 7, 405: 12, 408: 4, 409: 9, 413: 8, 415: 3, 429: 8, 503: 14}
_UNKNOWN = 2


def encoding_for(content_type: str) -> str:
    return PROTOBUF if "protobuf" in content_type.lower() else JSON


def success(encoding: str, rejected: int, reason: str) -> bytes:
    """Encode an `ExportTraceServiceResponse`."""
    if encoding == JSON:
        partial = {"rejectedSpans": str(rejected), "errorMessage": reason}
        return json.dumps({"partialSuccess": partial} if rejected else {}).encode()
    return b"\x0a" + _sized(_number_and_text(rejected, reason)) if rejected else b""


def failure(encoding: str, status: int, message: str) -> bytes:
    """Encode a `google.rpc.Status`."""
    code = _CODES.get(status, _UNKNOWN)
    if encoding == JSON:
        return json.dumps({"code": code, "message": storable(message)}).encode()
    return _number_and_text(code, message)


def _number_and_text(number: int, text: str) -> bytes:
    """Encode a number in field 1 and text in field 2.

    Both replies have this shape, so no `google.rpc` package is needed.
    """
    return b"\x08" + _varint(number) + b"\x12" + _sized(storable(text).encode())


def _sized(content: bytes) -> bytes:
    return _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
