"""Doing a write at most once for each `Idempotency-Key`."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import QuerySet

from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import project_transaction
from handoffs.digests import digest
from handoffs.errors import Invalid, Unreadable
from handoffs.parsing.values import plain
from handrail.api import mcp_retries
from handrail.api.requests import read_body
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import Row
from handrail.connected_apps import THROUGH_MCP
from handrail.models import IdempotencyKey
from handrail.web.key_auth import ApiRequest

_EARLIER = CompiledQuery(lambda: IdempotencyKey.objects.filter(project=Param("project"), key=Param("key")))


def idempotent_create(
    request: ApiRequest,
    rows: QuerySet[Row],
    write: Callable[[], tuple[Row, bool]],
    *,
    body: object = None,
    by: str = "pk",
) -> tuple[Row, bool]:
    """Do a write, unless its `Idempotency-Key` has done it. Returns the object and whether it is new."""
    if not _key(request):
        is_mcp = THROUGH_MCP in request.META.get("asgi.scope", {})
        return _unless_retried(request, rows, write, _asked(request, body), by) if is_mcp else write()
    asked = _asked(request, body)
    with project_transaction(request.auth.project.pk) as log:
        if (earlier := earlier_write(request, asked)) is not None:
            mark_as_repeat(request)
            return rows.get(**{by: earlier}), False
        row, is_new = write()
        keep_write(request, getattr(row, by), asked, at=log.now)
    return row, is_new


def _unless_retried(
    request: ApiRequest, rows: QuerySet[Row], write: Callable[[], tuple[Row, bool]], asked: str, by: str
) -> tuple[Row, bool]:
    """An MCP call with no key is known by its content, which stands in for the key while `retries` says so."""
    project, key = request.auth.project, digest([THROUGH_MCP, request.auth.key_hash, asked])
    with project_transaction(project.pk) as log:
        if earlier := _EARLIER.first(project=project, key=key):
            first = rows.get(**{by: earlier.object_id})
            if mcp_retries.is_retry(request, first, written_at=earlier.created_at, now=log.now):
                mark_as_repeat(request)
                return first, False
            earlier.delete()
        row, is_new = write()
        _keep(request, key, asked, getattr(row, by), log.now)
    return row, is_new


def earlier_write(request: ApiRequest, asked: str = "") -> str | None:
    """The id of what this request's `Idempotency-Key` has written, if it has. Call it under the lock."""
    key = _key(request)
    earlier = _EARLIER.first(project=request.auth.project, key=key) if key else None
    if earlier and earlier.request != (asked or _asked(request)):
        message = "This `Idempotency-Key` was used for a different request. Use a new key for this one."
        raise Invalid("idempotency_key_reused", message)
    return earlier.object_id if earlier else None


def keep_write(request: ApiRequest, object_id: object, asked: str = "", *, at: datetime) -> None:
    if key := _key(request):
        _keep(request, key, asked or _asked(request), object_id, at)


def _keep(request: ApiRequest, key: str, asked: str, object_id: object, at: datetime) -> None:
    said = {"key": key, "request": asked, "object_id": str(object_id), "created_at": at}
    compiled_queries.insert(compiled_queries.new(IdempotencyKey, project=request.auth.project, **said))


def _key(request: ApiRequest) -> str:
    header, actor = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(), request.auth.actor
    if len(header) > 255:
        raise Unreadable("bad_idempotency_key", "`Idempotency-Key` can be at most 255 characters long.")
    # By name rather than by key, so that a retry still matches after the key is rotated.
    return digest([actor.type, actor.name, header]) if header else ""


def _asked(request: ApiRequest, body: object = None) -> str:
    return digest([request.method, request.path, plain(read_body(request)) if body is None else body])


def idempotent_change(
    request: ApiRequest, rows: QuerySet[Row], write: Callable[[], Row], *, body: object = None
) -> Row:
    return idempotent_create(request, rows, lambda: (write(), False), body=body)[0]
