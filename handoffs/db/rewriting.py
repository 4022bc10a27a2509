"""Writes many changed rows in few statements, in such a way that the space which they give up can be used again."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

_MOST = 500  # rows in one statement


class Rewrite:
    """New values for some columns of some rows. Make it before taking the lock, and `run` it under the lock."""

    def __init__(self, rows: Sequence[Model], *names: str, may_renumber: bool = False) -> None:
        """`may_renumber` says that nothing refers to the rows' ids, so that SQLite can pack them at the table's end."""
        self._may_renumber = may_renumber
        meta: Any = rows[0]._meta
        fields = [meta.get_field(name) for name in names]
        self._table, self._key = _quoted(meta.db_table), _quoted(meta.pk.column)
        self._changed = [_quoted(field.column) for field in fields]
        self._others = [_quoted(each.column) for each in meta.concrete_fields if each not in (meta.pk, *fields)]
        self._values = {
            meta.pk.get_db_prep_value(row.pk, connection): [
                field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields
            ]
            for row in rows
        }

    def run(self) -> None:
        if connection.vendor == "sqlite":
            keys = list(self._values)
            for start in range(0, len(keys), _MOST):
                self._replace(keys[start : start + _MOST])
            return
        assignments = ", ".join(f"{column} = %s" for column in self._changed)
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {self._table} SET {assignments} WHERE {self._key} = %s",
                [(*values, key) for key, values in self._values.items()],
            )

    def _replace(self, keys: list[Any]) -> None:
        """Delete the rows and insert them again.

        SQLite merges half-empty pages only when rows are deleted. After an `UPDATE`, the room that a row no longer
        needs would stay in its old page, where no new row ever goes. Foreign keys are checked only at the commit.
        """
        where = f"WHERE {self._key} IN ({_places(len(keys))})"
        # The plus sign stops the driver from parsing times only to format them again.
        kept = ", ".join(f"+{column}" for column in (self._key, *self._others))
        columns = [self._key, *self._others, *self._changed]
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {kept} FROM {self._table} {where} ORDER BY rowid", keys)
            rows = [
                (None if self._may_renumber else key, *rest, *self._values[key]) for key, *rest in cursor.fetchall()
            ]
            cursor.execute(f"DELETE FROM {self._table} {where}", keys)
            cursor.executemany(
                f"INSERT INTO {self._table} ({', '.join(columns)}) VALUES ({_places(len(columns))})", rows
            )


class Deletion:
    """The rows of a model whose foreign key `name` is one of `keys`. Nothing may refer to those rows."""

    def __init__(self, model: type[Model], name: str, keys: Sequence[Any]) -> None:
        field: Any = model._meta.get_field(name)
        self._keys = [field.get_db_prep_value(key, connection) for key in keys]
        self._rows = f"{_quoted(model._meta.db_table)} WHERE {_quoted(field.column)}"

    def run(self) -> None:
        with connection.cursor() as cursor:
            for some in (self._keys[start : start + _MOST] for start in range(0, len(self._keys), _MOST)):
                cursor.execute(f"DELETE FROM {self._rows} IN ({_places(len(some))})", some)


def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)


def _places(count: int) -> str:
    return ", ".join(["%s"] * count)
