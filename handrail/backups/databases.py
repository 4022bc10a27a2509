"""Provides an empty database to restore into, which replaces the current one only if the restore succeeds."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from django.db import DatabaseError, OperationalError, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader

from handoffs.errors import Conflict
from handoffs.models import Person, Project
from handrail.backups import tables

# A database counts as unused if these tables are empty, since nothing else is of any use without a project or a person.
_ROOTS = (Project._meta.db_table, Person._meta.db_table)


def empty_database(*, overwrite: bool) -> AbstractContextManager[None]:
    return _via_temporary_file(overwrite) if connection.vendor == "sqlite" else _in_place(overwrite)


def _refuse_if_used() -> None:
    with connection.cursor() as cursor:
        for table in set(_ROOTS) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                message = "This database already has projects or people. Use an empty one, or add --overwrite."
                raise Conflict("database_in_use", message)


@contextmanager
def _via_temporary_file(overwrite: bool) -> Iterator[None]:
    """Restore into a temporary file and then copy it over, because SQLite cannot run migrations in one transaction."""
    if not overwrite:
        if _is_corrupt():
            raise Conflict("database_in_use", "The database here cannot be read. To replace it, add --overwrite.")
        _refuse_if_used()
    live: Any = connections["default"]
    path = live.settings_dict["NAME"]
    with tempfile.TemporaryDirectory(dir=Path(path).parent, prefix="restoring-") as folder:
        draft = Path(folder) / "draft.sqlite3"
        # Point the default alias at the temporary file, because data migrations use that alias.
        live.close()
        live.settings_dict["NAME"] = draft
        try:
            yield
        finally:
            live.close()
            live.settings_dict["NAME"] = path
        if overwrite and _is_corrupt():
            for suffix in ("-wal", "-shm", ""):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
        live.ensure_connection()
        with live.lock.held(), live.wrap_database_errors, closing(sqlite3.connect(draft)) as source:
            if not overwrite:
                _refuse_if_used()
            # SQLite's backup API copies in one transaction. Renaming the file instead would leave the old write-ahead
            # log to be replayed over it.
            source.backup(live.connection)


def _is_corrupt() -> bool:
    """Return whether the database is too corrupt for SQLite to open, which is one reason to restore."""
    try:
        connection.introspection.table_names()
    except OperationalError:
        raise
    except DatabaseError:
        connection.close()
        return True
    return False


@contextmanager
def _in_place(overwrite: bool) -> Iterator[None]:
    """Drop the tables and restore in one transaction, which PostgreSQL can roll back."""
    with transaction.atomic(), connection.cursor() as cursor:
        present = set(connection.introspection.table_names())
        for table in sorted(present & set(_ROOTS)):
            cursor.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")
        if not overwrite:
            _refuse_if_used()
        loader = MigrationLoader(connection)
        ours = {model._meta.db_table for model in tables.models_at(loader.applied_migrations, loader).values()}
        ours |= {"django_migrations", *(table for table in present if table.startswith("handrail_"))}
        if doomed := sorted(ours & present):
            cursor.execute(f"DROP TABLE {', '.join(map(connection.ops.quote_name, doomed))} CASCADE")
        yield
