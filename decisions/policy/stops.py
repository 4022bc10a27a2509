"""Sends an `allow` rule back to asking when its errors put it over its `max_error`, and lets an admin undo that.

The bound starts at 100%, and only a wrong mark raises it. A rule is therefore compared with its limit when a check is
marked wrong, and when an admin gives it a new limit. Until its first error it keeps allowing, and gathers checks.
"""

from decisions.models import RuleTally
from decisions.policy.bounds import bound_in_words, percent, upper_bound
from decisions.policy.evaluation import in_words
from decisions.policy.rules import Policy, Rule
from handoffs.actors import SYSTEM, Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import NotFound
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person


def with_stops(policy: Policy, stopped: dict[str, dict[str, int]]) -> Policy:
    """Return the policy as it acts: a rule that went back to asking needs a reviewer, and its cards say why."""
    if not stopped:
        return policy
    return Policy(rules=[_asking(rule, stopped.get(rule.when.key)) for rule in policy.rules])


def as_if_saved(project: Project, draft: Policy) -> Policy:
    """Return a draft as it would act once saved."""
    before, stopped = _limited_rules(project.policy), dict[str, dict[str, int]]()
    for key, rule in _limited_rules(draft.model_dump()).items():
        if key in before and before[key].max_error == rule.max_error:
            stopped |= {key: project.stopped_rules[key]} if key in project.stopped_rules else {}
        elif (tally := project.rule_tallies.filter(key=key).first()) and _is_over(tally, rule):
            stopped[key] = {"checked": tally.checked, "wrong": tally.wrong}
    return with_stops(draft, stopped)


def _asking(rule: Rule, counts: dict[str, int] | None) -> Rule:
    if counts is None or rule.max_error is None:
        return rule
    reason = f"It used to allow this. {why_stopped(counts['wrong'], counts['checked'], rule.max_error)}"
    return rule.model_copy(update={"then": "review", "reason": reason, "spot_check": None})


def why_stopped(wrong: int, checked: int, limit: float) -> str:
    bound = bound_in_words(upper_bound(wrong, checked))
    return (
        f"{wrong} of {checked} spot check{'s' * (checked > 1)} {'was' if wrong == 1 else 'were'} marked wrong, so its "
        f"error rate may be as high as {bound}, over its limit of {percent(limit)}."
    )


def stop_if_over(tally: RuleTally, *, log: UnitOfWork) -> None:
    rule = _limited_rules(log.project.policy).get(tally.key)
    if rule and tally.key not in log.project.stopped_rules and _is_over(tally, rule):
        _stop(rule, tally, log)


def _stop(rule: Rule, tally: RuleTally, log: UnitOfWork) -> None:
    counts = {"checked": tally.checked, "wrong": tally.wrong}
    log.project.stopped_rules = log.project.stopped_rules | {tally.key: counts}
    log.project.save(update_fields=["stopped_rules"])
    log.append("rule.stopped", SYSTEM, {**_named(rule), **counts, "max_error": rule.max_error})


def resume(project: Project, key: str, *, by: Actor) -> Project:
    """Let a rule allow again. It keeps its counts, so the next error stops it again if it is then over its limit."""
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.ADMIN, "let a rule allow again")
        rule = _limited_rules(log.project.policy).get(key)
        if rule is None:
            raise NotFound("The policy has no rule with a `max_error` under this key.")
        _resume(rule, by, log)
    return log.project


def follow_limits(earlier: dict[str, object], *, by: Actor, log: UnitOfWork) -> None:
    """Call this when the policy has been saved. Only the rules whose limit is new, changed or gone are affected."""
    before, now = _limited_rules(earlier), _limited_rules(log.project.policy)
    for key, rule in (before | now).items():
        if key in before and key in now and before[key].max_error == now[key].max_error:
            continue
        tally = log.project.rule_tallies.filter(key=key).first()
        if tally and key in now and _is_over(tally, rule):
            _stop(rule, tally, log)
        else:
            _resume(rule, by, log)


def _resume(rule: Rule, by: Actor, log: UnitOfWork) -> None:
    project = log.project
    if rule.when.key in project.stopped_rules:
        project.stopped_rules = {key: counts for key, counts in project.stopped_rules.items() if key != rule.when.key}
        project.save(update_fields=["stopped_rules"])
        log.append("rule.resumed", by, _named(rule))


def _is_over(tally: RuleTally, rule: Rule) -> bool:
    return bool(tally.wrong and rule.max_error and upper_bound(tally.wrong, tally.checked) > rule.max_error)


def _limited_rules(policy: dict[str, object]) -> dict[str, Rule]:
    """Of two rules with the same conditions, only the first can ever decide."""
    return {rule.when.key: rule for rule in reversed(Policy.model_validate(policy).rules) if rule.max_error}


def _named(rule: Rule) -> dict[str, str]:
    return {"key": rule.when.key, "rule": rule.name or in_words(rule)}
