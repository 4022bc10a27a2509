"""Writes the rule "allow this tool up to an amount a day for each order" into a policy, from a few answers."""

import re
from dataclasses import dataclass
from typing import Any

from decisions.policy.parsing import read_policy
from decisions.policy.rules import Rule
from decisions.suggestions.writing import with_rule
from handoffs.contracts.spec import named_by
from handoffs.errors import Invalid
from handoffs.text import shorten

_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,2})?")
_ARGUMENT = re.compile(r"[\w-]+(\.[\w-]+)*")


@dataclass(frozen=True)
class Allowance:
    """Each field is as a person typed it."""

    tool: str
    limit: str
    currency: str  # several are separated by commas; empty for a tool that takes none
    order_argument: str = "order"
    amount_argument: str = "amount"
    currency_argument: str = "currency"

    @property
    def currencies(self) -> list[str]:
        return list(dict.fromkeys(self.currency.replace(",", " ").split()))


def with_allowance(source: str, allowance: Allowance) -> str:
    """Return the policy's text with the rule added. It overrides no rule that singles out some calls of the tool."""
    _check(allowance)
    rules = read_policy(source).rules
    place = next((index for index, rule in enumerate(rules) if _asks_about_every(allowance.tool, rule)), len(rules))
    return with_rule(source, _rule_for(allowance), place)[0]


def _asks_about_every(tool: str, rule: Rule) -> bool:
    """Whether the rule sends every call of the tool to review, so that a rule after it would never apply."""
    when = rule.when
    is_broad = when.model_dump(exclude_defaults=True).keys() <= {"kind", "tool"}
    return rule.then == "review" and is_broad and "action" in (when.kind or ["action"]) and named_by(when.tool, tool)


def _check(allowance: Allowance) -> None:
    if not allowance.tool:
        raise Invalid("invalid_field", "Name the tool to allow, such as refund.", field="tool")
    if not (_AMOUNT.fullmatch(allowance.limit) and float(allowance.limit)):
        message = "Give the most to allow as a plain number above 0, such as 200 or 49.99, with no sign or separator."
        raise Invalid("invalid_field", message, field="limit")
    names = {name: getattr(allowance, f"{name}_argument") for name in ("order", "amount", "currency")}
    for name, argument in names.items():
        if not _ARGUMENT.fullmatch(argument):
            message = f"“{shorten(argument, 40)}” cannot be the argument with the {name}. Write its name, as in {name}."
            raise Invalid("invalid_field", message, field=f"{name}_argument")
    if len(set(names.values())) < len(names):
        message = "The order, the amount and the currency must be three different arguments."
        raise Invalid("invalid_field", message, field="order_argument")


def _rule_for(allowance: Allowance) -> dict[str, Any]:
    amount, order = allowance.amount_argument, allowance.order_argument
    limit = float(allowance.limit) if "." in allowance.limit else int(allowance.limit)
    arguments: dict[str, Any] = {amount: {"over": 0}}
    if allowance.currencies:
        arguments[allowance.currency_argument] = allowance.currencies
    most = f"{allowance.limit} {' or '.join(allowance.currencies)}".strip()
    total = {"of": f"arguments.{amount}", "per": [f"arguments.{order}"], "within": "24h", "at_most": limit}
    return {
        "name": f"{allowance.tool} up to {most} a day for each {order}",
        "when": {"tool": allowance.tool, "arguments": arguments, "total": total},
        "then": "allow",
        "spot_check": "2%",
    }
