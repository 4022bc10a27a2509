"""Statements for the write path, whose SQL is made once.

The ORM takes several times longer to build a statement than the database takes to run it, and a handoff needs more
than a dozen. These are still written with the ORM, and give the same rows, but send no signals.
"""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

from handoffs.models.fields import ExactJSONField

Row = TypeVar("Row", bound=models.Model)
# As Django stores them. PostgreSQL's driver takes both types as they are.
_FOR_SQLITE: dict[type, Callable[[Any], str]] = {
    UUID: attrgetter("hex"),
    datetime: lambda moment: str(moment.astimezone(UTC)).removesuffix("+00:00"),
}


class Param(models.Expression):
    """The place of a value that each call gives by this name."""

    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.name = name

    def as_sql(self, *_: Any, **__: Any) -> tuple[str, list[Any]]:  # type: ignore[override]
        return "%s", [self]


class _Compiled(NamedTuple):
    compiler: Any
    sql: str
    params: list[Any]
    names: list[str]
    converters: Any


class CompiledQuery(Generic[Row]):
    """A query on one model. A row that is given as a value is also set on what is found, as a related manager does."""

    def __init__(self, query: Callable[[], models.QuerySet[Row, Any]]) -> None:
        self._query = query

    @cached_property
    def _compiled(self) -> _Compiled:
        compiler: Any = self._query().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        # SQLite plans a statement anew on each run if a parameter decides whether a partial index fits.
        sql %= tuple(f"'{each}'" if _is_word(each) else "%s" for each in params)
        columns = [column for column, *_ in compiler.select]
        names = [column.target.attname for column in columns]
        return _Compiled(compiler, sql, [p for p in params if not _is_word(p)], names, compiler.get_converters(columns))

    def values(self, **given: Any) -> list[Sequence[Any]]:
        compiler, sql, params, _, converters = self._compiled
        values = [given[each.name] if isinstance(each, Param) else each for each in params]
        rows = _run(sql, [[value.pk if isinstance(value, models.Model) else value for value in values]], fetch=True)
        return list(compiler.apply_converters(rows, converters)) if rows and converters else rows

    def all(self, **given: Any) -> list[Row]:
        model, names = self._compiled.compiler.query.model, self._compiled.names
        related = {name: value for name, value in given.items() if isinstance(value, models.Model)}
        rows = [_made(model, zip(names, values, strict=True), related) for values in self.values(**given)]
        for row in rows:
            row._state.adding = False
        return rows

    def first(self, **given: Any) -> Row | None:
        return next(iter(self.all(**given)), None)

    def get(self, **given: Any) -> Row:
        if (row := self.first(**given)) is None:
            raise self._compiled.compiler.query.model.DoesNotExist(given)
        return row


def _is_word(constant: object) -> bool:
    return isinstance(constant, str) and bool(re.fullmatch("[a-z_]*", constant))


def new(model: type[Row], /, **given: Any) -> Row:
    """An unsaved row, as `model(**given)` makes it."""
    fixed, factories, columns = _defaults(model)
    values, related = fixed | {name: make() for name, make in factories.items()}, {}
    for name, value in given.items():
        if isinstance(value, models.Model):
            related[name], value = value, value.pk
        values[columns[name]] = value
    return _made(model, values, related)


def _made(model: type[Row], values: Any, related: dict[str, Any]) -> Row:
    """As unpickling does. `Model.__init__` would take longer than the statement."""
    row = model.__new__(model)
    vars(row).update(values, _state=ModelState())
    row._state.db, row._state.fields_cache = DEFAULT_DB_ALIAS, dict(related)
    return row


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    fields = model._meta.fields
    factories = {field.attname: field.default for field in fields if field.has_default() and callable(field.default)}
    fixed = {field.attname: field.get_default() for field in fields if field.attname not in factories}
    return fixed, factories, {field.name: field.attname for field in fields}


def insert(*rows: models.Model, on_conflict: str = "") -> None:
    """Add rows of one model. An id that the database gives is not read back."""
    if rows:
        sql, values_of = _insertion(type(rows[0]), on_conflict)
        _run(sql, [values_of(row) for row in rows])
        for row in rows:
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: models.Model, *names: str) -> None:
    """Save these fields of a stored row."""
    sql, values_of = _change(type(row), names)
    _run(sql, [values_of(row)])


def _run(sql: str, rows: list[list[Any]], *, fetch: bool = False) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite":
        rows = [[_FOR_SQLITE[type(each)](each) if type(each) in _FOR_SQLITE else each for each in row] for row in rows]
    with connection.cursor() as cursor:
        if len(rows) == 1:
            cursor.execute(sql, rows[0])
        else:
            cursor.executemany(sql, rows)
        return list(cursor.fetchall()) if fetch else []


_Statement = tuple[str, Callable[[models.Model], list[Any]]]


@cache
def _insertion(model: type[models.Model], on_conflict: str) -> _Statement:
    fields = [field for field in model._meta.fields if field is not model._meta.auto_field]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({places}) {on_conflict}', _reader(fields)


@cache
def _change(model: type[models.Model], names: tuple[str, ...]) -> _Statement:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', _reader([*fields, meta.pk])


def _reader(fields: list[Any]) -> Callable[[models.Model], list[Any]]:
    read = attrgetter(*(field.attname for field in fields))
    as_text = [(place, field) for place, field in enumerate(fields) if isinstance(field, ExactJSONField)]

    def values_of(row: models.Model) -> list[Any]:
        values = list(read(row))
        for place, field in as_text:
            values[place] = field.get_prep_value(values[place])
        return values

    return values_of
