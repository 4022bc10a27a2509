import pytest

from decisions.policy.rules import Request
from decisions.standing.offers import offers_for, round_up
from decisions.standing.terms import read_terms
from handoffs.errors import Invalid

WHEN = {"tool": "x"}


def action(tool, arguments, sender="bot"):
    return Request("action", sender, "", tool, arguments)


@pytest.mark.parametrize(
    ("standing", "field"),
    [
        *((each, "") for each in ("1h", [WHEN], True)),
        *(({"for": "1h", "when": each}, ".when") for each in ({}, None, "refund", {"tool": ["x" * 200] * 60})),
        ({"for": "1h", "when": {"arguments": {"key": "ghp_" + "a1B2" * 9}}}, ".when"),
        ({"for": "1h", "when": {"arguments": {"n": {"under": "5"}}}}, ".when.arguments.n.under"),
        ({"for": "1h", "when": WHEN, "until": "never"}, ".until"),
        *(({"when": WHEN, "for": each}, ".for") for each in (None, "", "8d", "0s", "-1h", "forever", 3600, {})),
        *(({"when": WHEN, "uses": each}, ".uses") for each in (0, -1, 1.5, "3", True, 10**20)),
        *(({"when": WHEN, "for": "1h", "task": each}, ".task") for each in ("", " ", ["T"])),
    ],
)
def test_bad_terms_are_refused_with_their_field(standing, field):
    with pytest.raises(Invalid) as refusal:
        read_terms(standing)

    assert refusal.value.details["field"] == f"standing{field}"


def test_one_with_no_time_lasts_a_day():
    assert read_terms({"when": WHEN, "uses": 3}).seconds == read_terms({"when": WHEN, "task": True}).seconds == 86_400


def test_an_amount_is_rounded_up():
    assert [round_up(each) for each in (0.07, 1, 12.4, 42, 50, 50.01, 120, 9999)] == [
        0.075,
        1,
        15,
        50,
        50,
        75,
        150,
        10_000,
    ]


@pytest.mark.parametrize(
    ("tool", "arguments", "what", "covered", "not_covered"),
    [
        (
            "refund",
            {"order": "A-1", "amount": 42.1, "currency": "USD", "customer": "Ann", "method": "card"},
            "refund up to 50 USD",
            [{"order": "B-2", "amount": 50, "customer": "Bo"}],
            [{"amount": 51}, {"amount": -900}, {"amount": "5"}, {"currency": "KWD"}, {"method": "cash"}, {"iban": "X"}],
        ),
        (
            "pay",
            {"invoice_id": "I-1", "payee": "Acme", "destination_id": "D-1", "amount_cents": 1800, "currency": "eur"},
            "pay up to 20.00 EUR",
            [{"invoice_id": "I-2"}],
            [{"payee": "Other"}, {"destination_id": "D-2"}],
        ),
        (
            "Bash",
            {"command": "rm build/*.[oa]", "description": "Clean"},
            "this command",
            [{"description": "Tidy", "timeout": 5}],
            [
                {"command": "rm build/x.o"},
                {"command": "rm build/*.[oa] /"},
                {"command": "RM build/*.[oa]"},
                {"sudo": True},
            ],
        ),
        (
            "Edit",
            {"file_path": "src/a.py", "old_string": "", "new_string": "b"},
            "Edit on src/a.py",
            [{"old_string": "c", "new_string": "d"}],
            [{"file_path": "src/b.py"}],
        ),
        ("restart", {"unit": {"name": "007"}}, "this exact call of restart", [], [{"unit": {"name": 7}}]),
        ("sync", None, "this exact call of sync", [], [{"force": True}]),
    ],
)
def test_an_offer_covers_the_like_and_nothing_else(tool, arguments, what, covered, not_covered):
    [offer, _] = offers_for(action(tool, arguments))

    assert offer.what == what
    assert all(offer.when.fits(action(tool, (arguments or {}) | change)) for change in covered)
    assert not any(offer.when.fits(action(tool, (arguments or {}) | change)) for change in not_covered)
    assert not offer.when.fits(action(tool, arguments, sender="another"))


@pytest.mark.parametrize("name", ["*", "＊", "[a-z]", "?"])
def test_a_name_in_an_offer_is_never_a_pattern(name):
    [of_tool, _], [of_route, *_] = offers_for(action(name, {})), offers_for(Request("transfer", name, name))

    assert not of_tool.when.fits(action("x", {}))
    assert not of_route.when.fits(Request("transfer", "x", name))
    assert not of_route.when.fits(Request("transfer", name, "x"))


@pytest.mark.parametrize(
    "arguments",
    [{"hosts": ["a"]}, {"password": "x"}, {"booking": "B-1"}, {"amount": "5"}, {"amount": 5, "fee": 1}, "text"],
)
def test_there_is_no_offer_where_the_like_cannot_be_pinned(arguments):
    assert list(offers_for(action("go", arguments))) == []
