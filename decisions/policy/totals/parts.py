"""Works out which running total a request belongs to, and what it adds."""

from dataclasses import replace
from typing import Any, NamedTuple

from decisions.policy.rules import ARGUMENTS, Measure, Request, clear_argument
from decisions.policy.totals.sums import ONE, UNKNOWN, Sum, amount_of
from handoffs.actions.arguments import as_text
from handoffs.digests import digest
from handoffs.masks import without_spelling
from handoffs.parsing.scalars import fold_key
from handoffs.text import fold, pieces


class Part(NamedTuple):
    key: str
    amount: Sum


def key_of(measure: Measure, request: Request) -> str | None:
    """Return the key of the request's running total, or None if a value that `per` names cannot be read."""
    names = {"agent": request.sender, "task": request.task, "tool": request.tool, "to": request.receiver}
    values = [[fold(names[name])] if name in names else _pieces(_loosely(request, name)) for name in measure.per]
    return measure.id + digest(values)[:32] if all(values) else None


def part_of(measure: Measure, request: Request) -> Part | None:
    """Return what a waiting or allowed request adds to the totals of later ones."""
    fit = measure.scope.fits(request)
    if fit is False or (key := key_of(measure, request)) is None:
        return None
    amount = amount_of(_loosely(request, measure.of)) if measure.of else ONE
    return Part(key, amount if fit and _is_clear(measure, request) else amount.in_doubt())


def own_amount(measure: Measure, request: Request) -> Sum:
    """Return what a request adds to its own total. Here text is never read as a number, as in any other condition."""
    value = clear_argument(request, measure.of) if measure.of else 1
    amount = amount_of(value) if type(value) in (int, float) else UNKNOWN
    return amount if _is_clear(measure, request) else replace(amount, unknown=1)


def _is_clear(measure: Measure, request: Request) -> bool:
    paths = [name for name in measure.per if name.startswith(ARGUMENTS)]
    has_amount = not measure.of or clear_argument(request, measure.of) is not None
    return has_amount and all(_pieces(clear_argument(request, path)) for path in paths)


def _loosely(request: Request, path: str) -> Any:
    """Look up an argument even if its name is spelt in another way, as long as there is only one such name."""
    if (value := clear_argument(request, path)) is not None:
        return value
    value = request.arguments
    for step in path.removeprefix(ARGUMENTS).split("."):
        entries = value.items() if isinstance(value, dict) else ()
        found = [item for name, item in entries if fold_key(fold(name)) == fold_key(fold(step))]
        value = found[0] if len(found) == 1 else None
    return value


def _pieces(value: Any) -> list[str]:
    """Return what identifies a value. It is the same for 17 and "17", and for the masks of two spellings of a value."""
    return pieces(without_spelling(as_text(value))) if isinstance(value, str | int | float) else []
