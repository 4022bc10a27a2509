import json

import pytest

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.stops import with_stops
from decisions.suggestions.finding import find
from decisions.suggestions.limits import limits_for
from decisions.suggestions.writing import with_rule
from decisions.verdict_history.records import Record, with_totals
from handoffs.errors import Conflict
from tests.support.verdicts import START, line


def suggested(lines, source="rules: []", stopped=False):
    policy = read_policy(source)
    policy = with_stops(policy, {policy.rules[0].when.key: {"checked": 1, "wrong": 1}}) if stopped else policy
    return find(policy, [Record.model_validate(each) for each in lines], version=1, now=START)


def outcomes(suggestion, *lines):
    policy, records = with_rule("rules: []", suggestion.rule, 0)[1], [Record.model_validate(each) for each in lines]
    return [evaluate(policy, request).then for request in with_totals(records, policy.measures)]


def pay(amount, invoice=None, verdict="approve", arguments=(), **more):
    given = {"invoice_id": invoice or f"INV-{amount}", "amount": amount, "currency": "EUR", "memo": f"Bill {amount}"}
    return line("pay", given | dict(arguments), verdict, **more)


def payments(count=30):
    return [pay(11 + 12 * number) for number in range(count)]  # up to 359


@pytest.mark.parametrize(
    ("numbers", "limit"),
    [
        ([*range(5, 75, 3), 900, 4000], 80),
        ([50] * 20, 50),
        ([1, 1, 1, 2], 1),
        ([0.011 * n for n in range(1, 21)], 0.2),
        ([1100 * n for n in range(1, 21)] + [10**9], 20_000),
    ],
)
def test_a_limit_is_round_and_ignores_outliers(numbers, limit):
    assert next(limits_for(numbers)) == limit


def test_an_amount_is_pinned_to_its_currency_and_cannot_be_split():
    [suggestion] = suggested([*payments(), pay(7000), pay(9500)])

    assert (suggestion.claim, suggestion.saving) == (
        "All 30 pay requests under 400 EUR were approved unchanged.",
        "Allowing them saves 15 minutes a day.",
    )
    assert (suggestion.rule["spot_check"], round(suggestion.bound, 3)) == ("2%", 0.095)
    assert outcomes(suggestion, pay(300, "INV-1"), pay(300, "INV-1"), pay(300, "INV-2")) == ["allow", "review", "allow"]
    others = [pay(401), pay(-5), pay("30"), pay(31, warnings=["loop"]), pay(32, arguments={"currency": "KWD"})]
    assert set(outcomes(suggestion, *others, pay(33, **{"from": "intern"}))) == {"review"}


def test_a_currency_under_an_unknown_name_is_pinned_too():
    lines = [
        line("zahle", {"betrag": size * n, "waehrung": code})
        for code, size in (("EUR", 1), ("JPY", 100))
        for n in range(1, 21)
    ]

    pins = [each.rule["when"]["arguments"] for each in suggested(lines)]

    assert sorted((each["waehrung"], each["betrag"]["at_most"]) for each in pins) == [("EUR", 20), ("JPY", 2000)]


def test_it_takes_twenty_like_verdicts_without_warnings():
    assert [len(suggested(payments(count))) for count in (19, 20)] == [0, 1]
    assert suggested([*payments(19), pay(40, warnings=["loop"]), pay(41, arguments={"currency": "GBP"})]) == []


@pytest.mark.parametrize(
    "objection",
    [
        {"verdict": "reject"},
        {"verdict": "revoke"},
        {"edit": {"arguments": {"amount": 1}}},
        {"verdict": "wrong", "kind": "spot_check"},
    ],
)
def test_an_objection_lowers_the_limit_or_ends_the_suggestion(objection):
    [lower] = suggested([*payments(), pay(320, **objection)])

    assert "under 300 EUR" in lower.claim
    assert suggested([*payments(), pay(20, **objection)]) == []


@pytest.mark.parametrize(
    ("rules", "place"),
    [
        ("{when: {tool: drop}, then: deny}, {when: {kind: action}, then: review}, {then: deny}", 1),
        ("{when: {arguments: {amount: {over: 5000}}}, then: deny}", 1),
        ("{when: {arguments: {amount: {over: 0}}}, then: review}, {when: {tool: drop}, then: deny}", 0),
        ("{when: {arguments: {amount: {over: 0}}}, then: review}, {when: {phase: Audit}, then: deny}", None),
        ("{when: {tool: pay}, then: deny}", None),
        ("{when: {tool: pay}, then: allow}", None),
        ("{then: review, approvals: 2}", None),
        ("{then: review, role: approver}", None),
        ("{then: review, allow_self_approval: false}", None),
        ("{when: {count: {per: [agent], within: 1d, over: 1}}, then: review}", None),
    ],
)
def test_a_suggestion_overrides_nothing_but_one_plain_review(rules, place):
    assert [each.index for each in suggested(payments(), f"rules: [{rules}]")] == ([] if place is None else [place])


