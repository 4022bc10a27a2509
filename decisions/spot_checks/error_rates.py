"""What the spot checks say about each `allow` rule of the policy in force."""

from dataclasses import dataclass

from decisions.models import RuleTally
from decisions.policy import stops
from decisions.policy.bounds import upper_bound
from decisions.policy.evaluation import in_words
from decisions.policy.rules import Policy, Rule
from handoffs.models import Project


@dataclass(frozen=True)
class ErrorRate:
    number: int  # the rule's position in the policy
    rule: Rule
    tally: RuleTally
    why_stopped: str  # empty while it allows

    @property
    def name(self) -> str:
        return self.rule.name or in_words(self.rule)

    @property
    def bound(self) -> float:
        return upper_bound(self.tally.wrong, self.tally.checked)

    @property
    def is_within_limit(self) -> bool:
        return self.rule.max_error is not None and self.bound <= self.rule.max_error


def error_rates(project: Project) -> list[ErrorRate]:
    rules = enumerate(Policy.model_validate(project.policy).rules, start=1)
    allowing = [(number, rule, rule.when.key) for number, rule in rules if rule.then == "allow"]
    tallies = {tally.key: tally for tally in project.rule_tallies.filter(key__in=[key for *_, key in allowing])}
    return [
        ErrorRate(number, rule, tallies.get(key) or RuleTally(key=key), _why_stopped(project, rule))
        for number, rule, key in allowing
    ]


def _why_stopped(project: Project, rule: Rule) -> str:
    counts = project.stopped_rules.get(rule.when.key)
    return stops.why_stopped(counts["wrong"], counts["checked"], rule.max_error) if counts and rule.max_error else ""
