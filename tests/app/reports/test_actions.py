import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.audit.verify import Head, verify
from decisions.lifecycle import deadlines
from handoffs import clock
from handrail.reports import actions, pages
from tests.app.db.test_history_costs_nothing import count_steps
from tests.app.reports.reading import POLICY, refund, reported, rows_of
from tests.app.retention.ageing import prune
from tests.support.clients import later, ok, refused

pytestmark = pytest.mark.usefixtures("policy")
PAGE = "/p/support/report"
WHO = ("state", "decision", "decided_through", "decided_by", "rule", "rule_number", "policy_version")
SMALL = "Small (under 50) refunds"


def picked(action, *names):
    return tuple(action[name] for name in names)


@pytest.fixture
def story(agent, reviewer, approver):
    """One task for each way in which an action can be decided and end."""
    paid = refund(agent, "allowed", 20, operation_key="pay-1")
    ok(agent.start(paid))
    ok(agent.result(paid, result={"receipt": "007"}))
    large = refund(agent, "two", 5000)
    reviewer.approve(large)
    ok(agent.start(approver.approve(large)))
    ok(agent.result(large, "failed"))
    reviewer.approve(refund(agent, "edited", 500), edit={"arguments": {"order": "edited", "amount": 300}})
    reviewer.reject(refund(agent, "rejected", 500), "The parcel arrived")
    agent.act("payer", "drop_table", task_ref="denied")
    revoked = reviewer.approve(refund(agent, "revoked", 500))
    ok(approver.post(f"/handoffs/{revoked['id']}/withdraw", {"reason": "Wrong order"}))
    ok(agent.post(f"/handoffs/{refund(agent, 'withdrawn', 500)['id']}/withdraw"))
    agent.act("payer", "send_mail", task_ref="pending")
    agent.act("payer", "lookup", task_ref="observed", observed=True)
    agent.hand_off(task_ref="transfer")
    refund(agent, "unanswered", 500)
    refund(agent, "unused", 20)
    approver.approve(refund(agent, "granting", 500), standing={"when": {"tool": "refund"}, "uses": 1})
    refund(agent, "standing", 400)


def test_each_action_says_who_decided_it_under_which_rule_and_how_it_ended(story, viewer):
    found = reported(viewer)

    assert {ref: picked(action, *WHO) for ref, action in found.items()} == {
        "allowed": ("allowed", "approved", "rule", [], SMALL, 1, 2),
        "two": ("approved", "approved", "people", ["reviewer", "approver"], "Large refunds", 2, 2),
        "edited": ("approved", "approved", "person", ["reviewer"], "Refunds", 3, 2),
        "rejected": ("rejected", "rejected", "person", ["reviewer"], "Refunds", 3, 2),
        "denied": ("denied", "rejected", "rule", [], "drop_table", 4, 2),
        "revoked": ("revoked", "approved", "person", ["reviewer"], "Refunds", 3, 2),
        "withdrawn": ("withdrawn", None, None, [], "Refunds", 3, 2),
        "pending": ("pending", None, None, [], "No rule matched", None, 2),
        "observed": ("observed", None, None, [], "", None, None),
        "unanswered": ("pending", None, None, [], "Refunds", 3, 2),
        "unused": ("allowed", "approved", "rule", [], SMALL, 1, 2),
        "granting": ("approved", "approved", "person", ["approver"], "Refunds", 3, 2),
        "standing": ("standing", "approved", "standing_approval", ["approver"], "Refunds", 3, 2),
    }
    assert found["standing"]["standing_approval"] == "S-1"
    assert picked(found["allowed"], "result", "result_value", "attempts") == ("succeeded", {"receipt": "007"}, 1)
    assert (found["two"]["result"], found["edited"]["result"]) == ("failed", None)
    assert [ref for ref, action in found.items() if action["edited"]] == ["edited"]
    assert found["edited"]["edited_by"] == ["reviewer"]
    assert [found["edited"][name]["amount"] for name in ("arguments", "edited_arguments")] == [500, 300]
    assert found["rejected"]["reason"] == "The parcel arrived"
    assert picked(found["revoked"], "ended_by", "end_reason") == ("approver", "Wrong order")

    with later(days=2):
        deadlines.run_due()
    expired = reported(viewer, state="expired")

    assert set(expired) == {"two", "edited", "unanswered", "unused", "granting", "standing"}
    for ref, action in expired.items():
        assert picked(action, *WHO[1:], "edited", "decided_at") == picked(found[ref], *WHO[1:], "edited", "decided_at")


