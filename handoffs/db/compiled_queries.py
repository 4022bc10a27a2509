"""Queries for the write path, whose SQL is generated once and then reused.

The ORM takes several times longer to build a statement than the database takes to run it. These queries are still
written with the ORM and return the same rows, but they send no signals.

This is the only module that uses the ORM's SQL compiler, which Django does not document. Its tests compare each result
with the ORM's, so they fail if a new Django changes the compiler.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from operator import attrgetter, itemgetter
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from pydantic_core import to_json

from handoffs.db import instances, statements
from handoffs.db.statements import Write
from handoffs.models.fields import ExactJSONField

Row = TypeVar("Row", bound=models.Model)
# These are the forms in which Django stores them. PostgreSQL's driver takes these types as they are.
_FOR_SQLITE: dict[type, Callable[[Any], str]] = {
    UUID: attrgetter("hex"),
    list: lambda values: to_json([each.hex if type(each) is UUID else each for each in values]).decode(),  # `IsAmong`
    datetime: lru_cache(16)(lambda moment: str(moment.astimezone(UTC)).removesuffix("+00:00")),  # a write has few times
}


class Param(models.Expression):
    """A placeholder in a compiled query. Each call gives its value as a keyword argument of this name."""

    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.name = name

    def as_sql(self, *_: Any, **__: Any) -> tuple[str, list[Any]]:  # type: ignore[override]
        return "%s", [self]


class IsAmong(models.Func):
    """The condition that a column has one of the values in a list. Each call gives the list under the name `param`.

    The list is a single parameter, so the statement is the same however long it is.
    """

    output_field = models.BooleanField()

    def __init__(self, column: str, param: str) -> None:
        super().__init__(column, Param(param))

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        joint = " IN (SELECT value FROM json_each("
        return self.as_sql(compiler, connection, template="(%(expressions)s)))", arg_joiner=joint)

    def as_postgresql(self, compiler: Any, connection: Any, **_: Any) -> Any:
        type = self.source_expressions[0].output_field.cast_db_type(connection)
        # The subquery hides the list's length. If it saw a short one, PostgreSQL would plan anew for every call.
        template = f"(%(expressions)s::{type}[])::{type}[]))"
        return self.as_sql(compiler, connection, template=template, arg_joiner=" = ANY((SELECT ")


class _Compiled(NamedTuple):
    compiler: Any
    sql: str
    params: list[Any]
    fields: list[Any]  # the model field of each selected column
    converters: Any


class CompiledQuery(Generic[Row]):
    """A query on one model.

    A model instance that is passed as a parameter is also set on the rows found, as a related manager would set it.
    """

    def __init__(self, query: Callable[[], models.QuerySet[Row, Any]]) -> None:
        self._query = query

    @cached_property
    def _compiled(self) -> _Compiled:
        compiler: Any = self._query().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        # SQLite plans a statement anew on each run if a parameter decides whether a partial index fits.
        sql %= tuple(f"'{each}'" if _is_word(each) else "%s" for each in params)
        columns = [column for column, *_ in compiler.select]
        fields = [getattr(column, "target", column.output_field) for column in columns]
        params = [each for each in params if not _is_word(each)]
        converters = compiler.get_converters(columns)
        for place, field in enumerate(fields):
            if _is_sqlite() and type(field) is models.DateTimeField:
                converters[place] = [_time_from_sqlite], columns[place]
        return _Compiled(compiler, sql, params, fields, converters)

    @cached_property
    def _names(self) -> list[str]:
        return [field.attname for field in self._compiled.fields]

    def values(self, **given: Any) -> list[Sequence[Any]]:
        return self._as_values(statements.read(self._compiled.sql, self._params(given)))

    def all(self, **given: Any) -> list[Row]:
        return self._as_instances(self.values(**given), given)

    def first(self, **given: Any) -> Row | None:
        return next(iter(self.all(**given)), None)

    def get(self, **given: Any) -> Row:
        if (row := self.first(**given)) is None:
            raise self._compiled.compiler.query.model.DoesNotExist(given)
        return row

    def _params(self, given: dict[str, Any]) -> list[Any]:
        values = [given[each.name] if type(each) is Param else each for each in self._compiled.params]
        return [value if type(value) in (str, int) else _as_param(value) for value in values]

    def _as_values(self, rows: list[Any]) -> list[Sequence[Any]]:
        if not (converters := self._compiled.converters):
            return rows
        connection, converted = self._compiled.compiler.connection, [list(row) for row in rows]
        for place, (functions, column) in converters.items():
            for function in functions:
                for row in converted:
                    if (value := row[place]) is not None:
                        row[place] = function(value, column, connection)
        return list(converted)

    def _as_instances(self, rows: list[Sequence[Any]], given: dict[str, Any]) -> list[Row]:
        if not rows:
            return []
        model = self._compiled.compiler.query.model
        related = {name: value for name, value in given.items() if isinstance(value, models.Model)}
        return [instances.loaded(model, zip(self._names, row, strict=True), related) for row in rows]


def _time_from_sqlite(stored: datetime | str, *_: Any) -> datetime:
    """This gives what Django's converter does, without looking up the time zone for each value."""
    moment = datetime.fromisoformat(stored) if isinstance(stored, str) else stored
    return datetime.combine(moment, moment.time(), UTC)


