"""Do a write at most once for each `Idempotency-Key`."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Manager, QuerySet

from handoffs import clock
from handoffs.db import compiled_queries, instances
from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handoffs.db.masking import keyed
from handoffs.db.transaction import UnitOfWork, deferred_transaction, project_transaction
from handoffs.digests import digest
from handoffs.errors import Invalid, Unreadable
from handoffs.models import Project
from handoffs.parsing.values import plain
from handrail.api import mcp_retries
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import Row
from handrail.connected_apps import THROUGH_MCP
from handrail.models import IdempotencyKey
from handrail.web.json_requests import read_body
from handrail.web.key_auth import ApiRequest

_EARLIER = CompiledQuery(lambda: IdempotencyKey.objects.filter(project=Param("project"), key=Param("key")))
_USED = CompiledQuery(
    lambda: IdempotencyKey.objects.filter(IsAmong("key", "keys"), project=Param("project")).values_list("key")
)
_REPLACE = (
    'ON CONFLICT (project_id, "key") DO UPDATE SET object_id = excluded.object_id, created_at = excluded.created_at'
)


class Key(NamedTuple):
    """An `Idempotency-Key`, and the request that it came with. Both are digests."""

    name: str
    asked: str


class _AlreadyWritten(Exception):
    """Stops a write that an earlier request has done."""

    def __init__(self, row: Any) -> None:
        self.row = row


def idempotent_create(
    request: ApiRequest,
    rows: QuerySet[Row] | Manager[Row],
    write: Callable[[], tuple[Row, bool]],
    *,
    body: object = None,
    by: str = "pk",
) -> tuple[Row, bool]:
    """Call `write`, unless a request with the same `Idempotency-Key` has. Return the row, and whether it is new.

    The key is looked up and stored in the transaction of the write. `rows` and `by` say where to find the row that an
    earlier request wrote. `body` is what makes two requests the same, if that is not their JSON. It may be a function,
    which is called only if the request has a key.
    """
    project, key = request.auth.project, _key(request)
    if not key and not is_known_by_content(request):
        return write()
    asked = _asked(request, body() if callable(body) else body)
    stored_key = key or digest([THROUGH_MCP, request.auth.key_hash, asked])

    def stop_if_written(log: UnitOfWork) -> None:
        if (earlier := _earlier(request, stored_key, asked)) is None:
            return
        if not key and not rows.filter(**{by: earlier.object_id}).exists():
            earlier.delete()  # What it wrote has been deleted, so the same call now asks for something new.
            return
        row = rows.get(**{by: earlier.object_id})
        if key or mcp_retries.is_retry(request, row, written_at=earlier.created_at, now=log.now):
            raise _AlreadyWritten(row)
        earlier.delete()

    try:
        with deferred_transaction(project.pk, on_lock=stop_if_written):
            row, is_new = write()
            with project_transaction(project.pk) as log:
                keep(project, Key(stored_key, asked), getattr(row, by), log.now)
    except _AlreadyWritten as repeat:
        mark_as_repeat(request)
        return repeat.row, False
    return row, is_new


def earlier_write(request: ApiRequest, *, body: object = None) -> str | None:
    """Return the id of what this request's `Idempotency-Key` has written, if anything. Call this under the lock."""
    key = _key(request)
    earlier = _earlier(request, key, _asked(request, body)) if key else None
    return earlier.object_id if earlier else None


def keep_write(request: ApiRequest, object_id: object, *, at: datetime, body: object = None) -> None:
    """Store what this request's `Idempotency-Key` has written, in place of what it had written so far."""
    if key := key_of(request, body=lambda: body):
        keep(request.auth.project, key, object_id, at, on_conflict=_REPLACE)


def has_key(request: ApiRequest) -> bool:
    return bool(_key(request))


def is_known_by_content(request: ApiRequest) -> bool:
    """An MCP call with no key is known by its content, for as long as `mcp_retries` takes it for a retry."""
    return THROUGH_MCP in request.META.get("asgi.scope", {}) and not has_key(request)


def key_of(request: ApiRequest, *, body: Callable[[], object]) -> Key | None:
    return Key(name, _asked(request, body())) if (name := _key(request)) else None


def are_unused(project: Project, keys: Sequence[Key | None]) -> list[bool]:
    """Return for each key whether it is neither stored nor earlier in the list. Call this under the lock."""
    forms = [{key.name, keyed(project, key.name)} if key else set() for key in keys]
    used, found = {name for (name,) in _USED.values(project=project, keys=list(set().union(*forms)))}, []
    for names in forms:
        found.append(used.isdisjoint(names))
        used |= names
    return found


def _earlier(request: ApiRequest, key: str, asked: str) -> IdempotencyKey | None:
    project = request.auth.project
    earlier = _EARLIER.first(project=project, key=keyed(project, key))
    if earlier is None and project.masking_key:  # The first request may have come before masking was turned on.
        earlier = _EARLIER.first(project=project, key=key)
    if earlier and earlier.request not in (asked, keyed(project, asked)):
        message = "This `Idempotency-Key` was used for a different request. Use a new key for this one."
        raise Invalid("idempotency_key_reused", message)
    return earlier


def keep(project: Project, key: Key, object_id: object, at: datetime | None = None, on_conflict: str = "") -> None:
    row = instances.new(
        IdempotencyKey,
        project=project,
        key=keyed(project, key.name),
        request=keyed(project, key.asked),
        object_id=str(object_id),
        created_at=at or clock.now(),
    )
    compiled_queries.insert(row, on_conflict=on_conflict)


def _key(request: ApiRequest) -> str:
    header, actor = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(), request.auth.actor
    if len(header) > 255:
        raise Unreadable("bad_idempotency_key", "`Idempotency-Key` can be at most 255 characters long.")
    # By name rather than by key, so that a retry still matches after the key is rotated.
    return digest([actor.type, actor.name, header]) if header else ""


def _asked(request: ApiRequest, body: object = None) -> str:
    return digest([request.method, request.path, plain(read_body(request)) if body is None else body])


def idempotent_change(
    request: ApiRequest, rows: QuerySet[Row] | Manager[Row], write: Callable[[], Row], *, body: object = None
) -> Row:
    return idempotent_create(request, rows, lambda: (write(), False), body=body)[0]