def test_a_rule_that_went_back_to_asking_is_not_overridden():
    assert suggested(payments(), "rules: [{then: allow, spot_check: 2%, max_error: 5%}]", stopped=True) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("sh", lambda n: {"command": f"rm build/{n}"}),
        ("sh", lambda n: {"input": f"rm build/{n}", "timeout": 5}),
        ("sh", lambda n: {"argv": ["ls"]}),
        ("sh", lambda n: "ls"),
        ("sh", lambda n: {}),
        ("sh", lambda n: {"script": f"job{n}", "budget": 1 + n % 3}),
        ("kill", lambda n: {"pid": 4000 + n}),
        ("fetch", lambda n: {"host": f"node{n}"}),
        ("write", lambda n: {"path": "notes.md", "content": f"Draft {n}"}),
        ("post", lambda n: {"channel": "ops", "message": f"Hello {n}"}),
        ("annotate", lambda n: {"ticket_id": f"T-10{n}", "comment": f"Seen {n}"}),
    ],
)
def test_a_free_form_tool_gets_no_blanket_rule(tool, arguments):
    assert suggested([line(tool, arguments(n)) for n in range(25)]) == []


def test_a_command_is_allowed_only_exactly():
    def run(command, **more):
        return line("sh", {"command": command, "description": f"Try {len(command)}", **more})

    [suggestion] = suggested([*(run('ls "a*" # b') for _ in range(20)), run("make"), run("make", sudo=True)])

    tried = (run('ls "a*" # b'), run('ls "ab" # b'), run('ls "a*" # b; reboot'), run('ls "a*" # b', sudo=True))
    assert outcomes(suggestion, *tried) == ["allow", "review", "review", "review"]


def test_a_small_set_of_values_lists_those_approved_often_and_no_unseen_pair():
    def restart(service, env, verdict="approve"):
        return line("restart", {"service": service, "env": env}, verdict)

    seen = {("api", "test"): 12, ("web", "test"): 10, ("db", "test"): 2, ("mail", "test"): 6, ("api", "live"): 6}
    lines = [restart(*pair) for pair, count in seen.items() for _ in range(count)]

    [suggestion] = suggested([*lines, restart("mail", "test", "reject")])

    assert suggestion.rule["when"]["arguments"] == {"env": "test", "service": ["api", "web"]}


def test_a_route_covers_only_its_two_agents():
    [suggestion] = suggested([line(to=to) for to in ("desk*", None) for _ in range(20)])

    assert suggestion.claim == "All 20 transfers from clerk to desk* were approved unchanged."
    assert outcomes(suggestion, line(to="desk*"), line(to="desk2"), line(to=None)) == ["allow", "review", "review"]


RULE = {"name": "no: #1", "when": {"tool": "on", "arguments": {"a b": ["1", 1e-07, "yes"]}}, "then": "allow"}
SOURCES = [
    "# A\nrules: []  # B\n# C\n",
    "rules: [ # A\n]",
    "# A\r\nrules:\r\n  # B\r\n  - then: deny  # C\r\n    reason: |\r\n      No.\r\n\r\n  # D\r\n  - {then: review}",
    "rules:\n-\n  when:\n    tool:\n    - a\n    - b\n  then: deny\n  # A\n\n# B\n",
    "rules: [{then: deny}, # A\n  {then: review},]\n",
    json.dumps({"rules": [{"then": "deny"}]}, indent="\t"),
    '{"rules": []}',
]


@pytest.mark.parametrize("source", SOURCES)
def test_a_rule_goes_into_any_layout_and_every_comment_stays(source):
    for index in range(len(read_policy(source).rules) + 1):
        edited, policy = with_rule(source, RULE, index)

        assert policy.rules[index].when.arguments == {"a b": {"is": ["1", 1e-07, "yes"]}}
        assert [mark for mark in "ABCD" if f"# {mark}" in edited] == [mark for mark in "ABCD" if f"# {mark}" in source]


def test_a_comment_stays_with_its_rule():
    edited, _ = with_rule("rules:\n  # Why\n  - then: review\n", {"then": "allow"}, 0)

    assert edited == "rules:\n  - then: allow\n  # Why\n  - then: review\n"


def test_a_layout_that_cannot_be_edited_is_refused():
    with pytest.raises(Conflict, match="by hand"):
        with_rule("rules: {then: deny}", RULE, 1)
