"""Puts totals and counts into words."""

from decimal import Decimal

from decisions.policy.rules import ARGUMENTS, Limit
from decisions.policy.totals.sums import Sum, exactly, written
from handoffs.text import listed

_GROUPS = {"to": "receiver"}
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def condition(limit: Limit) -> str:
    """Such as `total amount per order within 24 hours over 200`."""
    return f"{subject(limit)} {comparison(limit)}"


def subject(limit: Limit) -> str:
    what = f"total {limit.of.removeprefix(ARGUMENTS)}" if limit.of else "count"
    groups = listed([_GROUPS.get(name, name).removeprefix(ARGUMENTS) for name in limit.per])
    return f"{what}{f' per {groups}' if groups else ''} within {period(limit.within)}"


def comparison(limit: Limit) -> str:
    return " and ".join(f"{name.replace('_', ' ')} {figure(exactly(n))}" for name, n in limit.comparisons.items())


def finding(limit: Limit, total: Sum | None) -> str:
    """Such as `the total is 370`."""
    what = "total" if limit.of else "count"
    if total is None or total.unknown:
        return f"the {what} is in doubt, since an argument that it needs is missing or of another kind"
    return f"the {what} is {extent(total.certain, total.most)}"


def extent(least: Decimal, most: Decimal | None) -> str:
    if most is None:
        return f"at least {figure(least)}" if least else "unknown"
    return figure(least) if least == most else f"between {figure(least)} and {figure(most)}"


def figure(number: Decimal) -> str:
    return f"{Decimal(written(number)):,f}"


def period(seconds: int) -> str:
    units = {name: length for name, length in _UNITS.items() if name != "day" or seconds > length}
    name, count = next((name, seconds // length) for name, length in units.items() if seconds % length == 0)
    return f"{count:,} {name}{'s' * (count != 1)}"
