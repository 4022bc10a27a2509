"""Adds what django-ninja cannot infer to the OpenAPI document: the handoff body, errors and `Idempotency-Key`."""

from typing import Any, TypeVar

from handoffs.document import Document
from handoffs.parsing.detection.outlines import ROUTING
from handrail.web.errors.problems import CONTENT_TYPE

Spec = TypeVar("Spec", bound=dict[str, Any])
_REF = "#/components/schemas/{model}"
_TEXT = {"schema": {"type": "string"}}

TAKES_DOCUMENT = {
    "parameters": [
        {"name": name, "in": "query", "description": "For a body that does not say it", **_TEXT} for name in ROUTING
    ],
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"$ref": _REF.format(model="Document")},
                "example": {
                    "from": "researcher",
                    "to": "drafter",
                    "allowed_next_action": "Draft clauses 1 to 3; send nothing",
                    "sources": [{"ref": "term-sheet.pdf", "access": "ok"}],
                },
            },
            "application/yaml": _TEXT,
            "text/markdown": _TEXT,
        },
    },
}
TAKES_YAML = {
    "requestBody": {
        "required": True,
        "content": {"application/yaml": _TEXT, "application/json": {"schema": {"type": "object"}}},
    }
}
_BYTES = {"type": "string", "format": "binary"}
TAKES_FILE = {
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _BYTES},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}},
        },
    }
}
GIVES_FILE = {"responses": {200: {"description": "The file's bytes", "content": {"*/*": {"schema": _BYTES}}}}}
GIVES_MARKDOWN = {"responses": {200: {"description": "OK", "content": {"text/markdown": _TEXT}}}}
_ERROR = {
    "type": "object",
    "required": ["status", "code", "detail"],
    "properties": {"status": {"type": "integer"}, "code": {"type": "string"}, "detail": {"type": "string"}},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same key and body name the same object, and change nothing.",
    "schema": {"type": "string", "maxLength": 255},
}


def takes_documents(most: int) -> dict[str, Any]:
    items = {"type": "array", "items": {"$ref": _REF.format(model="Document")}, "maxItems": most}
    body = {"type": "object", "properties": {"items": items}, "required": ["items"], "additionalProperties": False}
    return TAKES_DOCUMENT | {"requestBody": {"required": True, "content": {"application/json": {"schema": body}}}}


def completed(spec: Spec) -> Spec:
    document = Document.model_json_schema(ref_template=_REF)
    spec["components"]["schemas"] |= {**document.pop("$defs"), "Document": document, "Error": _ERROR}
    error = {
        "description": "RFC 9457",
        "content": {CONTENT_TYPE: {"schema": {"$ref": _REF.format(model="Error")}}},
    }
    for route in spec["paths"].values():
        for method, operation in route.items():
            operation["responses"]["default"] = error
            if method != "get":
                operation["parameters"] = [*operation.get("parameters", []), _IDEMPOTENCY_KEY]
    return spec
