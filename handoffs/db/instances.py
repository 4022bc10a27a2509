"""Builds model instances on the write path without `Model.__init__`, which takes longer than the statement does.

Django does not document the attributes that this sets, and no signal is sent. A test compares the result with the
ORM's for every model that is built here, so it fails if a new Django changes them.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, models
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=models.Model)


def new(model: type[Row], /, **given: Any) -> Row:
    """Return an unsaved instance, as `model(**given)` does."""
    fixed, factories, columns = _layout(model)
    values, related = fixed | {column: make() for column, make in factories.items()}, {}
    for name, value in given.items():
        if isinstance(value, models.Model):
            related[name], value = value, value.pk
        values[columns[name]] = value
    return _build(model, values.items(), related, adding=True)


def loaded(model: type[Row], values: Iterable[tuple[str, Any]], related: dict[str, models.Model]) -> Row:
    """Return a stored instance, as `model.from_db` does. Columns that are left out are deferred."""
    return _build(model, values, dict(related), adding=False)


def copy(row: Row) -> Row:
    """Return a shallow copy, as `copy.copy` does."""
    return _build(type(row), vars(row).items(), dict(row._state.fields_cache), adding=row._state.adding)


def _build(model: type[Row], values: Iterable[tuple[str, Any]], related: dict[str, Any], *, adding: bool) -> Row:
    row, state = model.__new__(model), ModelState()
    state.db, state.adding, state.fields_cache = DEFAULT_DB_ALIAS, adding, related
    vars(row).update(values, _state=state)
    return row


@cache
def _layout(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """Return the constant defaults, the functions that make the other defaults, and the column for each name."""
    fields = model._meta.fields
    factories = {field.attname: field.default for field in fields if field.has_default() and callable(field.default)}
    fixed = {field.attname: field.get_default() for field in fields if field.attname not in factories}
    return fixed, factories, {name: field.attname for field in fields for name in (field.name, field.attname)}
