"""Converts any model's rows to and from JSON values, using the models as they were at a given set of migrations."""

import base64
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import F, Field, Model, TextField
from django.db.models.functions import Cast

Migrations = Collection[tuple[str, str]]
_MICROSECOND = timedelta(microseconds=1)


def unknown_among(migrations: Migrations, loader: MigrationLoader) -> list[str]:
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    return sorted(".".join(key) for key in set(migrations) - set(loader.disk_migrations) - squashed)


def models_at(migrations: Migrations, loader: MigrationLoader) -> dict[str, type[Model]]:
    nodes: Any = [key for key in migrations if key in loader.graph.nodes]
    models = loader.project_state(nodes).apps.get_models(include_auto_created=True)
    stored = (model for model in models if model._meta.managed and not model._meta.proxy)
    return {model._meta.label_lower: model for model in stored if model._meta.app_label in loader.migrated_apps}


def fields_of(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    fields = (field for field in model._meta.local_fields if field.concrete)
    return {field.attname: field for field in fields if not getattr(field, "generated", False)}


def read_rows(model: type[Model]) -> Iterator[list[Any]]:
    # Text columns are copied as they are stored, without their field's conversion.
    columns = [Cast(name, TextField()) if _is_text(field) else F(name) for name, field in fields_of(model).items()]
    for row in model._base_manager.order_by().values_list(*columns).iterator(chunk_size=100):
        yield [_plain(value) for value in row]


def _is_text(field: "Field[Any, Any]") -> bool:
    return field.get_internal_type() == "TextField"


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | Decimal):
        return str(value)
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value // _MICROSECOND if isinstance(value, timedelta) else value


def _loader_of(field: "Field[Any, Any]") -> Callable[[Any], Any]:
    database = connections["default"]
    if _is_text(field):
        return str
    if field.get_internal_type() == "DurationField":
        return lambda value: field.get_db_prep_save(value * _MICROSECOND, database)
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def write_rows(model: type[Model], columns: list[str], rows: Iterable[list[Any]]) -> None:
    """Replace a table's rows using raw SQL, because saving a model would reset its `auto_now` fields."""
    quote, fields = connection.ops.quote_name, [fields_of(model)[name] for name in columns]
    loaders = [_loader_of(field) for field in fields]
    values: Any = ([None if v is None else load(v) for load, v in zip(loaders, row, strict=True)] for row in rows)
    table = quote(model._meta.db_table)
    target = f"{table} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")  # rows that a migration inserted are in the backup too
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", values)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)
