"""Exact sums of amounts, some of which may be in doubt."""

import re
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from handoffs.text import fold

_EXACT = Context(prec=MAX_PREC)
_ZERO = Decimal(0)
# A number as people write one, perhaps with a currency's sign or code. `2k` and `1e6` do not match.
_WRITTEN = re.compile(r"[-+]?(?:[$€£¥₹]|[a-z]{3})? ?[-+]?([0-9][0-9 ,.'_]{0,40}?) ?(?:[$€£¥₹]|[a-z]{3})?")
_CURRENCY = re.compile("usd|eur|gbp|jpy|chf|cad|aud|sek|nok|dkk|inr|cny|brl|mxn")


@dataclass(frozen=True)
class Sum:
    """A sum that is at least `certain` and, unless a part is `unknown`, at most `certain + possible`."""

    certain: Decimal = _ZERO
    possible: Decimal = _ZERO
    unknown: int = 0
    parts: int = 0

    def __add__(self, other: "Sum") -> "Sum":
        certain, possible = _EXACT.add(self.certain, other.certain), _EXACT.add(self.possible, other.possible)
        return Sum(certain, possible, self.unknown + other.unknown, self.parts + other.parts)

    def __sub__(self, other: "Sum") -> "Sum":
        return self + Sum(other.certain.copy_negate(), other.possible.copy_negate(), -other.unknown, -other.parts)

    @classmethod
    def stored(cls, certain: str, possible: str, unknown: int, parts: int = 1) -> "Sum":
        return cls(Decimal(certain), Decimal(possible), unknown, parts)

    @property
    def columns(self) -> dict[str, Any]:
        return {"certain": written(self.certain), "possible": written(self.possible), "unknown": self.unknown}

    @property
    def most(self) -> Decimal:
        return Decimal("Infinity") if self.unknown else _EXACT.add(self.certain, self.possible)

    def in_doubt(self) -> "Sum":
        """Return the same amount as one that may not belong in the sum at all."""
        return Sum(_ZERO, _EXACT.add(self.certain, self.possible), self.unknown, self.parts)


ONE = Sum(Decimal(1), parts=1)
UNKNOWN = Sum(unknown=1, parts=1)


def exactly(number: float) -> Decimal:
    """Return the number as it was written, so that 0.1 and 0.2 add up to 0.3."""
    return Decimal(repr(number)) if isinstance(number, float) else Decimal(number)


def written(number: Decimal) -> str:
    return f"{number.normalize(_EXACT):f}"


def amount_of(value: Any) -> Sum:
    """Return what an argument adds to a total. Only a number that is not negative is certain."""
    if type(value) in (int, float):
        amount = Sum(exactly(abs(value)), parts=1)
        # A negative amount must not make room for others, and a tool may ignore its sign.
        return amount.in_doubt() if value < 0 else amount
    text = fold(value) if isinstance(value, str) and len(value) < 100 else ""
    if not (found := _WRITTEN.fullmatch(text)) or re.search("[a-z]", _CURRENCY.sub("", text)):
        return UNKNOWN
    # `1,250` and `1.250` can be read in two ways, and the larger one counts.
    whole, cents = found[1], "0"
    if decimals := re.fullmatch(r"(.*)[.,]([0-9]{1,2})", found[1]):
        whole, cents = decimals.groups()
    return Sum(possible=Decimal(f"{re.sub('[^0-9]', '', whole)}.{cents}"), parts=1)
