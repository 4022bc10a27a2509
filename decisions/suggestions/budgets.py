"""Writes the rule for a budget on each agent or each task."""

import re
from dataclasses import dataclass
from typing import Any

from decisions.policy.rules import exact_glob
from decisions.suggestions.writing import with_rule
from handoffs.errors import Invalid

GROUPS = ("agent", "task")
PERIODS = ("1h", "24h", "7d")


@dataclass(frozen=True)
class Budget:
    per: str
    most: str  # as it was typed
    within: str
    argument: str = ""  # the one to add up. With none, the budget counts actions.
    tool: str = ""


def with_budget(source: str, budget: Budget) -> str:
    """Return the policy's text with the budget as its first rule, so that no `allow` rule comes before it."""
    return with_rule(source, _rule(budget), 0)[0]


def _rule(budget: Budget) -> dict[str, Any]:
    if budget.per not in GROUPS or budget.within not in PERIODS:
        raise Invalid("invalid_budget", "Choose whether the budget is for each agent or each task, and its period.")
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,2})?", budget.most):
        message = "Give the budget as a plain number, such as 500 or 99.50, with no currency or separator."
        raise Invalid("invalid_budget", message, field="budget_most")
    limit = {"per": budget.per, "within": budget.within, "over": (float if "." in budget.most else int)(budget.most)}
    when: dict[str, Any] = {"tool": exact_glob(budget.tool)} if budget.tool else {"kind": "action"}
    if not (argument := budget.argument.removeprefix("arguments.")):
        when["count"] = limit
    else:
        if not budget.tool:
            when["arguments"] = {argument: {"present": True}}  # Otherwise every tool without it would be in doubt.
        when["total"] = {"of": f"arguments.{argument}", **limit}
    return {"name": f"budget for each {budget.per}", "when": when, "then": "review", "or_stricter": True}
