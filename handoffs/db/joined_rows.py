"""Compiled queries for the lists of busy pages, where `select_related` and `only` take longer than the statement."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple

from django.db import connection, models
from django.db.models.expressions import RawSQL

from handoffs.db import instances
from handoffs.db.compiled_queries import CompiledQuery, Param, Row


class _Part(NamedTuple):
    """The columns of one model in a joined row. The first is its primary key."""

    model: Any
    paths: list[str]
    names: list[str]  # of the instance's attributes


class JoinedQuery(Generic[Row]):
    """Gives the rows of `query().only(*fields)`, with each relation that a field names as `select_related` would."""

    def __init__(self, query: Callable[[], models.QuerySet[Row]], *fields: str) -> None:
        self._query, self._fields = query, fields
        self._compiled = CompiledQuery(
            lambda: query().values_list(*(path for part in self._parts.values() for path in part.paths))
        )

    @cached_property
    def _parts(self) -> dict[tuple[str, ...], _Part]:
        """Each model by the relations that lead to it. A model comes after the one that refers to it."""
        model = self._query().model
        parts: dict[tuple[str, ...], _Part] = {(): _Part(model, ["pk"], [model._meta.pk.attname])}
        for steps in (tuple(field.split("__")) for field in self._fields):
            for depth, step in enumerate(steps):
                part, way = parts[steps[:depth]], steps[: depth + 1]
                field = part.model._meta.get_field(step)
                if field.attname not in part.names:
                    part.paths.append("__".join(way))
                    part.names.append(field.attname)
                if way != steps and way not in parts:
                    other = field.related_model
                    parts[way] = _Part(other, ["__".join((*way, "pk"))], [other._meta.pk.attname])
        return parts

    def all(self, **given: Any) -> list[Row]:
        return [self._built(row) for row in self._compiled.values(**given)]

    def _built(self, row: Sequence[Any]) -> Any:
        built: dict[tuple[str, ...], Any] = {}
        start = 0
        for way, (model, _, names) in self._parts.items():
            values, start = row[start : start + len(names)], start + len(names)
            built[way] = None if values[0] is None else instances.loaded(model, zip(names, values, strict=True), {})
            if way and (parent := built[way[:-1]]) is not None:
                parent._state.fields_cache[way[-1]] = built[way]
        return built[()]


def is_among_pairs(model: type[models.Model], column: str, param: str) -> RawSQL:
    """Like `IsAmong`, for pairs of a project's id and a number in `column`. Pass the parameter through `as_pairs`."""
    if connection.vendor == "sqlite":
        pairs, element = "json_each(%s)", "json_extract(value, '$[{}]')"
    else:
        pairs, element = "json_array_elements(CAST(%s AS json))", "value ->> {}"
    pair, table = ", ".join(f"CAST({element.format(place)} AS bigint)" for place in (0, 1)), model._meta.db_table
    condition = f"({table}.project_id, {table}.{column}) IN (SELECT {pair} FROM {pairs})"
    return RawSQL(condition, [Param(param)], models.BooleanField())


def as_pairs(pairs: Iterable[tuple[int, int]]) -> str:
    return json.dumps(list(pairs))
