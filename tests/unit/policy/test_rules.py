import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Policy, Request
from handoffs.errors import Invalid, Unreadable
from tests.support.clients import SAMPLES

SAMPLE = read_policy((SAMPLES / "policy.yaml").read_text())
LARGE, SMALL, DEFAULT = "Needs 2 approvers", "Allowed", "Needs one reviewer"


def ruling(policy, kind="action", tool="refund", **request):
    policy = read_policy(policy) if isinstance(policy, str) else policy
    stored = Policy.model_validate(json.loads(json.dumps(policy.model_dump(exclude_defaults=True))))
    return evaluate(stored, Request(kind, "payer", tool=tool, **request))


@pytest.mark.parametrize(("amount", "expected"), [(1000.01, LARGE), (1000, DEFAULT), (50, DEFAULT), (49, SMALL)])
def test_the_samples_amounts(amount, expected):
    assert ruling(SAMPLE, arguments={"amount": amount}).summary == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"amount": "5,000"},
        {"amount": "5"},
        {"amount": True},
        {"amount": [5]},
        {"amount": None},
        {},
        None,
        "5",
        {"Amount": 5},
        {"amount": 5, "AMOUNT": 5000},
    ],
)
def test_an_unclear_amount_gets_the_stricter_rule(arguments):
    found = ruling(SAMPLE, arguments=arguments)
    assert (found.summary, found.rule.allow_self_approval) == (LARGE, False)
    assert "amount is missing or not of the kind" in found.why


def test_doubt_never_lets_a_lax_rule_win_wherever_it_stands():
    lax_first = "rules: [{when: {arguments: {n: {under: 5}}}, then: allow}, {when: {tool: refund}, then: deny}]"
    assert [ruling(lax_first, arguments={"n": n}).then for n in (1, "1")] == ["allow", "deny"]

    mixed = """rules:
      - {when: {arguments: {n: {over: 5}}}, then: review, approvals: 3}
      - {then: review, role: admin, expires_after: 1h 30m}"""
    rule = ruling(mixed, arguments={}).rule
    assert (rule.approvals, rule.role, rule.expires_after) == (3, "admin", 5400)


@pytest.mark.parametrize(
    ("condition", "value", "fits"),
    [
        ("production", "production", True),
        ("production", " Production", None),
        ("production", "staging", False),
        ("[no, 014]", "014", True),
        ("5", 5.0, True),
        ("5", "5", None),
        ("true", 1, None),
        ("{not: [EUR, SEK]}", "USD", True),
        ("{not: EUR}", "eur", None),
        ("{not: EUR}", None, None),
        ("{like: '*@example.com'}", "a@example.com", True),
        ("{like: '*@example.com'}", ["a@example.com"], None),
        ("{present: false}", None, True),
        ("{at_least: 1, at_most: 3}", 4, False),
    ],
)
def test_conditions_on_a_nested_argument(condition, value, fits):
    [rule] = read_policy(f"rules: [{{when: {{arguments: {{a.b: {condition}}}}}, then: deny}}]").rules
    assert rule.when.fits(Request("action", arguments={"a": {"b": value}})) is fits


def test_the_samples_other_rules():
    assert ruling(SAMPLE, tool="Delete_User").then == "deny"
    assert ruling(SAMPLE, "transfer", receiver="Checker").then == "allow"
    assert ruling(SAMPLE, "transfer", receiver="checker", flags=["dropped_constraint"]).number == 4
    assert ruling(SAMPLE, "transfer", receiver="").then == "review"
    assert ruling(SAMPLE, "delegation", tool="delete_user").then == "allow"


def test_a_transfer_to_nobody_does_not_slip_past_a_rule_on_its_receiver():
    policy = "rules: [{when: {to: payer}, then: deny}, {then: allow}]"
    assert [ruling(policy, "transfer", receiver=to).then for to in ("drafter", "")] == ["allow", "deny"]


def test_not_owner_waits_unless_a_rule_names_it():
    assert ruling(SAMPLE, "transfer", receiver="checker", flags=["not_owner"]).then == "review"
    named = "rules: [{then: allow}, {when: {flag: not_owner, from: payer}, then: allow}]"
    assert ruling(named, flags=["not_owner"]).then == "allow"


@pytest.mark.parametrize(
    ("rule", "field", "cause"),
    [
        ("{when: {tol: x}, then: deny}", "when.tol", "`tool`"),
        ("{when: {tool: }, then: allow}", "when.tool", "is empty"),
        ("{when: {flag: droped}, then: deny}", "when.flag", "dropped_constraint"),
        ("{when: {arguments: {n: {over: '1,000'}}}, then: deny}", "when.arguments.n.over", "plain number"),
        ("{when: {arguments: {n: {above: 1}}}, then: deny}", "when.arguments.n.above", "not a known key"),
        ("{when: {kind: transfer, tool: x}, then: deny}", "when.kind", "never match"),
        ("{then: allow, approvals: 2}", "approvals", "means nothing"),
        ("{then: review, approvals: 0}", "approvals", "from 1 to 20"),
        ("{then: review, expires_after: 30}", "expires_after", "with its unit"),
        ("{then: review, expires_after: 1 month}", "expires_after", "with its unit"),
        ("{then: review, escalate_after: 2d, expires_after: 4 hours}", "escalate_after", "shorter"),
        ("{when: {kind: action}}", "", "no `then`"),
    ],
)
def test_a_mistake_is_named_with_its_line(rule, field, cause):
    with pytest.raises(Invalid) as error:
        read_policy(f"rules:\n  - then: allow\n  - {rule}\n")
    [problem] = error.value.details["problems"]
    assert (problem["field"], problem["line"]) == (f"rules[1].{field}".rstrip("."), 3)
    assert cause in problem["message"]


KEYS = st.sampled_from(
    ["when", "then", "arguments", "tool", "kind", "over", "is", "like", "approvals", "expires_after"]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 2, 0.5, 10**400, "", "review", "allow", "action", "1h"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=2), VALUES)
def test_a_policy_is_refused_with_its_own_error_or_rules_on_anything(rule, arguments):
    with suppress(Invalid, Unreadable):
        assert ruling(json.dumps({"rules": [{"then": "review", **rule}]}), arguments=arguments).why
