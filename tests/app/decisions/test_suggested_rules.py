import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.audit.verify import verify
from decisions.suggestions import counting, offering
from tests.support.clients import later, ok, refused
from tests.support.forms import forms_in

PAGE = "/p/support/policy/suggestions"
SOURCE = "# Ask about everything.\nrules:\n  - when: {kind: action}  # for now\n    then: review\n"


def credit(agent, number, amount=None):
    arguments = {"account_id": f"AC-{100 + number}", "amount": amount or 20 + number, "currency": "CHF"}
    return agent.act(tool="credit", arguments=arguments, task_ref=f"C-{number}")


@pytest.fixture
def suggestion(agent, admin):
    ok(admin.put("/policy", SOURCE))
    cards = [credit(agent, number)["review"] for number in range(20)]
    items = [{"review": card["id"], "digest": card["digest"], "verdict": "approve"} for card in cards]
    ok(admin.post("/verdicts", {"items": items}))
    [found] = admin.items("/policy/suggestions")
    return found


def test_an_admin_finds_a_suggestion_and_accepts_it_with_one_click(suggestion, project, agent, approver, admin):
    type(project).objects.update(suggested_rules=0)
    counting.run_due()
    assert [PAGE in who.browser.read("/") for who in (admin, approver)] == [True, False]
    assert credit(agent, 30)["status"] == "pending"

    page = admin.browser.read(PAGE)
    assert "All 20 credit requests under 40 CHF were approved unchanged." in page
    [accept] = [form for form in forms_in(admin.browser, page) if form.action.endswith("/accept")]
    assert "nothing to suggest" in accept.send(follow=True).text

    added = "".join(f"  {line}\n" for line in suggestion["source"].splitlines())
    assert ok(agent.get("/policy"))["source"] == SOURCE.replace("rules:\n", f"rules:\n{added}")
    assert [credit(agent, 31, amount)["status"] for amount in (30, 25)] == ["approved", "pending"]
    assert PAGE not in admin.browser.read("/")
    verify(project.pk)


def test_a_suggestion_that_was_dismissed_or_overtaken_changes_nothing(
    suggestion, project, agent, approver, admin, monkeypatch
):
    path = f"/policy/suggestions/{suggestion['key']}"
    refused(approver.post(f"{path}/accept", {"digest": suggestion["digest"]}), 403, "role_required")

    ok(admin.post(f"{path}/dismiss"))
    with later(minutes=5):
        counting.run_due()
    assert PAGE not in admin.browser.read("/")

    ok(admin.put("/policy", SOURCE + "# Changed.\n"))
    refused(admin.post(f"{path}/accept", {"digest": suggestion["digest"]}), 409, "stale")

    # A rejection comes after the suggestion has been found again, and before the lock is taken.
    [current], find, card = admin.items("/policy/suggestions"), offering.suggestions_for, credit(agent, 5, 3)
    monkeypatch.setattr(offering, "suggestions_for", lambda project: (find(project), admin.reject(card))[0])
    refused(admin.post(f"{path}/accept", {"digest": current["digest"]}), 409, "stale")
    assert (current["dismissed"], "credit" in ok(agent.get("/policy"))["source"]) == (True, False)


def test_a_project_with_too_few_verdicts_is_counted_without_loading_its_requests(project, agent, admin):
    ok(admin.put("/policy", SOURCE))
    for number in range(19):
        admin.approve(credit(agent, number))
    type(project).objects.update(suggested_rules=1)

    with CaptureQueriesContext(connection) as queries:
        counting.run_due()

    assert not [query for query in queries if "handoffs_handoff" in query["sql"]]
    assert type(project).objects.get().suggested_rules == 0


@pytest.fixture
def kept(suggestion, agent, admin, monkeypatch):
    """The background job has counted, and one more approval has come since."""
    monkeypatch.setattr(offering, "KEPT_FROM", 20)
    monkeypatch.setattr(offering, "_kept", {})
    counting.run_due()
    admin.approve(credit(agent, 20, 25))
    assert "All 20 credit" in admin.browser.read(PAGE)


def test_a_page_of_many_approvals_shows_the_last_count_until_it_is_asked_to_count_again(kept, admin):
    assert "Count again" in admin.browser.read(PAGE)
    assert admin.items("/policy/suggestions")[0]["approvals"] == 21
    recounted = admin.browser.read(f"{PAGE}?recount=1")
    assert ("All 21 credit" in recounted, "Count again" in recounted) == (True, False)


@pytest.mark.once
@pytest.mark.parametrize("change", ["objection", "erasure", "policy"])
def test_the_last_count_is_not_shown_once_it_is_outdated(kept, agent, admin, change):
    if change == "objection":
        admin.reject(credit(agent, 21, 25))
    elif change == "erasure":
        ok(admin.post("/tasks/C-19/erase", {"confirm": "C-19"}))
    else:
        ok(admin.put("/policy", "rules: []"))

    assert "Count again" not in admin.browser.read(PAGE)
