"""Prepared statements on PostgreSQL, which takes several times longer to plan a compiled query than to run it.

The ORM's own statements are not prepared, since Django fills in their parameters before it sends them.
"""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any, cast

import psycopg


class _Cursor(psycopg.RawCursor[Any]):
    def execute(self, query: str, params: Any) -> Any:  # type: ignore[override]
        super().execute(_numbered(query, len(params)), params)
        return self._logged(query)

    def executemany(self, query: str, params: Any) -> Any:  # type: ignore[override]
        super().executemany(_numbered(query, len(params[0])), params)
        return self._logged(query)

    def _logged(self, query: str) -> "_Cursor":
        # Django's query log reads this, and psycopg does not set it when it runs a statement that is already prepared.
        self._query = cast("Any", SimpleNamespace(query=query.encode()))
        return self


@lru_cache(256)
def _numbered(sql: str, count: int) -> str:
    """Turn each `%s` into `$1`, `$2` and so on. psycopg would parse a long statement again on every call."""
    return sql % tuple(f"${number + 1}" for number in range(count))


def preparing_cursor(connection: Any) -> Any:
    """Return what `connection.cursor()` would, but with parameters that are sent apart from the statement."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    connection.connection.prepare_threshold = 1  # Django turns preparing off.
    with connection.wrap_database_errors:
        return connection._prepare_cursor(_Cursor(connection.connection))
