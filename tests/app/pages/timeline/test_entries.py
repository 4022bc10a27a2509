import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from handrail.pages.timeline import paging
from tests.app.pages.timeline.reading import TASK, entry, link, marked, numbers, outline, text_of
from tests.support.clients import ok

TEN = "ab bc cd de ef fg gh hi ij jk"


def test_a_delegation_and_its_return_link_each_other_across_pages(agent, observe, read, short_pages):
    agent.delegate("lead", "worker", "Find the rent")
    agent.delegate("lead", "other", "Find the term")
    observe("ab bc cd de")
    agent.report("worker", "It is 900")

    first = read(link(entry(read(), "handoff-7"), "reports on #1"))
    assert (marked(first), 7 in numbers(first)) == (["handoff-1"], False)
    assert marked(read(link(entry(first, "handoff-1"), "returned in #7"))) == ["handoff-7"]
    assert "still open" in entry(first, "handoff-2")
    assert "still open" not in entry(first, "handoff-1")


@pytest.mark.once
def test_a_return_that_waits_or_was_rejected_leaves_its_delegation_open(agent, admin, read):
    ok(admin.put("/policy", "rules:\n- {when: {kind: return}, then: review}\n- {then: allow}"))
    agent.delegate("lead", "worker", "Find the rent")
    report = agent.report("worker")
    assert "still open: its report waits for review in #2" in entry(read(), "handoff-1")
    admin.reject(report)
    assert "still open: no return yet" in entry(read(), "handoff-1")


def test_verdicts_and_operations_sit_where_they_happened(agent, reviewer, read):
    action = agent.act()
    transfer = agent.hand_off()
    reviewer.reject(transfer)
    action = reviewer.approve(action, edit={"arguments": {"amount": 50}})
    ok(agent.start(action, {"amount": 50}))
    page = read()

    assert outline(page) == [1, 2, "reviewer edited and approved handoff 1", "Attempt 1 of handoff 1 was granted"]
    assert "by reviewer" in text_of(entry(page, "handoff-2"))
    assert re.findall(r"Allowed instead: .*?(\d+)", text_of(entry(page, "handoff-1"))) == ["50"]


@pytest.mark.once
def test_revoking_does_not_hide_the_approval(agent, reviewer, read):
    transfer = reviewer.approve(agent.hand_off())
    reviewer.browser.post(f"/p/support/handoffs/{transfer['id']}/revoke", reason="Too soon")
    assert outline(read()) == [1, "reviewer approved handoff 1", "reviewer withdrew handoff 1"]


def test_paging_either_way_meets_every_entry_once(agent, approver, observe, read, short_pages):
    approver.approve(agent.propose("Before the task"))
    observe("ab bc cd de ef")
    approver.approve(agent.propose("For the whole project"))
    observe("fg gh hi ij jk")
    everything = [1, 2, 3, 4, 5, "approver decided D-2", 6, 7, 8, 9, 10]

    back, query = [], ""
    while query is not None:
        page = read(query)
        back, query = outline(page) + back, link(page, "Show what came before")
    onward, query = [], link(read(), "The start")
    while query is not None:
        page = read(query)
        onward, query = onward + outline(page), link(page, "Show what came after")
    assert back == onward == everything


def test_every_entrys_link_marks_it_after_it_has_left_the_latest_page(agent, approver, observe, read, monkeypatch):
    observe("ab ab ab")
    approver.approve(agent.propose("For the whole project"))
    approver.browser.post("/p/support/comment/SUP-1", text="Why?")
    links = re.findall(r'href="(\?[^"]*#([\w-]+))" title="Link to this entry"', read())
    observe("bc cd de ef fg")
    monkeypatch.setattr(paging, "PAGE_LENGTH", 5)

    assert len(links) == 5
    for address, anchor in links:
        assert marked(read(address)) == [anchor]
    assert '<details id="fold-2" open>' in read("?handoff=3")
    assert '<details id="fold-2">' in read("?handoff=1")


def test_a_link_to_nothing_or_to_another_tasks_entry_says_so(observe, read):
    observe("ab")
    other = observe("ab", "Elsewhere", task_ref="SUP-2")
    assert "This timeline has no handoff 99999999999." in read("?handoff=99999999999")
    page = read(f"?event={other.seq}")
    assert ("no such entry" in page, "Elsewhere" in page, numbers(page)) == (True, False, [1])
    for query in ("?before=1", "?after=9999", "?handoff=x&with=-1&go=", f"?after={other.seq}"):
        assert numbers(read(query)) == [1]


@pytest.mark.once
def test_a_typed_number_leads_to_its_entry(observe, viewer):
    observe("ab bc")
    assert viewer.browser.get(f"{TASK}?go=2&with=1").headers["Location"] == f"{TASK}?handoff=2&with=1#handoff-2"


@pytest.mark.once
def test_a_live_update_keeps_the_top_of_the_page_until_it_is_twice_as_long(observe, read, short_pages):
    observe("ab bc cd de ef")
    update = re.search(r'data-live-from="(.*?)"', read())[1]
    observe("fg gh hi ij")
    assert numbers(read(update)) == [2, 3, 4, 5, 6, 7, 8, 9]
    observe("jk")
    assert numbers(read(update)) == [7, 8, 9, 10]
    assert "data-live-from" not in read("?after=0")


@pytest.mark.once
def test_agents_keep_their_lanes_and_those_past_the_last_share_it(observe, read, monkeypatch):
    def lanes(query=""):
        return re.findall(
            r'<span title="(.*?)">', read(query).partition('class="lane-names"')[2].partition("</div>")[0]
        )

    observe(TEN)
    with monkeypatch.context() as patch:
        patch.setattr(paging, "PAGE_LENGTH", 4)
        assert lanes() == lanes("?after=0") == list("abcdefghijk")
    observe("lm no pq rs")
    assert lanes()[14:] == ["o", "4 others"]


def test_a_longer_task_costs_no_more_queries_and_reads_no_more_rows(agent, reviewer, read, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_LENGTH", 5)

    def add():
        agent.delegate("lead", "worker", "Find the rent")
        agent.report("worker")
        action = reviewer.approve(agent.act("lead"), edit={"arguments": {"amount": 50}})
        ok(agent.start(action, {"amount": 50}))

    def cost():
        with CaptureQueriesContext(connection) as captured:
            sizes = [len(numbers(read(query))) for query in ("", "?after=0", "?handoff=2")]
        queries = [query["sql"] for query in captured if query["sql"].startswith('SELECT "handoffs_')]
        with connection.cursor() as cursor:
            rows = [(cursor.execute(sql), len(cursor.fetchall()))[1] for sql in queries]
        return len(captured), sum(rows), sizes

    add(), add()
    short = cost()
    add(), add()
    assert cost() == short


@pytest.mark.once
def test_agents_text_stays_text(observe, read):
    hostile = '"><script>{{ 7 }}</script>'
    observe([(hostile, "b")] * 3, hostile, kind="delegation")
    observe([("b", hostile)], hostile, kind="return")
    for page in (read(), read("/p/support/tasks"), read("/p/support/compare?task=SUP-1&handoff=1&handoff=4")):
        assert "<script>" not in page
        assert "&lt;script&gt;{{ 7 }}" in page


@pytest.mark.once
def test_live_parts_and_entries_have_ids_that_occur_once(agent, observe, reviewer):
    observe("ab ab ab")
    agent.hand_off("b")
    page = reviewer.browser.read(f"{TASK}?with=1")
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    assert {"task-header", "task-notices", "timeline", "task-panels"} <= set(
        re.findall(r'id="([\w-]+)" data-live', page)
    )
