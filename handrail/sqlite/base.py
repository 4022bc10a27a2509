"""Django's SQLite backend, with every write behind a lock of our own.

SQLite's busy handler sleeps and retries, which starves some writers for seconds. And before 3.51.3 it can
lose a commit when one connection writes while another checkpoints, so the lock holds across processes too.
"""

import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base
from filelock import lock_descriptor, unlock_descriptor

from handrail.sqlite.statistics import SchemaEditor

PATIENCE = 10.0  # seconds

# These change no value. Without them, the driver searches for a way to adapt every None and boolean, which is slow.
sqlite3.register_adapter(type(None), lambda _: None)
sqlite3.register_adapter(bool, int)


_creating = threading.Lock()
_turns: "defaultdict[Path, threading.Lock]" = defaultdict(threading.Lock)


class WriteLock:
    """One connection's handle on the write lock.

    The lock file stays open, as opening it costs more than a statement.
    """

    def __init__(self, database: Path) -> None:
        self._threads = _turns[database]
        self._path = f"{database}.lock"
        self._file = -1

    def acquire(self) -> None:
        if not self._threads.acquire(timeout=PATIENCE):
            raise sqlite3.OperationalError("database is locked")
        try:
            if self._file < 0:
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            deadline = time.monotonic() + PATIENCE
            while not lock_descriptor(self._file, blocking=False):
                if time.monotonic() > deadline:
                    raise TimeoutError("database is locked")
                time.sleep(0.001)
        except OSError as error:
            self._threads.release()
            raise sqlite3.OperationalError(str(error)) from error

    def release(self) -> None:
        try:
            unlock_descriptor(self._file)
        finally:
            self._threads.release()

    @contextmanager
    def held(self) -> Iterator[None]:
        self.acquire()
        try:
            yield
        finally:
            self.release()

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1

    __del__ = close


@lru_cache(256)
def _with_question_marks(query: str) -> str:
    """Convert `%s` placeholders to `?`. It is cached because Django's conversion takes longer than most statements."""
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class Cursor(base.SQLiteCursorWrapper):
    """Takes the lock for a write made outside a transaction, such as saving a session."""

    owner: "DatabaseWrapper"
    _rows: Iterator[Any] | None = None

    def execute(self, query: str, params: Any = None) -> Any:
        self._rows = None
        if self.owner.holds_lock or query.lstrip("( \n")[:6].upper() in ("SELECT", "PRAGMA"):
            return super().execute(query, params)
        with self.owner.lock.held():
            super().execute(query, params)
            # With RETURNING, SQLite commits only once the last row is read.
            self._rows = iter(super().fetchall())
        return self

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        if param_names is None and len(query) < 20_000:
            return _with_question_marks(query)
        return super().convert_query(query, param_names=param_names)

    def fetchone(self) -> Any:
        return super().fetchone() if self._rows is None else next(self._rows, None)

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        return super().fetchmany(size) if self._rows is None else list(islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return super().fetchall() if self._rows is None else list(self._rows)


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = SchemaEditor
    holds_lock = False
    lock: WriteLock

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        path = Path(conn_params["database"])
        with _creating:
            self.lock = WriteLock(path)
            # Never open an existing file here: closing any handle to a file drops SQLite's locks on it.
            if not path.exists():
                path.touch(mode=0o600)
        connection = super().get_new_connection(conn_params)
        # Zero what is deleted. Only some builds of SQLite do so by default.
        connection.execute("PRAGMA secure_delete=ON")
        # Writes change the same pages again and again, and a checkpoint copies each only once. This is 16 MB.
        connection.execute("PRAGMA wal_autocheckpoint=4000")
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            with self.lock.held():
                connection.execute("PRAGMA journal_mode=WAL")
        return connection

    def create_cursor(self, name: str | None = None) -> Cursor:
        cursor: Cursor = self.connection.cursor(factory=Cursor)
        cursor.owner = self
        return cursor

    def _start_transaction_under_autocommit(self) -> None:
        with self.wrap_database_errors:
            self.lock.acquire()
        self.holds_lock = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._unlock()
            raise

    def _commit(self) -> None:
        # If this fails, Django rolls back, which unlocks.
        super()._commit()  # type: ignore[misc]
        self._unlock()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._unlock()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._unlock()
            self.lock.close()

    def _unlock(self) -> None:
        if self.holds_lock:
            self.holds_lock = False
            self.lock.release()
