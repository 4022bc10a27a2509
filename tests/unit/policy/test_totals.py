from decimal import Decimal

import pytest

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Request, When
from decisions.policy.totals import parts, running
from decisions.policy.totals.sums import Sum, amount_of
from decisions.suggestions.budgets import Budget, with_budget
from handoffs.errors import Invalid


def measure_of(when):
    return read_policy(f"rules: [{{when: {when}, then: review}}]").measures[0]


def judged(source, tool, arguments, earlier=0):
    policy = read_policy(source)
    others = {measure.id: Sum(Decimal(earlier)) for measure in policy.measures}
    request = running.with_totals(Request("action", "a", "", tool, arguments, task="T"), policy.measures, others)
    return evaluate(policy, request).summary


@pytest.mark.parametrize(
    ("condition", "field", "words"),
    [
        ("total: {within: 1h, over: 1}", "total", "has no `of`"),
        ("total: {of: price, within: 1h, over: 1}", "total.of", "`arguments.price`"),
        ("total: {of: arguments., within: 1h, over: 1}", "total.of", "must name an argument"),
        ("count: {of: arguments.price, within: 1h, over: 1}", "count.of", "not a known key"),
        ("count: {over: 1}", "count", "has no `within`"),
        ("count: {within: 24, over: 1}", "count.within", "with its unit"),
        ("count: {within: 1h}", "count", "has no limit"),
        ("count: {within: 1h, over: lots}", "count.over", "plain number"),
        ("count: {within: 1h, over: -1}", "count.over", "cannot be negative"),
        ("count: {within: 1h, over: 1, per: [agent, order]}", "count.per[1]", "`arguments.order`"),
        ("count: {within: 1h, over: 1, per: [null]}", "count.per[0]", "must be agent"),
        ("count: 5", "count", "pairs"),
        ("count:", "count", "has no `within`"),
        ("only_arguments:", "only_arguments", "is empty"),
        ("kind: transfer\n      count: {within: 1h, over: 1, per: tool}", "kind", "can never match"),
    ],
)
def test_a_bad_total_is_refused_with_its_line_and_field(condition, field, words):
    with pytest.raises(Invalid) as refusal:
        read_policy(f"rules:\n  - then: review\n    when:\n      {condition}\n")

    problem = refusal.value.details["problems"][0]
    assert (problem["line"], problem["field"]) == (4, f"rules[0].when.{field}")
    assert words in problem["message"]


@pytest.mark.parametrize(
    ("value", "least", "most"),
    [
        *(
            (0.1, "0.1", "0.1"),
            (10**30 + 1, 10**30 + 1, 10**30 + 1),
            (-5, 0, 5),
            ("$ 40", 0, 40),
            ("7.5 EUR", 0, "7.5"),
        ),
        *(("1,250.00", 0, 1250), ("1.250,50", 0, "1250.5"), ("1.250", 0, 1250), ("１２", 0, 12)),
        *((each, 0, "Infinity") for each in ("2k", "1e6", "3 mio", "", None, True, [1])),
    ],
)
def test_an_amount_counts_as_a_range(value, least, most):
    assert (amount_of(value).certain, amount_of(value).most) == (Decimal(least), Decimal(most))


def test_a_sum_loses_no_digit():
    large, small = amount_of(1e300), amount_of(1e-300)

    assert large + small - large == small


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        *(("BK-77", "bk 77", True), (77, "77", True), (77, 77.0, True), ("x\u200b1", "X1", True), ("🙂", "🙂", True)),
        *(("1-23", "12-3", False), ("BK-77", "BK-770", False), ("कि", "की", False), ("🙂", "🙁", False)),
    ],
)
def test_values_that_are_spelt_almost_the_same_share_a_total(first, second, is_same):
    measure = measure_of("{count: {per: arguments.booking, within: 1h, over: 1}}")

    keys = {parts.key_of(measure, Request("action", arguments={"booking": each})) for each in (first, second)}

    assert None not in keys
    assert (len(keys) == 1) == is_same


def test_an_unusual_request_does_not_drop_out_of_a_total():
    measure = measure_of("{warning: none, only_arguments: [n], total: {of: arguments.n, within: 1h, over: 1}}")

    assert parts.part_of(measure, Request("action", arguments={"n": 3, "x": 1}, warnings=["loop"])).amount.certain == 3


@pytest.mark.parametrize(
    ("arguments", "fits"),
    [
        *((each, True) for each in (None, {"a": {"any": 1}}, {"b": {"c": 1}}, {"z": None})),
        *((each, False) for each in ({"z": 0}, {"A": 1}, {"b": {"d": 1}}, {"b": 1}, {"z": {}}, {"": {"a": 1}}, "a")),
    ],
)
def test_only_arguments_shuts_out_every_other(arguments, fits):
    assert When(only_arguments=["a", "b.c"]).fits(Request("action", arguments=arguments)) is fits


def test_a_budget_never_makes_a_result_laxer():
    rules = """rules:
- {when: {tool: wipe}, then: deny}
- {when: {tool: wire}, then: review, approvals: 2}
- then: allow
"""
    source = with_budget(rules, Budget("agent", "99.50", "24h", "price"))

    assert [judged(source, tool, {"price": 50}, earlier=50) for tool in ("wipe", "wire", "buy")] == [
        *("Denied", "Needs 2 reviewers", "Needs one reviewer")
    ]
    assert [judged(source, "buy", {"price": 49.5}, 50), judged(source, "look", {}, 500)] == ["Allowed", "Allowed"]
