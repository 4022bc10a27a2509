"""Runs the SQL of `compiled_queries`. Each statement still passes through Django's query log and error handling.

Inside a project's transaction the statements share one cursor, since making one costs as much as a small statement.
Writes wait there until some other statement runs or the transaction ends. The rows of a whole batch then go to each
table at once, and on PostgreSQL, where a round trip costs more than a write, several tables share one statement.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from pydantic_core import to_json

Rows = list[list[Any]]
_MOST_JOINED = 6  # runs of one statement. Each number of them makes another statement to prepare.


@dataclass(frozen=True, eq=False)
class Write:
    """A statement that writes to one table. It takes one row's values, unless it has `json_keys`."""

    table: str
    sql: str
    json_keys: Sequence[str] = ()  # It takes any number of rows instead, as a JSON list of objects with these keys.
    key: Sequence[int] = ()  # For an update or an upsert, the places of the values that say which row is meant.

    def repeats_a_row(self, calls: list[Rows]) -> bool:
        """One statement on PostgreSQL cannot change a row twice."""
        keys = [tuple(row[place] for place in self.key) for rows in calls for row in rows] if self.key else []
        return len(set(keys)) < len(keys)

    def runs_for(self, calls: list[Rows]) -> Rows:
        """Return the parameters of each run of the statement, for the rows that these calls of `write` gave."""
        if not self.json_keys:
            return [row for rows in calls for row in rows]
        groups = calls if self.repeats_a_row(calls) else [[row for rows in calls for row in rows]]
        return [[to_json([dict(zip(self.json_keys, row, strict=True)) for row in rows]).decode()] for rows in groups]


class _Gatherer:
    """Holds writes back. As an execute wrapper of the connection, it sends them before any other statement."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        self._waiting: dict[str, tuple[Write, list[Rows]]] = {}  # by table

    def add(self, statement: Write, rows: Rows) -> None:
        # Foreign keys are checked at the commit, so order matters only among the writes to one table.
        if statement.table in self._waiting and self._waiting[statement.table][0] is not statement:
            self.send()
        self._waiting.setdefault(statement.table, (statement, []))[1].append(rows)

    def send(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting.values(), {}
        joined = []
        for statement, calls in waiting:
            runs = statement.runs_for(calls)
            if self._cursor.db.vendor == "sqlite" or len(runs) > _MOST_JOINED or statement.repeats_a_row(calls):
                self._cursor.executemany(statement.sql, runs)
            else:
                joined += [(statement.sql, params) for params in runs]
        if joined:
            *earlier, last = (sql for sql, _ in joined)
            parts = ", ".join(f"w{number} AS ({sql})" for number, sql in enumerate(earlier))
            params = [value for _, each in joined for value in each]
            self._cursor.execute(f"WITH {parts} {last}" if parts else last, params)

    @contextmanager
    def holding_all_but(self, table: str) -> Iterator[None]:
        others = {name: self._waiting.pop(name) for name in list(self._waiting) if name != table}
        yield
        self._waiting = others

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


def write(statement: Write, rows: Rows) -> None:
    if gatherer := _gatherer.get():
        gatherer.add(statement, rows)
        return
    with _cursor() as cursor:
        for params in statement.runs_for([rows]):
            cursor.execute(statement.sql, params)


def send_held_writes() -> None:
    if gatherer := _gatherer.get():
        gatherer.send()


def write_now(statement: Write, row: list[Any]) -> Any:
    """Write one row, and return what the statement returns for it."""
    gatherer = _gatherer.get()
    with gatherer.holding_all_but(statement.table) if gatherer else nullcontext():
        return read(statement.sql, *statement.runs_for([[row]]))[0]


@contextmanager
def in_transaction() -> Iterator[None]:
    """Use this inside `atomic`. An error in a write may be raised by a later statement, or as the block ends."""
    with _cursor() as cursor, ExitStack() as stack:
        gatherer = _Gatherer(cursor)
        stack.callback(_shared_cursor.reset, _shared_cursor.set(cursor))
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
