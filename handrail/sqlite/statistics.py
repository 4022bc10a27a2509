"""Fixed statistics for SQLite's query planner, which describe a large installation.

Without statistics, the planner assumes that a project has ten rows, and may scan a whole project to find one.
Statistics from ANALYZE would change the plans as data grows. Fixed ones give the tests the same plans as every
installation.
"""

from math import ceil
from typing import Any

from django.db import transaction
from django.db.backends.sqlite3.schema import DatabaseSchemaEditor

_ROWS = 1_000_000
_GROWING = (
    *("decisions_runningtotal", "decisions_totalpart", "decisions_standingapproval", "decisions_standinguse"),
    *("handoffs_task", "handoffs_handoff", "handoffs_event", "handoffs_memoryversion", "decisions_review"),
    *("decisions_verdict", "notifications_delivery", "otlp_span", "otlp_tracecheck", "handoffs_actionkey"),
    *("handoffs_file", "handoffs_filechunk", "handoffs_fileuse", "decisions_spotcheck", "slack_message"),
    "handoffs_originalvalues",
)
# The selectivity of each column: one value matches one row in this many. `state` is high because queries nearly always
# ask for `open`. A value of any other column is assumed to match a few rows.
_ONE_IN = {
    "project_id": 2,
    "person_id": 2,
    "destination_id": 2,
    "is_latest": 2,
    "namespace": 5,
    "status": 5,
    "type": 10,
    "state": 1000,
    "task_id": 1000,
}
_LOAD = "ANALYZE sqlite_master"  # creates the statistics table if it is missing, and loads it


class SchemaEditor(DatabaseSchemaEditor):
    """Writes the statistics after each migration, because a table or index that is recreated loses them."""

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
    """Return each index's statistics: its rows, then the rows per value of its first column, first two, and so on."""
    found = []
    for _, index, is_unique, _, is_partial in cursor.execute(f"PRAGMA index_list({table})").fetchall():
        counts = [_ROWS // 100 if is_partial else _ROWS]
        for *_, column in cursor.execute(f'PRAGMA index_info("{index}")').fetchall():
            counts.append(ceil(counts[-1] / _ONE_IN[column] if column in _ONE_IN else min(10, counts[-1] / 2)))
        if is_unique:
            counts[-1] = 1
        found.append((table, index, " ".join(map(str, counts))))
    return found