def _as_param(value: Any) -> Any:
    value = value.pk if isinstance(value, models.Model) else value
    return _FOR_SQLITE[type(value)](value) if type(value) in _FOR_SQLITE and _is_sqlite() else value


@cache
def _is_sqlite() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "sqlite"


def _is_word(constant: object) -> bool:
    return isinstance(constant, str) and bool(re.fullmatch("[a-z_]*", constant))


class _Request(NamedTuple):
    query: CompiledQuery[Any]
    given: dict[str, Any]
    wants_instances: bool
    result: list[Any]


class Batch:
    """Compiled queries that run as one statement. See `read_together`."""

    def __init__(self) -> None:
        self._requests: list[_Request] = []

    def all(self, query: CompiledQuery[Row], **given: Any) -> list[Row]:
        self._requests.append(_Request(query, given, True, []))
        return self._requests[-1].result

    def values(self, query: CompiledQuery[Any], **given: Any) -> list[Sequence[Any]]:
        self._requests.append(_Request(query, given, False, []))
        return self._requests[-1].result

    def _run(self) -> None:
        sql, pickers = _union(tuple(request.query for request in self._requests))
        params = [value for request in self._requests for value in request.query._params(request.given)]
        found: list[list[Any]] = [[] for _ in self._requests]
        for row in statements.read(sql, params):
            found[row[0]].append(pickers[row[0]](row)[1:])
        for (query, given, wants_instances, result), rows in zip(self._requests, found, strict=True):
            if rows:
                values = query._as_values(rows)
                result += query._as_instances(values, given) if wants_instances else values


@contextmanager
def read_together() -> Iterator[Batch]:
    """Run several queries in one round trip to the database.

    `batch.all` and `batch.values` return a list that is empty until the block ends. SQL does not keep the order of
    rows through a `UNION`, so sort a list afterwards if its order matters.
    """
    batch = Batch()
    yield batch
    if batch._requests:
        batch._run()


