import pytest

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Request
from handoffs.errors import Invalid


def rule(terms):
    return read_policy(f"rules:\n  - {{{terms}}}").rules[0]


@pytest.mark.parametrize(
    ("written", "share"), [("2%", 0.02), ("0.5 %", 0.005), ("'100%'", 1), ("0%", 0), (".1%", 0.001)]
)
def test_a_share_is_a_percentage(written, share):
    assert rule(f"then: allow, spot_check: {written}").spot_check == share


@pytest.mark.parametrize(
    ("terms", "field", "words"),
    [
        *((f"then: allow, spot_check: {bad}", "spot_check", "percentage") for bad in (2, 0.02, "101%", "-1%", "yes")),
        ("then: allow, spot_check: ", "spot_check", "percentage"),
        ("then: review, spot_check: 2%", "spot_check", "then: allow"),
        ("then: deny, max_error: 2%", "max_error", "then: allow"),
        ("then: allow, max_error: 5%", "max_error", "needs a `spot_check`"),
        ("then: allow, spot_check: 0%, max_error: 5%", "max_error", "needs a `spot_check`"),
        ("then: allow, spot_check: 2%, max_error: 0%", "max_error", "above 0%"),
    ],
)
def test_a_bad_term_is_refused_with_its_line(terms, field, words):
    with pytest.raises(Invalid) as refusal:
        rule(terms)

    [problem] = refusal.value.details["problems"]
    assert (problem["field"], problem["line"]) == (f"rules[0].{field}", 2)
    assert words in problem["message"]


def test_a_rules_key_follows_what_it_allows_and_nothing_else():
    def key(when, terms=""):
        return rule(f"when: {when}, then: allow, {terms}").when.key

    first = key("{tool: [ship, post], arguments: {kg: {under: 5}, zone: [A, B]}}")

    assert first == key("{arguments: {zone: [B, A], kg: {under: 5.0}}, tool: [Post, ship]}", "name: x, spot_check: 9%")
    assert first != key("{tool: [ship, post], arguments: {kg: {under: 6}, zone: [A, B]}}")
    assert first != key("{tool: [ship, post], arguments: {kg: {under: 5}, zone: [a, B]}}")


def test_leaving_an_argument_out_does_not_avoid_the_checks():
    unchecked = "{when: {arguments: {rush: true}}, then: allow}"
    policy = read_policy(f"rules: [{unchecked}, {{when: {{tool: ship}}, then: allow, spot_check: 5%}}]")

    assert evaluate(policy, Request("action", tool="ship", arguments={})).number == 2
