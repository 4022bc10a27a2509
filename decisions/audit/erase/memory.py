"""Deletes a memory value with its history. The log keeps who wrote each version and when, but not the key."""

from collections.abc import Callable

from decisions.audit.erase import project_events
from decisions.audit.erase.blanks import ERASED
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import digest
from handoffs.models import Event, MemoryVersion, Project
from handoffs.projects import memory
from handoffs.projects.roles import require_contributor

BATCH = 100  # versions in a transaction


def delete_value(
    project: Project,
    namespace: str,
    key: str,
    *,
    by: Actor,
    up_to: int | None = None,
    finish: Callable[[int, UnitOfWork], None] = lambda count, log: None,
) -> int:
    """Delete the key's versions, or those that were written up to the event `up_to`. Return how many.

    The oldest go first, in short transactions, so an interrupted deletion never makes an old version the current one.
    `finish` is called with the count inside the last transaction.
    """
    count = 0
    while True:
        with project_transaction(project.pk) as log:
            require_contributor(log.project, by, "delete from memory")
            latest = memory.recall(log.project, namespace, key)
            rows = log.project.memory.filter(namespace=latest.namespace, key=latest.key).defer("folded_text")
            rows = rows.filter(seq__lte=latest.seq if up_to is None else up_to)
            found = list(rows.order_by("version")[: BATCH + 1])
            if batch := found[:BATCH]:
                _delete(batch, by, log)
            count += len(batch)
            if len(found) <= BATCH:
                finish(count, log)
                return count


def _delete(versions: list[MemoryVersion], by: Actor, log: UnitOfWork) -> None:
    written = log.project.events.filter(seq__in=[row.seq for row in versions]).order_by("seq")
    events = [event for event in written if event.type == "memory.written"]
    logged = [(event.seq, *map(event.data.get, ("namespace", "key", "digest"))) for event in events]
    was_intact = logged == [(row.seq, row.namespace, row.key, digest(row.value)) for row in versions]
    proof = project_events.rewrite(events, _without_key, was_intact=was_intact)
    MemoryVersion.objects.filter(pk__in=[row.pk for row in versions]).delete()
    log.append("memory.deleted", by, {"versions": len(versions), **proof})


def _without_key(event: Event) -> dict[str, object]:
    # A key is often a customer's name or address.
    return {"namespace": ERASED, "key": ERASED, **{name: event.data.get(name) for name in ("version", "author")}}
