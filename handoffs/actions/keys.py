"""The keys under which an action is indexed, so that other requests about the same thing can be found."""

from typing import Any

from handoffs.actions.identifiers import identifiers_of
from handoffs.digests import digest
from handoffs.text import fold


def keys_of(tool: str, arguments: Any, task_id: int) -> list[str]:
    """Return one key for the arguments as a whole, and one for each identifier among them.

    Two refunds of 50 USD that name nothing are not repeats, unless they are on one task.
    """
    named = [[each.name, each.value] for each in identifiers_of(arguments) if each.identifies]
    whole = {"arguments": _comparable(arguments), "task": None if named else task_id}
    return [digest([fold(tool), subject])[:32] for subject in (whole, *named)]


def _comparable(value: Any) -> Any:
    """Make 50.0 the same as 50, as it is to `same_json`."""
    if isinstance(value, dict):
        return {name: _comparable(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_comparable(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
