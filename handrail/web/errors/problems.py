"""Maps refusals to HTTP statuses and RFC 9457 problem details."""

from http import HTTPStatus
from typing import Any

from handoffs.errors import Conflict, Forbidden, Invalid, NotFound, Refused, TooLarge, Unreadable

CONTENT_TYPE = "application/problem+json"
TOO_LARGE = "The body is over the limit of 2 MB. Upload large content with `POST /api/v1/files`, or link to it."


class Unauthorized(Refused):
    """The request has no key, or its key is not valid."""


class TooMany(Refused):
    """The caller is over the rate limit."""


_STATUS = {
    Unreadable: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Invalid: 422,
    TooMany: 429,
}


def status_of(error: Refused) -> int:
    return next(status for kind, status in _STATUS.items() if isinstance(error, kind))


def problem(status: int, code: str, detail: str, details: dict[str, Any] | None = None) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {
        **(details or {}),
        "type": "about:blank",
        "title": title,
        "status": status,
        "code": code,
        "detail": detail,
    }
