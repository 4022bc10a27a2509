"""A sign-off shows the evidence for each acceptance check, and what changed since it was sent back."""

import re

import pytest

from decisions.cards import signoff_cards
from tests.app.pages.test_what_was_allowed import words
from tests.support.clients import ok, refused

PRICES, NOTICE = "Prices match the quote", "The notice period is stated"
BOTH = "The tests pass and the linter is clean"


@pytest.fixture(autouse=True)
def phases(admin):
    ok(admin.put("/phases", {"phases": [{"name": "Drafting", "acceptance": [PRICES, NOTICE, BOTH]}, "Send"]}))


def work(agent, **fields):
    return agent.hand_off(kind="note", action=None, **fields)


def ask(agent, **body):
    return ok(agent.post("/tasks/SUP-1/signoffs", body))


def record(person, card):
    return person.browser.read(f"/p/support/signoffs/{card['id']}")


def section(page, name):
    """The words from the element with this id to the next heading."""
    return words(re.split(r"<h3>(?!Since)|</section>", page.partition(f'id="{name}"')[2].partition(">")[2])[0])


def test_each_criterion_shows_only_the_checks_and_artifacts_that_are_about_it(agent, approver):
    artifacts = [
        {"path": "drafts/lease.md", "content": "Rent: 900"},
        {"path": "notice.md", "content": "60 days", "summary": NOTICE},
        {"path": "prices.md", "content": "900", "summary": "Prices do not match the quote"},
    ]
    checks = [
        {"claim": PRICES, "result": "passed", "source": "lease.md, clause 1"},
        {"claim": "The tests pass", "result": "passed"},
        {"claim": "The insurer is solvent", "result": "not_performed"},
        {"claim": "The address is right", "result": "failed"},
    ]
    work(agent, artifacts=artifacts, checks=checks)
    card = ask(agent)

    for page in (approver.browser.read("/"), record(approver, card)):
        prices, notice, both = re.split(f"{NOTICE}|{BOTH}", section(page, "acceptance"))
        assert "drafts/lease.md is named as the source of the check" in prices
        assert ("notice.md says so in its summary" in notice, "lease.md" in notice) == (True, False)
        assert "One part passed: The tests pass" in both
        assert "prices.md" not in prices + notice + both
        unchecked = section(page, "not-checked")
        assert [text in unchecked for text in (PRICES, NOTICE, BOTH, "The insurer")] == [False, True, True, True]
        assert "The address is right" in section(page, "other-failures")
        assert "Since it was sent back" not in page


def test_a_check_of_an_earlier_version_is_pointed_out(agent, approver):
    lease = {"path": "lease.md", "content": "Rent: 900"}
    work(agent, artifacts=lease, verified={"claim": PRICES, "source": "lease.md"})
    work(agent, artifacts=lease, summary="Sent again")
    ask(agent)
    assert "sent after the check" not in approver.browser.read("/")

    work(agent, artifacts=lease | {"content": "Rent: 990"})

    assert "This version was sent after the check." in approver.browser.read("/")


def test_a_returned_sign_off_shows_the_reason_and_what_changed_since(agent, approver):
    def lease(days):
        return {"path": "lease.md", "content": f"Rent: 900\n\nNotice: {days}\n\nLaw: Swedish\n"}

    work(agent, artifacts=[lease("tbd"), {"path": "quote.txt", "content": "900"}, "plan.pdf"], verified=PRICES)
    agent.hand_off(phase="Send", artifacts={"path": "cover.txt", "content": "Dear landlord"})
    first = ask(agent)
    comments = [
        {"artifact": "lease.md", "line": 3, "text": "Say how many days"},
        {"artifact": "lease.md", "line": 5, "text": "Name the court"},
        {"artifact": "cover.txt", "line": 1, "text": "Use their name"},
    ]
    approver.verdict(first, "reject", reason="Clause 2 is <b>blank</b>", comments=comments)
    work(agent, artifacts=lease("thirty"))
    work(agent, artifacts=[lease("sixty"), {"path": "terms.txt", "content": "Standard"}], verified=NOTICE)
    card = ask(agent)
    on_card = approver.browser.read("/")
    approver.verdict(card, "approve", reason="Good enough")
    work(agent, artifacts=lease("ninety"))

    for page in (on_card, record(approver, card)):
        since = section(page, "since")
        assert "approver (by personal key) sent it back" in since
        assert "Clause 2 is &lt;b&gt;blank" in page
        assert (f"{NOTICE}Last time: not checked" in since, PRICES in since) == (True, False)
        assert [days in since for days in ("tbd", "thirty", "sixty", "ninety")] == [True, False, True, False]
        assert re.search("Line changed.*Say how many days.*Line not changed.*Name the court", since)
        for row in ("Changed lease.md", "New terms.txt", "The same quote.txt", "Cannot compare plan.pdf"):
            assert row in since
        assert re.search("Not sent again ?cover.txt.*Use their name", since)
    assert "Since it was sent back" not in record(approver, first)
    ask(agent)
    assert "Since it was sent back" not in approver.browser.read("/")


def test_a_sign_off_that_returns_unchanged_says_so(agent, approver):
    work(agent, artifacts={"path": "lease.md", "content": "Notice: tbd"})
    approver.verdict(ask(agent), "reject", reason="Clause 2 is blank")

    ask(agent, summary="All fixed")

    assert "No result and no artifact has changed since then." in approver.browser.read("/")


def test_a_card_stored_without_partial_checks_keeps_its_digest_until_the_work_changes(agent, approver, monkeypatch):
    snapshot = signoff_cards.snapshot

    def as_first_released(task, summary):
        shown = snapshot(task, summary)
        for row in shown["checks"]:
            row.pop("parts", None)
        return shown

    work(agent, verified="The tests pass")
    with monkeypatch.context() as patch:
        patch.setattr(signoff_cards, "snapshot", as_first_released)
        card = ask(agent)

    work(agent, summary="Still waiting")
    assert ask(agent)["digest"] == card["digest"]
    assert BOTH in section(approver.browser.read("/"), "acceptance")

    work(agent, verified=PRICES)
    assert "One part passed" in approver.browser.read("/")
    seen = agent.reread(card)
    work(agent, verified="The linter is clean")
    refused(approver.try_verdict(seen, "approve", reason="Fine"), 409, "stale")