def test_the_page_and_the_csv_tell_the_same_story_and_name_a_head_that_verifies(story, project, viewer):
    page, rows = viewer.browser.read(PAGE), rows_of(viewer.browser.get(f"{PAGE}/actions.csv"))
    words = " ".join(re.sub(r"<[^>]+>", "", page).split())

    for phrase in (
        *("13 actions", "Approved by reviewer and approver", "Standing approval S-1 of approver", "Denied by a rule"),
        *("Edited by reviewer", "Revoked by approver", "Rule 2 of policy version 2", "This is the end of the list"),
    ):
        assert phrase in words
    assert [(row["task_ref"], row["state"]) for row in rows] == [
        (ref, action["state"]) for ref, action in reported(viewer).items()
    ]
    assert picked(rows[1], "decided_by", "edited", "ended_at") == ("reviewer, approver", "no", "")
    assert rows == rows_of(viewer.get("/reports/actions.csv"))
    head = re.findall(r"handrail verify --head ([\w:]+)", page)[0]
    assert {row["log_head"] for row in rows} == {head}
    assert str(verify(project.pk, [Head.read(head)])) == head


def test_the_version_is_the_one_that_last_judged_the_request(agent, reviewer, admin):
    waiting, edited = refund(agent, "waiting", 500), refund(agent, "edited", 500)
    refund(agent, "before", 20)
    pause = ok(admin.post("/pauses", {"tool": "refund", "reason": "Checking"}))
    refund(agent, "held", 20)
    ok(admin.put("/policy", POLICY.replace("name: Refunds", "name: Other refunds")))
    ok(admin.request("DELETE", f"/pauses/{pause['id']}"))
    deadlines.run_due()
    reviewer.approve(waiting)
    reviewer.approve(edited, edit={"arguments": {"order": "edited", "amount": 300}})
    ok(admin.put("/policy", "rules: []"))

    assert {ref: picked(action, "rule", "policy_version") for ref, action in reported(admin).items()} == {
        "waiting": ("Refunds", 2),
        "edited": ("Other refunds", 3),
        "before": (SMALL, 2),
        "held": (SMALL, 3),
    }


def test_a_rule_is_found_beside_totals_doubts_and_reasons(agent, admin):
    source = """
    rules:
      - {name: Few, when: {tool: refund, count: {within: 1h, at_most: 1}}, then: allow}
      - {name: More, when: {tool: refund}, then: review, reason: "Mind that rule 1 (Few) allows it. Be strict"}
      - {when: {tool: credit, arguments: {amount: {over: 5}}}, then: review}
      - {name: Lookups, when: {tool: lookup}, then: allow}
    """
    ok(admin.put("/policy", source))
    refund(agent, "first", 1)
    refund(agent, "second", 1)
    agent.act("payer", "credit", {}, task_ref="doubt")
    agent.act("payer", "lookup", task_ref="stranger")
    agent.act("stranger", "lookup", task_ref="stranger")

    assert {ref: picked(action, "rule_number", "rule") for ref, action in reported(admin).items()} == {
        "first": (1, "Few"),
        "second": (2, "More"),
        "doubt": (3, "credit, amount over 5"),
        "stranger": (None, "The agent does not own the task"),
    }


def test_an_erased_task_is_listed_without_its_content(story, admin):
    before = reported(admin)
    erased = ("allowed", "rejected", "revoked", "edited", "standing")
    for ref in erased:
        ok(admin.post(f"/tasks/{ref}/erase", {"confirm": ref}))
    after = reported(admin)

    kept = ("decision", "decided_through", "decided_by", "decided_at", "policy_version", "edited_by", "result")
    for ref in erased:
        assert picked(after[ref], *kept) == picked(before[ref], *kept)
        assert picked(after[ref], "content", "title", "arguments", "result_value") == ("erased", "", None, None)
    for text in (admin.browser.read(PAGE), admin.get("/reports/actions.csv").text):
        assert not any(words in text for words in ("The parcel", "Wrong order", "receipt", "pay-1"))
    assert admin.browser.read(PAGE).count("Erased content") == len(erased)


def test_a_pruned_task_keeps_its_tool_its_rule_its_verdicts_and_its_result(story, project, agent, admin):
    with later(days=2):
        deadlines.run_due()
    before, times = reported(admin), ok(admin.get("/reports/verdict-times"))
    with later(days=40):
        prune()
    after = reported(admin)

    gone = {"title": "", "reason": "", "end_reason": "", "operation_key": "", "content": "pruned"}
    gone |= dict.fromkeys(("arguments", "edited_arguments", "result_value"))
    assert after == {ref: action if ref == "pending" else action | gone for ref, action in before.items()}
    assert ok(admin.get("/reports/verdict-times"))["by_rule"] == times["by_rule"]
    assert admin.browser.read(PAGE).count("Pruned content") == 12
    verify(project.pk, [])

    agent.act("payer", arguments={"amount": 7}, task_ref="rejected")
    assert picked(reported(admin)["rejected"], "content", "arguments") == ("kept", {"amount": 7})


def test_text_stays_text(agent, reviewer):
    arguments = {"card": "0012345678901234567890", "note": "a;=1+1\n<b>Größe</b>"}
    reviewer.reject(agent.act("=agent", "@tool", arguments, task_ref="007", operation_key="1e5"), "-1\r\n返金")

    [row] = rows_of(reviewer.get("/reports/actions.csv"))

    texts = picked(row, "task_ref", "agent", "tool", "operation_key", "reason")
    assert texts == ("'007", "'=agent", "'@tool", "'1e5", "'-1 返金")
    assert json.loads(row["arguments"]) == arguments
    assert "<b>Größe" not in reviewer.browser.read(PAGE)


