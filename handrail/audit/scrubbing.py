"""Removes what the database still holds of erased content: in the search index, in its log and in unused space.

Uploaded files need no step of their own, because their bytes are rows in the database.
"""

import threading
import time
from pathlib import Path

from django.apps import apps
from django.db import connection

from handoffs.errors import Conflict
from handrail.search import index, indexer
from handrail.sqlite import unused_space

PATIENCE = 120.0  # seconds to wait for a long reader, such as a backup, or for another process that is scrubbing
_BACKGROUND_PATIENCE = 2.0
_REST = 10  # the background job rests this many times as long as it worked
_rests_until = 0.0


def scrub(stopping: threading.Event | None = None, *, patience: float = PATIENCE) -> None:
    """Remove the remains of all that was erased or deleted before this call, in every project.

    Call it outside a transaction, and once after many erasures, since it reads the whole database. Other writers wait
    only for short steps. It can be killed at any point. If it cannot finish, or `stopping` is set, it raises `Conflict`
    with the code `not_scrubbed`.
    """
    if connection.in_atomic_block:
        raise RuntimeError("Scrubbing cannot run inside a transaction.")
    stopping = stopping or threading.Event()
    try:
        indexer.reach_heads(stopping)
        erasures = indexer.unswept_erasures()
        _sweep_index(stopping, patience)
        if connection.vendor == "sqlite":
            with connection.wrap_database_errors:
                unused_space.clear(Path(connection.settings_dict["NAME"]), stopping, patience=patience)
        else:
            _vacuum(stopping)
    except unused_space.Interrupted:
        message = (
            "The content is erased, but old copies of it are still in the database's files, because other work, such "
            "as a backup, is using them. Run this again when that has finished."
        )
        raise Conflict("not_scrubbed", message) from None
    indexer.mark_swept(erasures)


def run_due(stopping: threading.Event) -> bool:
    """Scrub in the background after an erasure. Always return False, because no request waits for it."""
    global _rests_until
    started = time.monotonic()
    if started >= _rests_until and indexer.unswept_erasures():
        try:
            scrub(stopping, patience=_BACKGROUND_PATIENCE)
        except Conflict:
            pass  # The erasures are still counted, so a later run tries again.
        finally:
            _rests_until = started + (time.monotonic() - started) * (1 + _REST)
    return False


def _sweep_index(stopping: threading.Event, patience: float) -> None:
    deadline = time.monotonic() + patience
    while stopping.is_set() or not index.sweep(stopping):
        if stopping.wait(0.2) or time.monotonic() > deadline:
            raise unused_space.Interrupted


def _vacuum(stopping: threading.Event) -> None:
    """Free the old versions of rows for reuse, and replace the planner's statistics, which quote sample values."""
    tables = {model._meta.db_table for model in apps.get_models()} | {"handrail_search_words"}
    with connection.cursor() as cursor:
        for table in sorted(tables & set(connection.introspection.table_names())):
            if stopping.is_set():
                raise unused_space.Interrupted
            # Truncating a table's empty end would lock out its writers.
            cursor.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON, TRUNCATE OFF) {connection.ops.quote_name(table)}")
