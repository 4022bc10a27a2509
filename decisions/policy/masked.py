"""Tests a condition on an argument that holds masks, so that a rule judges it as it would without masking."""

from collections.abc import Callable
from typing import Any

from handoffs.masks import EMAIL_MASK, Originals, has_masks, unmasked, without_spelling

# Compares a value that has no mask with one item of a condition. None means uncertain.
Compare = Callable[[Any, Any], bool | None]


def equal(value: str, wanted: Any, originals: Originals | None, compare: Compare) -> bool | None:
    if has_masks(wanted):  # A standing approval or a suggested rule quotes the masks of a card.
        return value == wanted or (None if without_spelling(value) == without_spelling(wanted) else False)
    if originals is not None:
        return compare(unmasked(value, originals), wanted)
    address = EMAIL_MASK.fullmatch(value)
    is_elsewhere = address and isinstance(wanted, str) and not wanted.lower().endswith(f"@{address[1]}")
    return False if is_elsewhere else None


def like(value: str, pattern: str, originals: Originals | None, compare: Compare) -> bool | None:
    if originals is not None:
        return compare(unmasked(value, originals), pattern)
    # Without the original, only a pattern for a whole domain can be decided.
    address = EMAIL_MASK.fullmatch(value)
    return compare(f"@{address[1]}", pattern) if address and pattern.startswith("*@") else None
