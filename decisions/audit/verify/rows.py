"""Streams rows that may have been tampered with, and pairs each with its events."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from types import SimpleNamespace
from typing import Any, TypeVar

from django.db.models import F, Model, QuerySet, TextField
from django.db.models.functions import Cast

from decisions.models import Decision
from handoffs.models import Event
from handoffs.models.fields import ExactJSONField

Row = SimpleNamespace
M = TypeVar("M", bound=Model)


class Break(Exception):
    """A stored row does not match the event log, or the log itself was changed."""


@dataclass(frozen=True)
class Scope:
    project_id: int
    task_ids: Sequence[int] = ()  # empty for the whole project

    def of(self, model: type[M], *, through: str = "") -> QuerySet[M]:
        name, value = ("task_id__in", self.task_ids) if self.task_ids else ("project_id", self.project_id)
        return model._default_manager.filter(**{through + name: value})

    def events(self, *order: str, **only: Any) -> Iterator[Row]:
        rows = self.of(Event).filter(**only).order_by(*order, "seq")
        return read(rows, "seq type actor at occurred_at task_id handoff_id review_id data data_digest")


@dataclass(frozen=True, kw_only=True)
class DecisionScope(Scope):
    """One decision, its card, the verdicts on that card, and their events."""

    decision_id: int
    seqs: tuple[int, ...]

    def of(self, model: type[M], *, through: str = "") -> QuerySet[M]:
        if model is Event:
            return super().of(model).filter(seq__in=self.seqs)
        return model._default_manager.filter(**{"pk" if model is Decision else f"{through}decision": self.decision_id})


class Garbled:
    """Stands for stored text that is not valid JSON. It equals no other value, and has no digest."""


def read(rows: QuerySet[Any], names: str, **related: str) -> Iterator[Row]:
    """Read plain values, because loading models would fail on bad JSON without saying which row holds it."""
    own = names.split()
    texts = [name for name in own if isinstance(rows.model._meta.get_field(name), ExactJSONField)]
    columns = [Cast(name, TextField()) if name in texts else F(name) for name in own]
    try:
        for values in rows.values_list(*columns, *related.values()).iterator(chunk_size=100):
            row = dict(zip([*own, *related], values, strict=True))
            yield Row(**row | {name: _parsed(row[name]) for name in texts})
    except ValueError as error:  # SQLite accepts any text in a column of times or ids.
        raise Break(f"A row of {rows.model._meta.db_table} was changed: it cannot be read ({error}).") from None


def _parsed(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        return Garbled()


class Groups:
    """Takes rows that are sorted by a key, and returns them one key at a time."""

    def __init__(self, rows: Iterable[Row], key: Callable[[Row], Any]) -> None:
        self._groups = groupby(rows, key)
        self._ahead = next(self._groups, None)

    def take(self, key: Any) -> list[Row]:
        """Return the rows with this key. Raise `Lost` if rows with a lower key remain, since their parent is gone."""
        self.refuse_lost(below=key)
        if self._ahead is None or self._ahead[0] != key:
            return []
        rows = list(self._ahead[1])
        self._ahead = next(self._groups, None)
        return rows

    def refuse_lost(self, below: Any = None) -> None:
        if self._ahead is not None and (below is None or self._ahead[0] < below):
            raise Lost(next(self._ahead[1]))


class Lost(Exception):
    def __init__(self, row: Row) -> None:
        self.row = row


def paired(
    rows: Iterable[Row], events: Iterable[Row], key: str, lost: Callable[[Row], str]
) -> Iterator[tuple[Row, list[Row]]]:
    """Yield each row with its events. Both must be sorted by the row's id, which an event holds under `key`."""
    groups = Groups(events, lambda event: getattr(event, key))
    try:
        for row in rows:
            yield row, groups.take(row.id)
        groups.refuse_lost()
    except Lost as found:
        raise Break(f"{lost(found.row)} was deleted: event {found.row.seq} records it.") from None


@contextmanager
def comparing(subject: str) -> Iterator[Callable[..., None]]:
    """Provide `same(event, what=(stored, logged), …)`, which raises a `Break` for the first pair that differs."""

    def same(event: Row, **pairs: tuple[Any, Any]) -> None:
        for what, (stored, logged) in pairs.items():
            if stored != logged or (isinstance(stored, dict | list) and _as_json(stored) != _as_json(logged)):
                raise Break(f"{subject} was changed: its {what.replace('_', ' ')} is not as event {event.seq} records.")

    try:
        yield same
    except (TypeError, ValueError, LookupError, AttributeError):
        raise Break(f"{subject} was changed: it holds a value that Handrail never writes.") from None


def _as_json(value: Any) -> str:
    """Values are also compared as JSON, because in Python `True` equals 1."""
    return json.dumps(value, sort_keys=True)


def unlogged(subject: str) -> Break:
    return Break(f"{subject} was added: no event records it.")
