"""Finds the rules that people's verdicts support. This makes no query."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from decisions.policy.bounds import percent, upper_bound
from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Policy, Request, Rule, When
from decisions.suggestions import placing
from decisions.suggestions.candidates import LEAST_APPROVALS, Candidate, Group, groups_in, topic_of
from decisions.suggestions.writing import as_yaml
from decisions.verdict_history.records import Record, one_for_each_request, with_totals
from handoffs.digests import digest
from handoffs.errors import Refused
from handoffs.text import shorten

SPOT_CHECK = 0.02
SECONDS_PER_CARD = 30
MOST_GROUPS = 50
EXAMPLES = 5


@dataclass(frozen=True)
class Suggestion:
    key: str
    subject: str
    rule: dict[str, Any]  # as a policy writes it
    when: When
    index: int  # where it goes among the policy's rules
    above: Rule | None  # the rule that it goes above, if any
    approvals: int  # how many it would have spared
    people: int  # who gave them
    examples: list[Record]  # the newest of them
    days: float  # since the oldest of them, but at least one
    policy_version: int

    @property
    def source(self) -> str:
        return as_yaml(self.rule)

    @property
    def digest(self) -> str:
        """Accepting names this, so that it adds only the rule that was shown, to the policy that it was shown for."""
        return digest([self.rule, self.index, self.policy_version])

    @property
    def bound(self) -> float:
        return upper_bound(0, self.approvals)

    @property
    def minutes_a_day(self) -> float:
        return self.approvals / self.days * (1 - SPOT_CHECK) * SECONDS_PER_CARD / 60

    @property
    def claim(self) -> str:
        return f"All {self.approvals:,} {self.subject} were approved unchanged."

    @property
    def saving(self) -> str:
        minutes = round(self.minutes_a_day)
        time = f"{minutes:,} minute{'s' * (minutes > 1)}" if minutes else "less than a minute"
        return f"Allowing them saves {time} a day."


def find(policy: Policy, records: Sequence[Record], *, version: int, now: datetime) -> list[Suggestion]:
    """Return the suggestions, those that save most first. `policy` is the one in force, as it acts."""
    records = sorted(one_for_each_request(records), key=lambda record: record.at, reverse=True)
    topics: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        topics[topic_of(record)].append(record)
    groups = []
    for own in topics.values():
        if approvals := [record for record in own if not record.objection and not record.request.warnings]:
            evidence = _Evidence(own, policy)
            groups += [(group, evidence) for group in groups_in(approvals, evidence.objections)]

    found = []
    for group, evidence in sorted(groups, key=lambda pair: -len(pair[0].approvals))[:MOST_GROUPS]:
        places = {
            record.handoff: place for record in group.approvals if (place := evidence.place_of(record)) is not None
        }
        if len(places) < LEAST_APPROVALS:
            continue
        for candidate, when, index, spared in _supported(group, evidence, places):
            above = policy.rules[index] if index < len(policy.rules) else None
            days = max((now - min(record.arrived_at for record in spared)) / timedelta(days=1), 1)
            found.append(
                Suggestion(
                    *(group.key, candidate.subject, _rule(candidate, above), when, index, above),
                    approvals=len(spared),
                    people=len({record.by.name for record in spared}),
                    examples=spared[:EXAMPLES],
                    days=days,
                    policy_version=version,
                )
            )
            break
    return sorted(found, key=lambda suggestion: (-suggestion.minutes_a_day, suggestion.key))


class _Evidence:
    """All that people decided about one tool or route."""

    def __init__(self, records: list[Record], policy: Policy) -> None:
        self.records, self.policy = records, policy
        self.objections = [record for record in records if record.objection]
        self._requests: dict[tuple[str, ...], dict[str | None, Request]] = {}

    def requests(self, policy: Policy) -> dict[str | None, Request]:
        """Return each handoff's request, with the totals that this policy tests."""
        key = tuple(measure.id for measure in policy.measures)
        if key not in self._requests:
            requests = with_totals(self.records, policy.measures)
            self._requests[key] = dict(zip((record.handoff for record in self.records), requests, strict=True))
        return self._requests[key]

    def place_of(self, record: Record) -> int | None:
        """Return the index of the rule that would ask for this request today, if a suggestion may take it over."""
        ruling = evaluate(self.policy, self._in_force[record.handoff])
        if not placing.can_give_way(ruling.rule):
            return None
        return ruling.number - 1 if ruling.number else len(self.policy.rules)

    @cached_property
    def _in_force(self) -> dict[str | None, Request]:
        return self.requests(self.policy)


def _supported(
    group: Group, evidence: _Evidence, places: dict[str | None, int]
) -> Iterator[tuple[Candidate, When, int, list[Record]]]:
    """Yield each candidate that no objection speaks against, with its place and the approvals that it would spare."""
    for candidate in group.candidates:
        try:
            alone = read_policy(f"rules:\n{as_yaml(_rule(candidate, None))}")
        except Refused:
            return  # A name is too long, or a value looks like a secret.
        when, requests = alone.rules[0].when, evidence.requests(alone)
        if any(when.fits(requests[record.handoff]) for record in evidence.objections):
            continue
        covered = [each for each in group.approvals if each.handoff in places and when.fits(requests[each.handoff])]
        for index, _ in Counter(places[record.handoff] for record in covered).most_common(1):
            spared = [record for record in covered if places[record.handoff] >= index]
            if len(spared) >= LEAST_APPROVALS and placing.can_go_at(index, group, evidence.policy):
                yield candidate, when, index, spared


def _rule(candidate: Candidate, above: Rule | None) -> dict[str, Any]:
    """The requests keep the title and the links that they had on their cards."""
    shown = above.model_dump(include={"title", "show", "links"}, exclude_defaults=True) if above else {}
    if "tool" not in candidate.when:
        shown = {name: value for name, value in shown.items() if name == "title"}
    name = shorten(candidate.subject, 100)
    return {"name": name, "when": candidate.when, "then": "allow", "spot_check": percent(SPOT_CHECK), **shown}