@cache
def _union(queries: tuple[CompiledQuery[Any], ...]) -> tuple[str, list[Callable[[Any], Any]]]:
    """Join queries with `UNION ALL`. Return the SQL, and for each query a function that picks its columns from a row.

    Each row starts with the index of its query. Queries share columns of the same type, and fill the rest with NULL.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    # A column is named by its type, and by how many of that type come before it in its query.
    layouts = []
    for query in queries:
        types = [field.cast_db_type(connection) for field in query._compiled.fields]
        layouts.append([(type, types[:index].count(type)) for index, type in enumerate(types)])
    columns = list(dict.fromkeys(column for layout in layouts for column in layout))
    tables, selects = [], []
    for index, (query, layout) in enumerate(zip(queries, layouts, strict=True)):
        own = {column: f"c{place}" for place, column in enumerate(layout)}
        # PostgreSQL would take a plain NULL for text.
        null = "NULL" if connection.vendor == "sqlite" else "CAST(NULL AS {})"
        tables.append(f"q{index} ({', '.join(own.values())}) AS ({query._compiled.sql})")
        selected = [own.get(column) or null.format(column[0]) for column in columns]
        selects.append(f"SELECT {index}, {', '.join(selected)} FROM q{index}")
    # It must start with SELECT, which is how the SQLite backend tells a read from a write.
    sql = f"SELECT * FROM (WITH {', '.join(tables)} {' UNION ALL '.join(selects)}) AS together"
    return sql, [itemgetter(0, *(columns.index(column) + 1 for column in layout)) for layout in layouts]


def insert(*rows: models.Model, on_conflict: str = "") -> None:
    """Insert rows of one model, which must not conflict with each other. A generated id is not read back."""
    if not rows:
        return
    statement, values_of = _insertion(type(rows[0]), on_conflict)
    statements.write(statement, [values_of(row) for row in rows])
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert_one(row: models.Model) -> None:
    """Insert a row, and read back the id that the database generates."""
    statement, values_of = _insertion(type(row), f'RETURNING "{row._meta.pk.column}"')
    [row.pk] = statements.write_now(statement, values_of(row))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: models.Model, *names: str) -> None:
    """Save these fields of a stored row."""
    statement, values_of = _change(type(row), names)
    statements.write(statement, [values_of(row)])


def save(row: models.Model, *names: str) -> None:
    """Insert the row if it is new. Otherwise, save these fields of it."""
    if row._state.adding:
        insert(row)
    elif names:
        update(row, *names)


_Reader = Callable[[models.Model], list[Any]]


@cache
def _insertion(model: type[models.Model], ending: str) -> tuple[Write, _Reader]:
    table, fields = model._meta.db_table, [field for field in model._meta.fields if field is not model._meta.auto_field]
    columns = [str(field.column) for field in fields]
    listed = ", ".join(f'"{column}"' for column in columns)
    start = f'INSERT INTO "{table}" ({listed})'
    if _is_sqlite():
        return Write(table, f"{start} VALUES ({', '.join(['%s'] * len(fields))}) {ending}"), _reader(fields)
    # With one parameter for any number of rows, the statement is always the same, and can stay prepared.
    sql = f'{start} SELECT {listed} FROM json_populate_recordset(NULL::"{table}", %s) {ending}'
    target = re.search(r"ON CONFLICT \((.*?)\)", ending)
    key = [columns.index(column.strip(' "')) for column in target[1].split(",")] if target else []
    return Write(table, sql, json_keys=columns, key=key), _reader(fields)


@cache
def _change(model: type[models.Model], names: tuple[str, ...]) -> tuple[Write, _Reader]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    sql = f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s'
    return Write(meta.db_table, sql, key=[len(fields)]), _reader([*fields, meta.pk])


def _reader(fields: list[Any]) -> _Reader:
    read = attrgetter(*(field.attname for field in fields))
    conversions = [(place, convert) for place, field in enumerate(fields) if (convert := _conversion(field))]

    def values_of(row: models.Model) -> list[Any]:
        values = list(read(row))
        for place, convert in conversions:
            if values[place] is not None:
                values[place] = convert(values[place])
        return values

    return values_of


def _conversion(field: Any) -> Callable[[Any], Any] | None:
    """Return the function that gives the stored form of this field's values, if the driver does not take them as is."""
    if isinstance(field, ExactJSONField):
        return field.get_prep_value
    if not _is_sqlite():
        return None
    if isinstance(field.target_field if field.is_relation else field, models.UUIDField):
        return _FOR_SQLITE[UUID]
    return _FOR_SQLITE[datetime] if isinstance(field, models.DateTimeField) else None
