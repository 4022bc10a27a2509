"""Fixed statistics for SQLite's planner, which describe a large installation.

With none, it takes a project to hold ten rows, and may read all of one to find a single row. Statistics gathered by
ANALYZE would change the plans as data grows. These give the tests the same plans as every installation.
"""

from math import ceil
from typing import Any

from django.db import transaction
from django.db.backends.sqlite3.schema import DatabaseSchemaEditor

_ROWS = 1_000_000
_GROWING = (
    *("handoffs_task", "handoffs_handoff", "handoffs_event", "handoffs_memoryversion", "decisions_review"),
    *("decisions_verdict", "notifications_delivery", "otlp_span", "otlp_tracecheck"),
)
# A value of one of these columns leaves one row in so many. The state that is asked for is nearly always `open`.
# A value of any other column is taken to leave a few rows.
_ONE_IN = {
    "project_id": 2,
    "person_id": 2,
    "destination_id": 2,
    "status": 5,
    "type": 10,
    "state": 1000,
    "task_id": 1000,
}
_LOAD = "ANALYZE sqlite_master"  # makes the table of statistics if there is none, and reads it


class SchemaEditor(DatabaseSchemaEditor):
    """Writes them after each migration, since a table or an index that is made again has lost its own."""

    def __exit__(self, error_type: Any, *rest: Any) -> None:
        super().__exit__(error_type, *rest)
        if error_type is None and not self.collect_sql:
            with transaction.atomic(self.connection.alias), self.connection.cursor() as cursor:
                cursor.execute(_LOAD)
                cursor.execute("DELETE FROM sqlite_stat1")
                for table in _GROWING:
                    cursor.executemany("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", _statistics(cursor, table))
                cursor.execute(_LOAD)


def _statistics(cursor: Any, table: str) -> list[tuple[str, str, str]]:
    """For each index: its rows, then how many share a value of its first column, of its first two, and so on."""
    found = []
    for _, index, is_unique, _, is_partial in cursor.execute(f"PRAGMA index_list({table})").fetchall():
        counts = [_ROWS // 100 if is_partial else _ROWS]
        for *_, column in cursor.execute(f'PRAGMA index_info("{index}")').fetchall():
            counts.append(ceil(counts[-1] / _ONE_IN[column] if column in _ONE_IN else min(10, counts[-1] / 2)))
        if is_unique:
            counts[-1] = 1
        found.append((table, index, " ".join(map(str, counts))))
    return found
