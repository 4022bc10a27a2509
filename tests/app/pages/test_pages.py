"""The pages without JavaScript."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from handrail.pages.timeline import paging
from tests.support.clients import ok


def decide(browser, thing, verdict, **fields):
    review = thing.get("review", thing)
    return browser.post(f"/reviews/{review['id']}/verdict", verdict=verdict, digest=review["digest"], **fields)


def section(page, name):
    return re.search(f'<ul id="{name}">.*?</ul>', page, re.DOTALL)[0]


def test_the_inbox_lists_only_what_this_person_can_settle(agent, viewer, reviewer, approver):
    agent.hand_off(action="A transfer")
    agent.propose("A proposal")
    seen = [re.findall(r"<strong><bdi>(.*?)<", who.browser.read("/")) for who in (viewer, reviewer, approver)]
    assert seen == [[], ["A transfer"], ["A transfer", "A proposal"]]


def test_a_verdict_opens_the_card_after_it(agent, reviewer):
    _, second, third = (agent.hand_off(task_ref=f"SUP-{n}") for n in range(3))
    assert decide(reviewer.browser, second, "approve").headers["Location"] == f"/reviews/{third['review']['id']}"


def test_back_never_leads_to_another_site(agent, reviewer):
    assert decide(reviewer.browser, agent.hand_off(), "approve", back="//example.com").headers["Location"] == "/"


def test_a_bad_edit_is_shown_with_its_cause_and_nothing_typed_is_lost(agent, reviewer):
    action = agent.act()
    response = decide(reviewer.browser, action, "approve", panel="edit", arguments="{amount: 50}", reason="Too much")

    assert (response.status_code, agent.reread(action)["status"]) == (400, "pending")
    assert all(text in response.text for text in ("line 1, column 2", "{amount: 50}", "Too much"))


def test_an_edit_of_a_replaced_transfer_is_not_filled_in_on_the_new_one(agent, reviewer):
    first = agent.hand_off(action="First")
    agent.hand_off(action="Second")
    response = decide(reviewer.browser, first, "approve", panel="edit", allowed_next_action="Mine", reason="My words")

    assert response.status_code == 409
    assert ">Second</textarea>" in response.text
    assert "Mine\nMy words" in response.text


def test_policy_never_reads_as_a_person(agent, reviewer):
    allowed, approved = agent.delegate("a", "b", "Part"), reviewer.approve(agent.hand_off("a"))
    assert "No person reviewed this" in reviewer.browser.read(allowed["url"])
    assert "No person reviewed this" not in reviewer.browser.read(approved["url"])


def test_no_checks_never_reads_as_all_clear(agent, reviewer):
    assert "not the same as passing" in reviewer.browser.read(agent.hand_off()["url"])


def test_decisions_and_proposals_stand_apart(agent, approver):
    approver.approve(agent.propose("It is decided", task_ref="SUP-1"))
    agent.propose("It is only proposed", task_ref="SUP-1")
    for path in ("/p/support/tasks/SUP-1", "/p/support/decisions"):
        page = approver.browser.read(path)
        assert re.findall("It is [a-z ]+", section(page, "decided")) == ["It is decided"]
        assert re.findall("It is [a-z ]+", section(page, "proposed")) == ["It is only proposed"]


def test_deciding_at_once_is_for_approvers_and_never_done_by_halves(agent, reviewer, approver):
    path = "/p/support/decisions/propose"
    assert reviewer.browser.post(path, text="Go", decide="now").status_code == 403
    assert "Keep my words" in approver.browser.post(path, text="Keep my words", task_ref="typo").text
    assert agent.items("/decisions") == agent.items("/tasks") == []

    approver.browser.post(path, text="Go", decide="now", rule="on")
    assert [(item["status"], item["rule"]) for item in agent.items("/decisions")] == [("approved", True)]


def test_a_long_timeline_is_paged_without_losing_a_row(agent, viewer, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_LENGTH", 4)
    for number in range(10):
        agent.delegate("lead", f"worker-{number}", f"Part {number}")
    numbers, query = [], ""
    while query is not None:
        page = viewer.browser.read(f"/p/support/tasks/SUP-1{query}")
        numbers = re.findall(r'id="handoff-(\d+)"', page) + numbers
        query = next(iter(re.findall(r"\?before=\d+", page)), None)
    assert numbers == [str(number) for number in range(1, 11)]


def test_the_task_list_filters(agent, viewer):
    ok(agent.post("/tasks", {"ref": "A-1", "goal": "100% cotton"}))
    ok(agent.post("/tasks", {"ref": "B-1", "goal": "1000 bolts"}))
    ok(agent.post("/tasks/B-1/finish"))
    for query, expected in {"": ["B-1", "A-1"], "?q=100%25": ["A-1"], "?view=done&page=x": ["B-1"]}.items():
        assert re.findall(r"<b><bdi>(.*?)<", viewer.browser.read(f"/p/support/tasks{query}")) == expected


def test_more_rows_cost_no_more_queries(agent, approver):
    def add(number):
        agent.hand_off(task_ref=f"X-{number}")
        agent.delegate("a", f"b{number}", "Part")
        approver.approve(agent.propose(f"Decision {number}", task_ref="SUP-1"))
        agent.propose(f"Proposal {number}", task_ref="SUP-1")

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("/", "/p/support/tasks", "/p/support/tasks/SUP-1", "/p/support/decisions"):
                approver.browser.read(path)
            for path in ("/handoffs", "/reviews", "/decisions", "/tasks", "/events", "/tasks/SUP-1/timeline"):
                agent.items(path)
        return len(captured)

    add(0)
    few = queries()
    for number in range(1, 5):
        add(number)
    assert queries() == few
