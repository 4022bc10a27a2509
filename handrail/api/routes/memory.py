from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from decisions.audit.erase.memory import delete_value
from handoffs import clock
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, NotFound
from handoffs.models import MemoryVersion
from handoffs.projects import memory
from handrail.api import schemas
from handrail.api.idempotency import earlier_write, idempotent_create, keep_write
from handrail.api.requests import Body, Json, Name, Paging, Version, moment_in
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import page, reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["memory"])


class NewValue(Body):
    value: Json
    expected_version: int | None = Field(default=None, ge=0, description="The version that you read; 0 for none")
    agent: Name = Field(default="", description="The author, for a key that speaks for any agent")


class Search(Paging):
    key: str = ""
    author: str = ""
    q: str = Field(default="", description="Text in the key or the value")
    since: str = ""
    until: str = ""
    history: bool = Field(default=False, description="Every version, not only the latest")


@router.get("/memory", response=schemas.Page[schemas.Memory])
def search_memory(request: ApiRequest, query: Query[Search]) -> HttpResponse:
    return search_namespace(request, "", query)


@router.get("/memory/{namespace}", response=schemas.Page[schemas.Memory])
def search_namespace(request: ApiRequest, namespace: str, query: Query[Search]) -> HttpResponse:
    rows = memory.search(
        request.auth.project,
        namespace=namespace,
        key=query.key,
        author=query.author,
        text=query.q,
        since=moment_in(query.since, "since"),
        until=moment_in(query.until, "until"),
        history=query.history,
    )
    return page(rows, query, lambda found: [_answer(row) for row in found])


@router.get("/memory/{namespace}/{path:key}", response=schemas.Memory)
def recall(request: ApiRequest, namespace: str, key: str, query: Query[Version]) -> HttpResponse:
    return reply(_answer(memory.recall(request.auth.project, namespace, key, version=query.version)))


@router.put("/memory/{namespace}/{path:key}", response={201: schemas.Memory, 200: schemas.Memory})
def remember(request: ApiRequest, namespace: str, key: str, body: NewValue) -> HttpResponse:
    """Store a value. Returns 201 for a new key, and 409 `version_conflict` if `expected_version` is not the latest."""
    project, by = request.auth.project, request.auth.actor

    def write() -> tuple[MemoryVersion, bool]:
        row = memory.remember(
            project, namespace, key, body.value, by=by, agent=body.agent, expected=body.expected_version
        )
        return row, row.version == 1

    try:
        row, is_new = idempotent_create(request, project.memory.all(), write)
    except MemoryVersion.DoesNotExist:
        message = "The value that this `Idempotency-Key` wrote has been deleted. Use a new key to write it again."
        raise Conflict("memory_deleted", message) from None
    return reply(_answer(row), created=is_new)


@router.delete("/memory/{namespace}/{path:key}", response=schemas.DeletedMemory)
def delete_memory(request: ApiRequest, namespace: str, key: str) -> HttpResponse:
    """Delete a value with all of its versions. This cannot be undone."""
    project, by = request.auth.project, request.auth.actor

    def earlier_count() -> str | None:
        with project_transaction(project.pk):
            return earlier_write(request)

    def keep(count: int, log: UnitOfWork) -> None:
        if earlier_write(request) is None:
            keep_write(request, count, at=log.now)

    count: str | int | None = earlier_count()
    if count is None:
        try:
            count = delete_value(project, namespace, key, by=by, finish=keep)
        except NotFound:
            # The same request, sent twice at once, may have deleted it meanwhile.
            if (count := earlier_count()) is None:
                raise
    if isinstance(count, str):
        mark_as_repeat(request)
    return reply({"namespace": namespace.strip(), "key": key.strip(), "versions": int(count)})


def _answer(row: MemoryVersion) -> schemas.Memory:
    return {
        "namespace": row.namespace,
        "key": row.key,
        "version": row.version,
        "value": row.value,
        "author": row.author,
        "actor": row.actor,
        "at": clock.stamp(row.at),
        "secrets_removed": row.secrets_removed,
    }
