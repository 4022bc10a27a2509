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
    fixed, factories, relations = _layout(model, tuple(given))
    related = {}
    for name, column in relations.items():
        if (other := given.pop(name)) is not None:
            related[name] = other
        given[column] = None if other is None else other.pk
    for column, make in factories.items():
        given[column] = make()
    return _build(model, fixed | given, related, adding=True)


def loaded(model: type[Row], values: Iterable[tuple[str, Any]], related: dict[str, models.Model]) -> Row:
    """Return a stored instance, as `model.from_db` does. Columns that are left out are deferred."""
    return _build(model, dict(values), dict(related), adding=False)


def copy(row: Row) -> Row:
    """Return a shallow copy, as `copy.copy` does."""
    return _build(type(row), vars(row).copy(), dict(row._state.fields_cache), adding=row._state.adding)


def _build(model: type[Row], values: dict[str, Any], related: dict[str, Any], *, adding: bool) -> Row:
    row = model.__new__(model)
    state = values["_state"] = ModelState()
    state.db, state.adding, state.fields_cache = DEFAULT_DB_ALIAS, adding, related
    row.__dict__ = values
    return row


@cache
def _layout(model: type[models.Model], given: tuple[str, ...]) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """Return the constant defaults and the default factories of the other columns, and each given relation's column."""
    fields = [model._meta.get_field(name) for name in given]
    others = [field for field in model._meta.fields if field not in fields]
    factories = {field.attname: field.default for field in others if field.has_default() and callable(field.default)}
    fixed = {field.attname: field.get_default() for field in others if field.attname not in factories}
    columns = {field.name: field.attname for field in model._meta.fields if field.is_relation}
    return fixed, factories, {name: columns[name] for name in given if name in columns}
