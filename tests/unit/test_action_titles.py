"""What an action's title says with no set-up, and which of its arguments identify something."""

import pytest

from handoffs.actions.identifiers import identifiers_of
from handoffs.actions.titles import default_title
from handoffs.document import Document


def title(tool, arguments, **said):
    return default_title(Document(kind="action", tool=tool, arguments=arguments, **said))


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("refund", {"amount": 640, "currency": "USD", "order": "ZX-7740"}, "Refund 640 USD · order ZX-7740"),
        (
            "issueRefund",
            {"refund": {"amount": 12.5, "currency": "eur"}, "order": {"id": 88}, "reason": "It arrived broken"},
            "Issue refund 12.50 EUR · order 88",
        ),
        (
            "send_email",
            {"to": ["a@example.com", "b@example.com"], "subject": "Your order", "body": "Hello"},
            "Send email · to a@example.com and 1 more · “Your order”",
        ),
        (
            "deploy",
            {"service": "api", "version": "2.4.1", "environment": "production", "force": True},
            "Deploy · force · service api · version 2.4.1 · environment production",
        ),
        (
            "run_sql",
            {"database": "shop", "query": "DELETE FROM carts"},
            "Run SQL · “DELETE FROM carts” · database shop",
        ),
        (
            "mcp__github__merge_pull_request",
            {"owner": "acme", "repo": "shop", "pullNumber": 42},
            "Merge pull request · pull 42 · acme/shop · via github",
        ),
        ("close_ticket", {"ticketId": "HD-19", "status": "solved"}, "Close ticket · ticket HD-19 · status solved"),
        ("reset_login", {"user": "u7", "new_password": "hunter2", "trace_id": "9f"}, "Reset login · user u7"),
        ("Bash", {"command": "make deploy\nmake smoke"}, "make deploy …"),
        ("run", {"command": ["rm", "a b"], "directory": "/srv"}, "rm 'a b'"),
        ("Write", {"file_path": "src/pay.py", "content": "x"}, "Write src/pay.py"),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a.py\n"}, "Change a.py"),
        ("set_flag", {"flag": "checkout", "enabled": False}, "Set flag · flag checkout · enabled: no"),
        ("ExitPlanMode", {"plan": "# Add retries\n\n1. Wrap the call"}, "Plan: Add retries"),
        ("lookup", "ZX-1", "Lookup · ZX-1"),
        ("sync", {}, "sync"),
    ],
)
def test_a_title_says_what_is_asked(tool, arguments, expected):
    assert title(tool, arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"amount_cents": 64000, "currency": "usd"}, "Pay 640.00 USD"),
        ({"amountInCents": 5}, "Pay 5 cents"),
        ({"amount_minor": 6400, "currency": "JPY"}, "Pay 6400 JPY"),
        ({"amount_minor": 6400, "currency": "KWD"}, "Pay 6.400 KWD"),
        ({"amount_minor": 6400, "currency": "ISK"}, "Pay 6400 minor units (ISK)"),
        ({"amount": 6400, "unit": "cents", "currency": "EUR"}, "Pay 64.00 EUR"),
        ({"amount_micros": 6400000, "currency": "USD"}, "Pay 6400000 micros (USD)"),
        ({"amount": "1,500.00", "currency": "GBP"}, "Pay 1,500.00 GBP"),
        ({"amount_usd": "19.99"}, "Pay 19.99 USD"),
        ({"fee": 3, "amount": 640, "currency": "USD"}, "Pay 640 USD · fee 3 USD"),
        (
            {"amount": 6400, "currency": "usd", "charge": "ch_3Nk8x2"},
            "Pay 6400 (USD, may be in cents) · charge ch_3Nk8x2",
        ),
    ],
)
def test_minor_units_are_converted_only_when_that_is_certain(arguments, expected):
    assert title("pay", arguments) == expected


def test_a_generic_sentence_does_not_make_rows_alike():
    for tool, name in (("refund", "order"), ("Bash", "command"), ("Edit", "file_path"), ("frob", "widget")):
        titles = {title(tool, {"amount": 5, name: f"{'x' * 70}{n}"}, summary="Please approve") for n in range(20)}
        assert len(titles) == 20


def test_a_hooks_summary_is_kept_unless_it_hides_part_of_the_command():
    assert title("git_push", {"remote": "origin"}, summary="Push to origin: main") == "Push to origin: main"
    assert title("Bash", {"command": "cd web\nmake"}, summary="cd web …") == "cd web …"
    assert title("Bash", {"command": "ls ; rm -r data"}, summary="ls") == "ls ; rm -r data"


def test_a_value_cannot_pose_as_another_part_of_the_title():
    assert title("refund", {"order": "A-1” · amount 5"}) == 'Refund · order “A-1" · amount 5”'


def named(arguments):
    return {(each.name, each.value) for each in identifiers_of(arguments) if each.identifies}


@pytest.mark.parametrize(
    "arguments", [{"order_id": 77}, {"orderNumber": "#77"}, {"order": {"id": 77.0}}, {"input": {"order_ids": ["77"]}}]
)
def test_an_identifier_is_the_same_however_it_is_spelt(arguments):
    assert named(arguments) == {("order", "77")}


def test_common_values_identify_nothing():
    common = {"amount": 640, "currency": "USD", "status": "open", "region": "eu-west-1", "order": "desc", "to": "done"}
    more = {"reason_code": "R-100", "from": "help@example.com", "tenant_id": "t-900", "customer": "n/a", "dry": True}
    assert named(common | more) == set()
