"""Shared memory: values that a project's agents store. Each write is a new version, and none is ever a rule."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet

from handoffs.actors import Actor
from handoffs.credentials import remove_credentials
from handoffs.db import masking
from handoffs.db.transaction import project_transaction
from handoffs.digests import digest
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import MemoryVersion, Project
from handoffs.parsing import scalars
from handoffs.projects.roles import require_contributor
from handoffs.text import fold, shorten


def remember(
    project: Project, namespace: str, key: str, value: Any, *, by: Actor, agent: str = "", expected: int | None = None
) -> MemoryVersion:
    """Store a new version of a key. `expected` is the version that the writer last read, or 0 for a new key."""
    namespace, key = scalars.path_name(namespace, "namespace"), scalars.path_name(key, "key")
    if not namespace or not key or "/" in namespace or remove_credentials([namespace, key])[1]:
        raise Invalid("bad_key", "Name a namespace without a slash, and a key. Neither can hold a credential.")
    value, removed = remove_credentials(value)
    if project.masking:
        value = masking.any_masker(project).value(value, key.rpartition("/")[2])
    namespace, key = stored_name(project, namespace, key)
    author = by.name if by.is_person else by.speaking_as(agent)
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "write to memory")
        versions = log.project.memory.filter(namespace=namespace, key=key)
        latest = versions.order_by("version").last()
        current = latest.version if latest else 0
        if expected is not None and expected != current:
            state = f"is at version {current}, written by {latest.author}" if latest else "does not exist"
            message = f"{namespace}/{key} {state}, but version {expected} was expected. Read it again first."
            raise Conflict("version_conflict", message, current_version=current)
        versions.filter(version=current).update(is_latest=False)
        data = {"namespace": namespace, "key": key, "version": current + 1, "author": author}
        event = log.append("memory.written", by, {**data, "digest": digest(value)})
        return log.project.memory.create(
            **data,
            seq=event.seq,
            value=value,
            secrets_removed=len(removed),
            actor=by.as_json(),
            at=log.now,
            folded_author=fold(author),
            folded_text=fold("\n".join([key, *_texts(value)])),
        )


def stored_name(project: Project, namespace: str, key: str) -> tuple[str, str]:
    """Return the namespace and key under which a value is stored, or would be. Either may have been masked."""
    namespaces, keys = masking.forms_of(project, namespace.strip()), masking.forms_of(project, key.strip())
    if len(namespaces) == len(keys) == 1:
        return namespaces[0], keys[0]
    stored = project.memory.filter(namespace__in=namespaces, key__in=keys).values_list("namespace", "key")
    return next(iter(stored[:1]), (namespaces[0], keys[0]))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def recall(project: Project, namespace: str, key: str, *, version: int | None = None) -> MemoryVersion:
    namespace, key = stored_name(project, namespace, key)
    versions = project.memory.filter(namespace=namespace, key=key)
    if found := (versions.filter(version=version) if version else versions).order_by("version").last():
        return found
    raise NotFound(f"Memory has no {f'version {version} of ' if version else ''}{shorten(f'{namespace}/{key}')}.")


def namespaces(project: Project, *, most: int) -> list[str]:
    """Return the first namespaces that hold a value. Each takes one lookup, where `DISTINCT` would read every key."""
    first = "SELECT namespace FROM handoffs_memoryversion WHERE project_id = %s AND is_latest = %s"
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE found(name) AS (SELECT ({first} ORDER BY namespace LIMIT 1) UNION ALL"
            f" SELECT ({first} AND namespace > name ORDER BY namespace LIMIT 1) FROM found WHERE name IS NOT NULL)"
            " SELECT name FROM found WHERE name IS NOT NULL LIMIT %s",
            [project.pk, True, project.pk, True, most],
        )
        return [name for (name,) in cursor.fetchall()]


def search(
    project: Project,
    *,
    namespace: str = "",
    key: str = "",
    author: str = "",
    text: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
    history: bool = False,
) -> QuerySet[MemoryVersion]:
    """Return the matching keys' latest versions, or all of their versions if `history` is set."""
    conditions = {
        "namespace__in": namespace.strip() and masking.forms_of(project, namespace.strip()),
        "key__in": key.strip() and masking.forms_of(project, key.strip()),
        "folded_author": fold(author),
        "at__gte": since,
        "at__lt": until,
        # A plain `is_latest=True` compiles to no comparison, and SQLite could then use no index for it.
        "is_latest__in": not history and [True],
    }
    wanted = [fold(text), *masking.marks_of(project, text.strip())] if fold(text) else []
    has_text = Q(*(Q(folded_text__contains=each) for each in wanted), _connector=Q.OR)
    return project.memory.filter(has_text, **{name: value for name, value in conditions.items() if value})
