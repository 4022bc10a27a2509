"""Limits on parsed values, and scalars that remember how they were written."""

from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.text import storable

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 64
MAX_ITEMS = 5000


class Typed(str):
    """A scalar as it was written (`1.10`), with the `value` to use where text is not wanted (1.1)."""

    value: Any

    def __new__(cls, spelling: str, value: Any) -> "Typed":
        self = super().__new__(cls, spelling)
        self.value = value
        return self

    def __getnewargs__(self) -> tuple[str, Any]:  # type: ignore[override]
        return str(self), self.value


class Numeral(Typed):
    """An unquoted YAML number whose spelling its value would lose: `1.10` may be a version, `+46` a dialling code."""


def plain(value: Any) -> Any:
    """Convert to ordinary JSON values, replacing every `Typed` scalar with its value."""
    return _resolve(value, numerals_are_text=False)


def as_written(value: Any) -> Any:
    """Like `plain`, but keep each `Numeral` as text. Use it where nothing says whether text or a number is meant."""
    return _resolve(value, numerals_are_text=True)


def _resolve(value: Any, *, numerals_are_text: bool) -> Any:
    if isinstance(value, Typed):
        return str(value) if numerals_are_text and isinstance(value, Numeral) else value.value
    if isinstance(value, dict):
        return {str(key): _resolve(item, numerals_are_text=numerals_are_text) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolve(item, numerals_are_text=numerals_are_text) for item in value]
    return value


def too_deep() -> Unreadable:
    return Unreadable("too_deep", f"The input is nested more than {MAX_DEPTH} levels deep. Flatten it.")


def within_limits(value: Any, *, place: str = "the input", depth: int = 1) -> Any:
    """Refuse a value that is nested too deeply or has too many items. Return it with every string safe to store."""
    if type(value) is str:
        return storable(value)
    if not isinstance(value, dict | list):
        return value
    if depth > MAX_DEPTH:
        raise too_deep()
    if len(value) > MAX_ITEMS:
        raise Unreadable(
            "too_many_items",
            f"There are {len(value):,} items in {place}; the limit is {MAX_ITEMS:,}. Send a summary or a link.",
        )
    if isinstance(value, list):
        return [within_limits(item, place=place, depth=depth + 1) for item in value]
    return {key: within_limits(item, place=f"`{key[:80]}`", depth=depth + 1) for key, item in value.items()}
