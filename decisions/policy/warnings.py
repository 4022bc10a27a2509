"""Warnings about rules that the project's current members cannot satisfy. They never prevent a save."""

from collections.abc import Iterator
from functools import cache, partial

from decisions.policy.evaluation import ROLES, in_words
from decisions.policy.rules import Policy, Rule
from handoffs.errors import Problem
from handoffs.models import Person, Project, Role
from handoffs.projects.roles import members
from handoffs.text import fold, listed, shorten


def warnings_about(project: Project, policy: Policy) -> list[Problem]:
    people = cache(partial(members, project))  # by role
    agent_keys = project.keys.filter(revoked_at=None, works_for__isnull=False)
    have_agents = set(agent_keys.values_list("works_for", flat=True))
    found = []
    for index, rule in enumerate(policy.rules):
        if rule.then != "review":
            continue
        subject = f"Rule {index + 1} ({shorten(rule.name or in_words(rule))})"
        if shortage := _shortage(rule, people(rule.role), have_agents):
            found.append(Problem("too_few_approvers", f"rules[{index}].approvals", f"{subject} {shortage}"))
        for name in strangers_in(rule, people(Role.REVIEWER)) if rule.escalate_to else ():
            message = (
                f"{subject} escalates to {name}, who is no longer a reviewer here and will not be told. "
                "Name someone else, or a role."
            )
            found.append(Problem("unknown_person", f"rules[{index}].escalate_to", message))
    return found


def strangers_in(rule: Rule, reviewers: list[Person]) -> Iterator[str]:
    """Yield the names in `escalate_to` that are neither a role nor one of these reviewers."""
    known = {*ROLES, *(fold(person.username) for person in reviewers)}
    return (name for name in rule.escalate_to if fold(name) not in known)


def _shortage(rule: Rule, eligible: list[Person], have_agents: set[int]) -> str:
    needs = f"needs {rule.approvals} approval{'s' * (rule.approvals > 1)}"
    role, advice = f"the {rule.role} role or a higher one", "Give more people the role, or ask for less."
    if len(eligible) < rule.approvals:
        have = {0: "nobody has", 1: "only one person has"}.get(len(eligible), f"only {len(eligible)} people have")
        return f"{needs}, but {have} {role}, so nothing that it matches can be approved. {advice}"
    barred = [person.username for person in eligible if person.pk in have_agents and not rule.allow_self_approval]
    if barred and len(eligible) == rule.approvals:
        return (
            f"{needs} and bars self-approval, but nobody else has {role}. "
            f"Requests from agents that work for {listed(barred)} cannot be approved. {advice}"
        )
    return ""
