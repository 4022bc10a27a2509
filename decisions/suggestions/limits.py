"""Chooses a round limit for a number, such as an amount."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil, floor, log10
from statistics import quantiles

BULK = 0.9
_STEPS = ("1", "1.5", "2", "2.5", "3", "4", "5", "6", "8")


def limits_for(numbers: Sequence[float]) -> Iterator[float]:
    """Yield the round number that covers the bulk of these positive numbers, then each lower one that covers any.

    The bulk is nine tenths of what is left without the outliers, which are those beyond Tukey's upper fence.
    """
    low, _, high = quantiles(numbers, method="inclusive") if len(numbers) > 1 else [numbers[0]] * 3
    usual = sorted(number for number in numbers if number <= high + 1.5 * (high - low))
    bulk, are_whole = usual[ceil(BULK * len(usual)) - 1], all(number == int(number) for number in numbers)
    powers = range(floor(log10(usual[0])) - 1, floor(log10(bulk)) + 2)
    rounds = [float(Decimal(step).scaleb(power)) for power in powers for step in _STEPS]
    rounds = [int(each) if each.is_integer() else each for each in rounds if each.is_integer() or not are_whole]
    highest = next(each for each in rounds if each >= bulk)
    yield from (each for each in reversed(rounds) if usual[0] <= each <= highest)