def test_a_period_has_whole_days_even_if_the_clock_was_set_back(agent, viewer):
    midnight, tick = datetime(2090, 3, 1, tzinfo=UTC), timedelta.resolution
    moments = {"after": timedelta(days=1), "last": timedelta(days=1) - tick, "before": -tick, "first": timedelta()}
    for ref, offset in moments.items():
        with clock.at(midnight + offset):
            refund(agent, ref, 20)

    response = viewer.browser.get(f"{PAGE}/actions.csv?since=2090-03-01&until=2090-03-01")

    assert [row["task_ref"] for row in rows_of(response)] == ["last", "first"]
    assert "support-actions-from-2090-03-01-to-2090-03-01.csv" in response.headers["content-disposition"]
    assert list(reported(viewer, since="2090-03-01", until="2090-03-02")) == ["last", "first"]


def test_a_long_list_comes_in_parts_and_none_is_lost(agent, viewer, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_LENGTH", 2)
    monkeypatch.setattr(actions, "BATCH", 2)
    refs = [f"T-{number}" for number in range(5)]
    for ref in refs:
        refund(agent, ref, 20)

    parts = [viewer.browser.read(f"{PAGE}?page={number}") for number in (1, 2, 3)]
    first = ok(viewer.get("/reports/actions", limit=3))

    assert [re.findall(r"<bdi>(T-\d)</bdi>", part) for part in parts] == [refs[:2], refs[2:4], refs[4:]]
    assert "Actions 3 to 4 of 5" in parts[1]
    assert ["The list goes on" in part for part in parts] == [True, True, False]
    assert "Actions 1 to 5 of 5" in viewer.browser.read(f"{PAGE}?long=1")
    assert [row["task_ref"] for row in rows_of(viewer.get("/reports/actions.csv"))] == refs
    assert list(reported(viewer, cursor=first["next"])) == refs[3:]


def test_the_csv_makes_no_query_for_each_row(story, viewer):
    with CaptureQueriesContext(connection) as queries:
        assert len(rows_of(viewer.get("/reports/actions.csv"))) == 13

    tables = ("handoffs_handoff", "decisions_review", "decisions_verdict", "handoffs_task")
    assert [sum(f'FROM "{table}"' in each["sql"] for each in queries) for table in tables] == [2, 1, 1, 0]
    assert sum('"handoffs_event"."data"' in each["sql"] for each in queries) == 1


@pytest.mark.once
def test_a_short_period_reads_no_more_when_there_is_more_around_it(project, agent, reviewer, monkeypatch):
    monkeypatch.setattr("handrail.audit.times.SPARE_EVENTS", 0)

    def work_on(day, count):
        with clock.at(datetime(2090, 3, day, 12, tzinfo=UTC)):
            for number in range(count):
                reviewer.approve(refund(agent, f"T-{day}-{number}", 500))

    def steps_for(day):
        def read():
            query = f"?since=2090-03-{day:02}&until=2090-03-{day:02}"
            assert "2 actions" in reviewer.browser.read(PAGE + query)
            assert len(rows_of(reviewer.browser.get(f"{PAGE}/actions.csv{query}"))) == 2

        count_steps(steps := {}, "report", read)
        return steps["report"]

    work_on(1, 2)
    work_on(2, 2)
    work_on(3, 2)
    # The search for the period's ends takes a few more steps as the log doubles, so it is left out of the count.
    times = {}
    monkeypatch.setattr("handrail.audit.times._time_of", lambda project, seq: times[seq])
    times.update(project.events.values_list("seq", "at"))
    alone = steps_for(2)
    work_on(4, 12)
    work_on(5, 2)
    work_on(6, 12)
    times.update(project.events.values_list("seq", "at"))

    assert steps_for(5) - alone < 3 * 12  # Reading a row takes at least three steps.


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("since=01/02/2026", "year-month-day"),
        ("since=2026-03-02&until=2026-03-01", "is after the “To” date"),
        ("until=9999-12-31", "from 1970 to 2999"),
        ("state=fine", "no such state"),
    ],
)
def test_a_bad_period_is_explained(viewer, query, words):
    for path in (PAGE, f"{PAGE}/actions.csv"):
        response = viewer.browser.get(f"{path}?{query}")
        assert (response.status_code, words in response.text) == (422, True)


def test_the_api_names_a_bad_parameter(viewer):
    for query in ({"since": "soon"}, {"since": "2026-03-02", "until": "2026-03-01"}, {"state": "fine"}):
        response = viewer.get("/reports/actions", **query)
        assert f"`{next(iter(query))}`" in refused(response, 400, "invalid_field")["detail"]
