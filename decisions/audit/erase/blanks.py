"""Removes the content from stored JSON. A key that is not listed here as structure is treated as content."""

from typing import Any

ERASED = "[erased]"

# These keys are kept. They hold numbers, times, states, digests, and the names of agents and people.
_STRUCTURE = frozenset(
    {
        *("number", "attempt", "id", "ref", "task_ref", "replaces", "held", "held_by", "version", "first", "last"),
        *("kind", "status", "state", "verdict", "code", "cause", "counts", "flags", "digest", "rule_key"),
        *("started_at", "reported_at", "paused_by"),
        *("standing", "uses", "expires_at", "open"),
        *("from", "to", "owner", "agent", "cycle", "asked_by", "resolver", "by", "actor", "approvers", "settled_by"),
    }
)
# Handrail chose the keys of these objects, so the keys are kept and each value is blanked in turn.
_NESTED = frozenset({"outcome", "edit", "before", "after", "loop"})
_REPLACEMENTS = {"arguments": None, "result": None, "option": ""}


def blank(values: dict[str, Any]) -> dict[str, Any]:
    return {name: _blank_value(name, value) for name, value in values.items()}


def is_structure(keys: tuple[str, ...]) -> bool:
    """Whether `blank` keeps the value that these keys lead to."""
    return next((key in _STRUCTURE for key in keys if key not in _NESTED), False)


def _blank_value(name: str, value: Any) -> Any:
    if name in _REPLACEMENTS:
        return _REPLACEMENTS[name]
    if name in _STRUCTURE or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return blank_text(value)
    if isinstance(value, dict):
        return blank(value) if name in _NESTED else {"name": ERASED} if name == "phase" else {}
    return [] if isinstance(value, list) else None


def blank_text(text: str) -> str:
    return ERASED if text else ""
