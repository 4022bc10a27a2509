"""Sending an answer: plain, paged, written at most once, or still waited for."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpResponse

from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import project_transaction
from handoffs.digests import digest
from handoffs.errors import Invalid, Unreadable
from handoffs.parsing.values import plain
from handoffs.projects.roles import require_unarchived
from handrail.api import retries
from handrail.api.remarks import mark_as_repeat
from handrail.api.requests import Paging, read_body
from handrail.connected_apps import THROUGH_MCP
from handrail.models import IdempotencyKey
from handrail.web.key_auth import ApiRequest
from handrail.web.waiting import HEADER, Wait

Row = TypeVar("Row", bound=Model)
MAX_WAIT = 60
_EARLIER = CompiledQuery(lambda: IdempotencyKey.objects.filter(project=Param("project"), key=Param("key")))


def reply(answer: object, *, created: bool = False) -> HttpResponse:
    text = json.dumps(answer, ensure_ascii=False)
    return HttpResponse(text, content_type="application/json", status=201 if created else 200)


def page(
    rows: QuerySet[Row], paging: Paging, render: Callable[[list[Row]], list[Any]], *, by: str = "seq"
) -> HttpResponse:
    """Oldest first, by a number that only grows, so that no row is missed or seen twice."""
    if paging.cursor is not None:
        rows = rows.filter(**{f"{by}__gt": paging.cursor})
    return page_of(rows.order_by(by), paging.limit, render, by=by)


def page_of(
    rows: QuerySet[Row] | list[Row], limit: int, render: Callable[[list[Row]], list[Any]], *, by: str
) -> HttpResponse:
    found = list(rows[: limit + 1])
    following = str(getattr(found[limit - 1], by)) if len(found) > limit else None
    return reply({"items": render(found[:limit]), "next": following})


def unfinished(request: ApiRequest, response: HttpResponse, *, seconds: float, subject: object = "") -> HttpResponse:
    """Ask the outer layer to hold this answer, and to ask again when its subject changes."""
    if seconds:
        # The project was read with the key, before the subject, so no change can fall between the two.
        project = request.auth.project
        if subject:
            require_unarchived(project)  # nobody could end this wait
        response[HEADER] = Wait(project.pk, project.last_seq, str(subject), min(seconds, MAX_WAIT)).encode()
    return response


def once(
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
            if retries.is_retry(request, first, written_at=earlier.created_at, now=log.now):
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


def changed_once(request: ApiRequest, rows: QuerySet[Row], write: Callable[[], Row], *, body: object = None) -> Row:
    return once(request, rows, lambda: (write(), False), body=body)[0]
