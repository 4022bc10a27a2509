"""Makes pruning wait while a project's log is exported.

An export is read in many transactions. If a task were pruned between two of them, the export would have its blanked
events without the event that vouches for them, and would fail its check.
"""

from collections.abc import Iterator

from django.core.cache import cache

from handoffs.db.transaction import project_transaction
from handoffs.models import Project

LEASE = 60  # seconds; an export that has been abandoned delays pruning for this long


def postpone(project: Project) -> Project:
    """Return the project as it is now. Nothing in it is pruned until the lease ends."""
    with project_transaction(project.pk, even_if_archived=True) as log:
        cache.set(_key(project.pk), True, LEASE)
    return log.project


def while_sending(project: Project, parts: Iterator[bytes]) -> Iterator[bytes]:
    """Renew the lease as the export goes on, and end it afterwards."""
    for part in parts:
        yield part
        cache.set(_key(project.pk), True, LEASE)
    cache.delete(_key(project.pk))


def is_postponed(project_id: int) -> bool:
    """Call this under the project's lock."""
    return cache.has_key(_key(project_id))


def _key(project_id: int) -> str:
    return f"exporting:{project_id}"
