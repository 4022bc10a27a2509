"""The upper bound on an error rate, and percentages in words."""

from functools import lru_cache
from math import ceil, exp, lgamma, log, log1p

CONFIDENCE = 0.95


@lru_cache(maxsize=1024)
def upper_bound(wrong: int, checked: int) -> float:
    """Return the exact one-sided 95% Clopper-Pearson bound.

    It is the error rate at which `wrong` errors or fewer in `checked` checks have a probability of 5%.
    """
    if wrong >= checked:
        return 1.0
    low, high = wrong / checked, 1.0
    for _ in range(52):
        middle = (low + high) / 2
        low, high = (middle, high) if _chance_of_at_most(wrong, checked, middle) > 1 - CONFIDENCE else (low, middle)
    return high


def _chance_of_at_most(wrong: int, checked: int, rate: float) -> float:
    """Add up the binomial terms from `wrong` down. They only shrink, since `rate` is above the rate that was seen."""
    ways = lgamma(checked + 1) - lgamma(wrong + 1) - lgamma(checked - wrong + 1)
    total = term = exp(ways + wrong * log(rate) + (checked - wrong) * log1p(-rate))
    for count in range(wrong, 0, -1):
        term *= count / (checked - count + 1) * (1 - rate) / rate
        total += term
        if term <= total * 1e-17:
            break
    return total


def percent(share: float) -> str:
    """Word a share as a policy writes it, such as `0.5%`."""
    return f"{share * 100:.6f}".rstrip("0").removesuffix(".") + "%"


def bound_in_words(bound: float) -> str:
    """Round up, so that the figure that people read is still an upper bound."""
    steps = 1000 if bound >= 0.01 else 10_000
    return percent(ceil(round(bound * steps, 9)) / steps)
