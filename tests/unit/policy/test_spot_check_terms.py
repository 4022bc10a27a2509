import pytest

from decisions.policy.bounds import bound_in_words, upper_bound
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


# From scipy.stats.beta.ppf(0.95, wrong + 1, checked - wrong).
@pytest.mark.parametrize(
    ("wrong", "checked", "bound"),
    [
        (0, 0, 1),
        (3, 3, 1),
        (0, 1, 0.95),
        (0, 59, 0.0495076099),
        (1, 93, 0.0499939784),
        (7, 40, 0.303705667),
        (39, 40, 0.998718489),
        (250, 1000000, 0.000277611559),
    ],
)
def test_the_bound_is_clopper_and_pearsons(wrong, checked, bound):
    assert upper_bound(wrong, checked) == pytest.approx(bound, rel=1e-7)


def test_a_bound_is_rounded_up():
    assert [bound_in_words(each) for each in (1, 0.13911, 0.05, 0.000004)] == ["100%", "14%", "5%", "0.01%"]


@pytest.mark.parametrize(("warnings", "then"), [([], "allow"), (["loop"], "review")])
def test_a_rule_can_leave_out_requests_with_warnings(warnings, then):
    policy = read_policy("rules: [{when: {warning: none}, then: allow}]")

    assert evaluate(policy, Request("action", flags=["loop"], warnings=warnings)).then == then
