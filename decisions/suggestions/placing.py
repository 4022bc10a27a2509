"""Decides whether a suggested rule can go at a place in the policy, for any request and not only those seen so far."""

from decisions.policy.rules import Policy, Rule, When
from decisions.suggestions.candidates import Group
from handoffs.contracts.spec import named_by


def can_give_way(rule: Rule) -> bool:
    """Whether this rule only asks for any one reviewer, and not because of a flag, a budget or its own errors."""
    when = rule.when
    is_plain = (rule.then, rule.approvals, rule.role, rule.allow_self_approval) == ("review", 1, "reviewer", True)
    is_plain &= rule.decide_on != "site"
    return is_plain and not (rule.max_error or when.flag or when.total or when.count or set(when.warning) - {"none"})


def can_go_at(index: int, group: Group, policy: Policy) -> bool:
    """The new rule takes requests from the rule that it goes above, and must take none from a stricter one below."""
    for offset, rule in enumerate(policy.rules[index:]):
        takes_all = _takes_all(rule.when, group) and not rule.or_stricter
        gives_way = rule.then == "allow" or (can_give_way(rule) and (takes_all or not offset))
        if _may_take_any(rule.when, group) and not gives_way:
            return False
        if takes_all:
            break
    return True


def _may_take_any(when: When, group: Group) -> bool:
    senders = [named_by(when.senders, sender) for sender in group.senders]
    return _fits_topic(when, group) and (any(senders) or not senders)


def _takes_all(when: When, group: Group) -> bool:
    senders = [named_by(when.senders, sender) for sender in group.senders]
    is_narrower = when.arguments or when.phase or when.flag or when.limits or (when.receivers and group.tool)
    if when.only_arguments is not None:
        return False
    return _fits_topic(when, group) and not is_narrower and (all(senders) if senders else not when.senders)


def _fits_topic(when: When, group: Group) -> bool:
    # An action can name a receiver, which the suggested rule does not test.
    fits_receiver = named_by(when.receivers, group.receiver) or bool(group.tool)
    return (
        (not when.kind or group.kind in when.kind)
        and (group.kind == "action" or not when.needs_action)
        and (not when.warning or "none" in when.warning)
        and named_by(when.tool, group.tool)
        and fits_receiver
    )
