"""What the REST API shares with the MCP endpoint and its OAuth routes, which must not have to load it."""

from typing import Any

from django.http import HttpRequest

from handoffs.errors import Unreadable
from handoffs.parsing.json_text import read_json
from handoffs.parsing.text import decode

REPEAT_HEADER = "Idempotent-Replayed"
_BODY = "handrail.body"


def read_body(request: HttpRequest) -> dict[str, Any]:
    """Parse the body once, although a route and its `Idempotency-Key` both need it."""
    if _BODY not in request.META:
        request.META[_BODY] = read_json(decode(request.body)) if request.body.strip() else {}
    if not isinstance(value := request.META[_BODY], dict):
        raise Unreadable("not_an_object", "The body must be one JSON object.")
    return value
