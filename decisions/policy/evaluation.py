"""Evaluates a request against a policy's rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from decisions.policy.rules import Limit, Measure, Policy, Request, Rule, Then, When
from decisions.policy.totals import wording
from decisions.policy.totals.parts import key_of
from decisions.policy.totals.sums import Sum
from handoffs.flags import FLAGS
from handoffs.text import listed

ROLES = ("reviewer", "approver", "admin")
_STRICTNESS: tuple[Then, ...] = ("allow", "review", "deny")
_ALLOW, _REVIEW = Rule(then="allow"), Rule(then="review")


@dataclass(frozen=True)
class Reached:
    """A total that makes a rule stop a request, or that keeps a rule from allowing it."""

    rule: int
    then: Then
    measure: Measure
    limit: Limit
    key: str | None  # of its running total; None if a value that `per` names cannot be read
    sum: Sum


@dataclass(frozen=True)
class PolicyResult:
    rule: Rule  # the terms that apply
    number: int | None  # the rule's position in the policy; None for a default
    why: str  # completes "because …"
    totals: tuple[Reached, ...] = ()  # those of any rule, even one that did not decide

    @property
    def then(self) -> Then:
        return self.rule.then

    @property
    def summary(self) -> str:
        """A short description of the outcome, with the number of approvals and the role that they need."""
        if self.then != "review":
            return {"allow": "Allowed", "deny": "Denied"}[self.then]
        return f"Needs {_people(self.rule)}"


def evaluate(policy: Policy, request: Request) -> PolicyResult:
    """Return the result of the first rule that matches.

    If it is uncertain whether a rule matches, both cases are evaluated and the stricter result applies. A missing or
    mistyped argument therefore can neither avoid a strict rule nor match a lax one.
    """
    ruling = _first_match(policy, request, naming=None)
    for code in request.flags:
        if ruling.then == "allow" and FLAGS[code].review_reason:
            ruling = _first_match(policy, request, naming=code)
    if request.totals and ruling.then != "allow":
        return _with_totals(ruling, tuple(_reached(policy, request)))
    return ruling


def _with_totals(ruling: PolicyResult, totals: tuple[Reached, ...]) -> PolicyResult:
    """If a total kept an earlier rule from allowing the request, that is the first thing to say."""
    missed = next((each for each in totals if each.then == "allow"), None)
    if missed is None or (ruling.number and ruling.number < missed.rule):
        return replace(ruling, totals=totals)
    found, allowed = wording.finding(missed.limit, missed.sum), wording.comparison(missed.limit)
    return replace(ruling, totals=totals, why=f"{found}, where rule {missed.rule} allows {allowed}, and {ruling.why}")


def _reached(policy: Policy, request: Request) -> Iterator[Reached]:
    for number, rule in enumerate(policy.rules, start=1):
        when, allows = rule.when, rule.then == "allow"
        if when.limits and (when.fits_apart_from_totals(request) if allows else when.fits(request)) is not False:
            for measure, limit in when.limits:
                if (total := request.totals.get(measure.id)) and not (allows and limit.fits(total)):
                    yield Reached(number, rule.then, measure, limit, key_of(measure, request), total)


def _first_match(policy: Policy, request: Request, *, naming: str | None) -> PolicyResult:
    possible = []
    for number, rule in enumerate(policy.rules, start=1):
        fit = rule.when.fits(request) if naming is None or naming in (*rule.when.flag, *rule.when.warning) else False
        if fit is None and rule.then != "allow" and rule.when.is_hindered_by_masks(request):
            # Masking must not turn a request that may be fine into a denial.
            why = f"rule {number} ({rule.name or in_words(rule)}) may apply, but it tests a value that is masked"
            possible.append(PolicyResult(rule.model_copy(update={"then": "review"}), number, why))
        elif fit is not False:
            possible.append(PolicyResult(rule, number, _why(rule, number, request, sure=bool(fit))))
        if fit and not rule.or_stricter:
            return _strictest(possible)
    if naming:
        default = PolicyResult(_REVIEW, None, FLAGS[naming].review_reason.format(sender=request.sender))
    elif request.kind in ("transfer", "action"):
        default = PolicyResult(_REVIEW, None, f"by default every {request.kind} needs one reviewer")
    else:
        default = PolicyResult(_ALLOW, None, f"by default every {request.kind} is allowed")
    return _strictest([*possible, default])


def _strictest(rulings: list[PolicyResult]) -> PolicyResult:
    def strictness(ruling: PolicyResult) -> tuple[int, int, int, float]:
        rule = ruling.rule
        return _STRICTNESS.index(rule.then), rule.approvals, ROLES.index(rule.role), rule.spot_check or 0

    if len(rulings) == 1:
        return rulings[0]
    chosen = max(rulings, key=strictness)
    reviews = [ruling.rule for ruling in rulings if ruling.then == "review"]
    if chosen.then != "review" or len(reviews) == 1:
        return chosen
    terms = {
        "role": max((rule.role for rule in reviews), key=ROLES.index),
        "allow_self_approval": all(rule.allow_self_approval for rule in reviews),
        "decide_on": "site" if any(rule.decide_on == "site" for rule in reviews) else "anywhere",
        "slack_channel": next(filter(None, (rule.slack_channel for rule in (chosen.rule, *reviews))), ""),
        "expires_after": min((rule.expires_after for rule in reviews if rule.expires_after), default=None),
    }
    return PolicyResult(chosen.rule.model_copy(update=terms), chosen.number, chosen.why)


def _why(rule: Rule, number: int, request: Request, *, sure: bool) -> str:
    says = {"allow": "allows it", "deny": "denies it", "review": f"needs {_people(rule)}"}[rule.then]
    why = f"rule {number} ({rule.name or in_words(rule)}) {says}"
    for measure, limit in rule.when.limits:
        why += f", and {wording.finding(limit, request.totals.get(measure.id))}"
    if not sure and rule.when.fits_apart_from_totals(request) is None:
        unclear = list(dict.fromkeys(path for path, fit in rule.when.argument_fits(request) if fit is None))
        doubt = f"{listed(unclear)} is missing or not of the kind that it tests" if unclear else "no receiver is named"
        why += f", and {doubt}"
    return why


def _people(rule: Rule) -> str:
    return f"one {rule.role}" if rule.approvals == 1 else f"{rule.approvals} {rule.role}s"


def in_words(rule: Rule) -> str:
    return conditions_in_words(rule.when)


def conditions_in_words(when: When) -> str:
    parts = [" or ".join(when.tool or when.kind)]
    named = {"from": when.senders, "to": when.receivers, "in phase": when.phase, "flagged": when.flag}
    parts += [f"{word} {' or '.join(names)}" for word, names in named.items() if names]
    if when.warning == ["none"]:
        parts.append("with no warning")
    elif when.warning:
        parts.append("with any warning" if "any" in when.warning else f"with the warning {' or '.join(when.warning)}")
    for path, tests in when.arguments.items():
        for name, wanted in tests.items():
            value = " or ".join(map(str, wanted)) if isinstance(wanted, list) else str(wanted).lower()
            parts.append(f"{path} {name.replace('_', ' ')} {value}")
    if when.only_arguments is not None:
        parts.append(f"no argument but {listed(when.only_arguments)}" if when.only_arguments else "no arguments")
    parts += [wording.condition(limit) for _, limit in when.limits]
    return ", ".join(filter(None, parts)) or "everything"
