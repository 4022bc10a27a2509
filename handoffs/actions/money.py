"""Finds the sums of money in a tool's arguments, and words them so that cents are not read as dollars."""

import re
from dataclasses import dataclass
from decimal import Decimal

from handoffs.actions.arguments import Argument, words_of

_NUMBER = re.compile(r"-?[0-9]{1,18}([.,][0-9]{1,18}){0,5}")
_SUMS = frozenset({"amount", "total", "sum", "price", "cost", "fee", "budget", "money", "amt"})
_HUNDREDTHS = frozenset({"cents", "cent", "pence", "pennies", "paise"})
_SMALL_UNITS = _HUNDREDTHS | {"minor", "smallest", "subunits", "micros", "milliunits", "satoshis", "sats", "wei"}
_FILLERS = frozenset({"in", "unit", "units", "value", "currency", "to", "of"})
_CODES = frozenset({"usd", "eur", "gbp", "jpy", "chf", "cad", "aud", "sek", "nok", "dkk", "inr", "cny", "brl", "mxn"})
# The decimal places of the currencies that are converted. For others, payment services disagree or may.
_PLACES = dict.fromkeys(_CODES | {"nzd", "sgd", "hkd", "pln", "czk", "zar"}, 2) | {
    "jpy": 0,
    "krw": 0,
    "kwd": 3,
    "bhd": 3,
}
# These services take a plain `amount` in minor units, but a tool that wraps one of them may not.
_MINOR_UNIT_SERVICES = frozenset({"stripe", "square", "adyen", "razorpay"})
_STRIPE_ID = re.compile(r"(pi|ch)_\w{6,}")


@dataclass(frozen=True)
class Sum:
    text: str  # such as `640 USD`
    label: str  # empty for the sum that the whole request is about; otherwise such as `fee`
    parts: list[Argument]  # the amount, then the arguments that gave its currency and unit


def sums_in(tool: str, arguments: list[Argument]) -> list[Sum]:
    tool_words = set(words_of(tool))
    may_be_minor = bool(tool_words & _MINOR_UNIT_SERVICES) or any(_STRIPE_ID.fullmatch(a.text) for a in arguments)
    plain = [each for each in arguments if not each.is_listed and not each.is_incidental]
    found = (_sum(each, plain, tool_words, may_be_minor) for each in plain if _NUMBER.fullmatch(each.text))
    return [each for each in found if each]


def digits_of(money: Sum) -> int:
    """Return how many digits the sum has before its decimal point, as a rough measure of its size in any currency."""
    number, _, unit = money.text.lstrip("-").partition(" ")
    whole = re.sub(r"[.,]", "", re.sub(r"[.,](\d{1,2}|\d{4,})$", "", number)).lstrip("0")
    is_in_hundredths = unit.partition(" ")[0] in _HUNDREDTHS | {"minor"}
    return max(len(whole) - 2 * is_in_hundredths, 0)


def _sum(amount: Argument, others: list[Argument], tool_words: set[str], may_be_minor: bool) -> Sum | None:
    words = amount.words
    currency = _beside(amount, others, ("currency", "currency code", "ccy"))
    named_code = next((word for word in words if word in _CODES), "")
    unit = next((word for word in words if word in _SMALL_UNITS), "")
    if amount.is_id or not (
        set(words) & _SUMS or named_code or unit in _HUNDREDTHS or (currency and words == ["value"])
    ):
        return None
    stated_unit = None if unit else _beside(amount, others, ("unit", "units", "amount unit", "denomination"))
    if stated_unit:
        unit = next((word for word in words_of(stated_unit.text) if word in _SMALL_UNITS), stated_unit.text)
    code = named_code or (currency.text.lower() if currency else "")
    # `amount_money` is Square's name, and `unit_amount` is Stripe's.
    is_doubtful = may_be_minor or words == ["unit", "amount"] or ["amount", "money"] in amount.names
    parents = [word for name in amount.names[:-1] for word in name if word in ("fee", "tax", "tip", "shipping")]
    known = _SMALL_UNITS | _FILLERS | _CODES | tool_words | {"amount", "total", "sum", "money", "amt"}
    label = " ".join(dict.fromkeys(word for word in [*parents, *words] if word not in known))
    parts = [amount, *filter(None, (None if named_code else currency, stated_unit))]
    return Sum(_worded(amount.text, code, unit, is_doubtful=is_doubtful), label, parts)


def _beside(amount: Argument, others: list[Argument], labels: tuple[str, ...]) -> Argument | None:
    """Find the nearest short word with one of these labels, in the same object as the amount or one around it."""
    near = [
        each
        for each in others
        if each.label in labels
        and each.path[:-1] == amount.path[: len(each.path) - 1]
        and re.fullmatch(r"[A-Za-z_]{1,12}|[$€£¥]", each.text)
    ]
    return max(near, key=lambda each: len(each.path), default=None)


def _worded(number: str, code: str, unit: str, *, is_doubtful: bool) -> str:
    currency, places, is_whole = code.upper(), _PLACES.get(code), number.lstrip("-").isdecimal()
    if is_whole and places is not None and (unit in ("minor", "smallest") or (unit in _HUNDREDTHS and places == 2)):
        return f"{Decimal(number).scaleb(-places):f} {currency}"
    if unit:
        name = "minor units" if unit in ("minor", "smallest") else unit
        return f"{number} {name}" + (f" ({currency})" if currency else "")
    if is_doubtful and is_whole and places != 0:
        return f"{number} ({f'{currency}, ' if currency else ''}may be in cents)"
    if places == 2 and re.fullmatch(r"-?\d+\.\d", number):
        number += "0"
    return f"{number} {currency}".strip()
