"""Readers of objects and lists, built from the readers of their parts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoffs.parsing import scalars
from handoffs.parsing.scalars import Reader, fold_key, wrong
from handoffs.parsing.values import as_written, within_limits
from handoffs.text import shorten


@dataclass(frozen=True)
class Shape:
    """A reader of objects whose keys may be spelt in any style. Unknown keys are kept under `fields`."""

    readers: dict[str, Reader]
    aliases: dict[str, str] = field(default_factory=dict)
    main: str = ""  # the key that a plain string is shorthand for
    defaults: dict[str, Any] = field(default_factory=dict)
    main_is_required: bool = True
    main_spellings: tuple[str, ...] = ()  # other keys that stand for `main`, where it is absent
    complete: Callable[[dict[str, Any]], dict[str, Any]] | None = None  # derives keys from those that were read

    @cached_property
    def names(self) -> dict[str, str]:
        own = {name: name for name in (*self.readers, "fields")}
        return {fold_key(spelling): name for spelling, name in (own | self.aliases).items()}

    def __call__(self, value: Any, place: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            value = {self.main: scalars.text(value, place)}
        value = self._with_main(value)
        known, other = _Values(place), _Values(place)
        for key, item in value.items():
            name, inner = self.names.get(fold_key(key)), _inside(place, key)
            if name is None:
                other.put(fold_key(key), key, as_written(item))
            elif name == "fields":
                for own_key, own_item in scalars.record(item, inner).items():
                    other.put(fold_key(own_key), own_key, own_item)
            elif not _says_nothing(name, found := self.readers[name](item, inner)):
                known.put(name, key, found)
        result = dict(known.values)
        if other.values:
            result["fields"] = {other.spellings[name]: item for name, item in other.values.items()}
        if self.complete:
            result = self.complete(result)
        if result and self.main and self.main_is_required and self.main not in result:
            raise wrong(place, f"has no `{self.main}`. Add one, or send the item as plain text.")
        return self.defaults | result if result else {}

    def _with_main(self, value: dict[str, Any]) -> dict[str, Any]:
        if not self.main_spellings or any(self.names.get(fold_key(key)) == self.main for key in value):
            return value
        keys = {fold_key(key): key for key, item in value.items() if isinstance(item, str)}
        found = next((keys[name] for name in self.main_spellings if name in keys), None)
        return {self.main if key == found else key: item for key, item in value.items()}


def _says_nothing(name: str, value: Any) -> bool:
    # Empty `arguments` are kept, because they are still what a person approves.
    return value is None or (name != "arguments" and value in ("", [], {}))


def _inside(place: str, key: str) -> str:
    return f"{place}.{key[:80]}" if place else key[:80]


class _Values:
    """Collects values by name, and refuses two spellings of one name that have different values."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.values: dict[str, Any] = {}
        self.spellings: dict[str, str] = {}

    def put(self, name: str, spelling: str, value: Any) -> None:
        # Compared by repr, because 1 == True == 1.0.
        if name in self.values and repr(self.values[name]) != repr(value):
            first = _inside(self.place, self.spellings[name])
            raise wrong(first, f"and `{_inside(self.place, spelling)}` are one field, and disagree. Send one.")
        self.values[name] = value
        self.spellings.setdefault(name, str(spelling))


def list_of(reader: Reader) -> Reader:
    """Return a reader of lists. It accepts a single item as a list of one, and drops blank items."""

    def read(value: Any, place: str) -> list[Any]:
        items = value if isinstance(value, list) else [value]
        return [found for n, item in enumerate(items) if (found := reader(item, f"{place}[{n}]"))]

    return read


def statement(value: Any, place: str) -> str:
    """Read an item of a list of text. YAML parses `- law: Sweden` as an object, so that is turned back into text."""
    if isinstance(value, dict):
        pairs = (f"{key}: {_nested(item, _inside(place, key))}" for key, item in value.items())
        return "; ".join(scalars.text(pair, place) for pair in pairs)
    return scalars.text(value, place)


def _nested(value: Any, place: str) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, (_nested(item, f"{place}[{n}]") for n, item in enumerate(value))))
    return statement(value, place)


def statements(value: Any, place: str) -> list[str]:
    """Read a list of text. It may come in named groups, and each item then starts with the name of its group."""
    if is_grouped(value):
        # Each item repeats the name, so a long one is shortened.
        value = [{shorten(name): item} for name, items in value.items() for item in items or () if item]
        within_limits(value, place=f"`{place}`")
    found: list[str] = list_of(statement)(value, place)
    return found


def is_grouped(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(items, list | None) for items in value.values())
