"""Suggests a policy rule that allows exactly one route, and finds its position in the policy."""

from dataclasses import dataclass

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Policy, Request, Rule, exact_glob
from decisions.suggestions.writing import quoted
from handoffs.document import Kind
from handoffs.errors import Invalid


@dataclass(frozen=True)
class SuggestedRule:
    source: str  # an item for a policy's `rules`
    above: int | None  # the number of the rule that it must come before; None for the end


def suggest_rule(requests: list[Request], policy: Policy) -> SuggestedRule | None:
    """Return a rule that allows these requests' route, or None if the policy already allows them or no rule can."""
    source = _source(requests[0])
    try:
        (rule,) = read_policy(f"rules:\n{source}").rules
    except Invalid:
        return None  # a name that is too long once escaped
    reviewed = [(request, ruling) for request in requests if (ruling := evaluate(policy, request)).then == "review"]
    # Put the rule as low as it can go and still take effect, so that it overrides as few rules as possible.
    end = len(policy.rules) + 1
    for number in sorted({ruling.number or end for _, ruling in reviewed}, reverse=True):
        tried = _with(rule, number, policy)
        if any(evaluate(tried, request).then == "allow" for request, _ in reviewed):
            return SuggestedRule(source, number if number < end else None)
    return None


def _with(rule: Rule, number: int, policy: Policy) -> Policy:
    return Policy(rules=[*policy.rules[: number - 1], rule, *policy.rules[number - 1 :]])


def _source(request: Request) -> str:
    target = f"tool: {_exactly(request.tool)}" if request.kind == Kind.ACTION else f"to: {_exactly(request.receiver)}"
    when = "".join(f"      {line}\n" for line in (f"kind: {request.kind}", f"from: {_exactly(request.sender)}", target))
    return f"  - when:\n{when}    then: allow\n"


def _exactly(name: str) -> str:
    return quoted(exact_glob(name))
