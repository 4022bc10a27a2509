"""Conditions on hundreds of ids. The ORM prepares each value of a list alone, which takes longer than the query."""

from collections.abc import Iterable, Mapping

from django.db.models import BooleanField, Model
from django.db.models.expressions import RawSQL


def id_list(ids: Iterable[int]) -> RawSQL:
    """Return the right side of an `__in` lookup."""
    return RawSQL(", ".join(f"{each:d}" for each in ids) or "NULL", ())


def in_projects(model: type[Model], column: str, keys: Mapping[int, Iterable[int]]) -> RawSQL:
    """Return a condition for the rows whose `column` has one of the keys listed for their project's id."""
    table = model._meta.db_table
    pairs = ", ".join(f"({project_id:d}, {key:d})" for project_id, some in keys.items() for key in some)
    wanted = f"SELECT CAST(column1 AS bigint), CAST(column2 AS bigint) FROM (VALUES {pairs or '(0, 0)'}) AS pairs"
    return RawSQL(f"({table}.project_id, {table}.{column}) IN ({wanted})", (), BooleanField())
