"""Runs the SQL of `compiled_queries`. Each statement still passes through Django's query log and error handling.

Inside a project's transaction the statements share one cursor, since making one costs as much as a small statement. On
PostgreSQL a round trip costs more than a write, and the project's lock is held meanwhile. So there, writes wait until
some other statement runs or the transaction ends, and then go as one statement.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


class _Gatherer:
    """Holds writes back. As an execute wrapper of the connection, it sends them before any other statement."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        self._waiting: dict[str, tuple[str, list[Any]]] = {}  # by table

    def add(self, table: str, sql: str, params: list[Any]) -> None:
        if table in self._waiting:  # The parts of one statement cannot see each other's rows.
            self.send()
        self._waiting[table] = sql, params

    def send(self) -> None:
        if not self._waiting:
            return
        writes, self._waiting = list(self._waiting.values()), {}
        *earlier, last = (sql for sql, _ in writes)
        parts = ", ".join(f"w{number} AS ({sql})" for number, sql in enumerate(earlier))
        params = [value for _, each in writes for value in each]
        self._cursor.execute(f"WITH {parts} {last}" if parts else last, params)

    def __call__(self, execute: Callable[..., Any], *statement: Any) -> Any:
        self.send()
        return execute(*statement)


_shared_cursor: ContextVar[Any] = ContextVar("shared_cursor", default=None)
_gatherer: ContextVar[_Gatherer | None] = ContextVar("gatherer", default=None)


def read(sql: str, params: list[Any]) -> list[Any]:
    with _cursor() as cursor:
        cursor.execute(sql, params)
        with cursor.db.wrap_database_errors:
            return list(cursor.cursor.fetchall())


def write(table: str, sql: str, params: list[Any]) -> None:
    if gatherer := _gatherer.get():
        gatherer.add(table, sql, params)
        return
    with _cursor() as cursor:
        cursor.execute(sql, params)


def write_rows(sql: str, rows: list[list[Any]]) -> None:
    """Run the statement once for each row of parameters. This is for SQLite, where nothing is held back."""
    with _cursor() as cursor:
        cursor.executemany(sql, rows)


@contextmanager
def in_transaction() -> Iterator[None]:
    """Use this inside `atomic`. An error in a write may be raised by a later statement, or as the block ends."""
    with _cursor() as cursor, ExitStack() as stack:
        stack.callback(_shared_cursor.reset, _shared_cursor.set(cursor))
        gatherer = _Gatherer(cursor)
        if cursor.db.vendor != "sqlite":
            stack.callback(_gatherer.reset, _gatherer.set(gatherer))
            # `execute_wrapper` removes the last wrapper, which need not be this one when a transaction was deferred.
            cursor.db.execute_wrappers.insert(0, gatherer)
            stack.callback(cursor.db.execute_wrappers.remove, gatherer)
        yield
        gatherer.send()


def _cursor() -> Any:
    if shared := _shared_cursor.get():
        return nullcontext(shared)
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        return connection.cursor()  # Python's driver keeps each statement prepared.
    from handoffs.db.postgresql import preparing_cursor

    return preparing_cursor(connection)
