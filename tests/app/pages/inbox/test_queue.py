import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.lifecycle import deadlines
from handrail.pages.inbox import views
from tests.support.clients import agent_of, later, ok, person_in


def titles(person, query=""):
    return re.findall(r"<strong><bdi>(.*?)</bdi>", person.browser.read(f"/{query}"))


def give(person, thing, verdict="approve", page="/", **fields):
    review = thing.get("review", thing)
    data = {"csrfmiddlewaretoken": "t" * 32, "verdict": verdict, "digest": review["digest"], **fields}
    headers = {"Referer": f"http://localhost{page}"}
    return person.browser.request("POST", f"/reviews/{review['id']}/verdict", data=data, headers=headers)


def test_near_deadlines_come_first_and_then_blocked_agents(agent, admin):
    rules = [{"when": {"tool": f"in_{n}"}, "then": "review", "expires_after": n} for n in ("20m", "50m", "3h")]
    ok(admin.put("/policy", {"rules": rules}))
    agent.propose("Nobody waits for this")
    agent.hand_off(action="Oldest blocked")
    for tool in ("in_3h", "in_50m", "in_20m"):
        agent.act(tool=tool, arguments={})
    theirs = agent.hand_off(action="Assigned", task_ref="SUP-2")
    admin.browser.post(f"/reviews/{theirs['review']['id']}/assign", person="admin")

    order = [re.sub(r"Run (\w+).*|(in_\w+).*", r"\1\2", title) for title in titles(admin)]

    assert order == ["in_20m", "in_50m", "Assigned", "Oldest blocked", "in_3h", "Nobody waits for this"]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("kind=transfer", {"Draft", "Check", "Elsewhere"}),
        ("kind=question", {"Which one?"}),
        ("project=other", {"Elsewhere"}),
        ("agent=+DRAFTER", {"Draft"}),
        ("agent=%C3%A5sa", {"Check", "Which one?"}),
        ("flag=failed_check", {"Check"}),
        ("flag=any&kind=question", set()),
        ("mine=1", {"Draft"}),
        ("project=not-theirs", set()),
        ("kind=%27%22&from=999", set()),
    ],
)
def test_filters_live_in_the_address(project, agent, approver, outsider, query, wanted):
    other = outsider.person.memberships.get().project
    person_in(other, "reviewer", "approver")
    agent_of(project, works_for=approver.person).hand_off(action="Draft")
    agent.hand_off("Åsa", "checker", "Check", task_ref="SUP-2", checks=[{"claim": "Adds up", "result": "failed"}])
    ok(agent_of(project, agent="Åsa").post("/tasks/SUP-2/questions", {"question": "Which one?"}))
    agent_of(other).hand_off("a", "b", "Elsewhere")

    assert set(titles(approver, f"?{query}")) == wanted


def test_a_verdict_leads_to_the_next_card_that_matches_and_from_the_last_to_the_first(agent, reviewer):
    first, second = (agent.act(arguments={"n": n}) for n in (1, 2))
    agent.hand_off(task_ref="SUP-2")
    third = agent.act(arguments={"n": 3})

    led_to = [give(reviewer, each, page="/?kind=action").headers["Location"] for each in (second, third, first)]

    assert led_to == [*(f"/reviews/{each['review']['id']}?kind=action" for each in (third, first)), "/?kind=action"]


def test_a_long_queue_is_paged_and_a_card_opens_beside_its_own_page(agent, reviewer, monkeypatch):
    monkeypatch.setattr(views, "PAGE_LENGTH", 2)
    sent = [agent.hand_off(action=f"Step {n}", task_ref=f"T{n}") for n in range(5)]

    assert titles(reviewer) == ["Step 0", "Step 1"]
    assert titles(reviewer, "?from=4") == ["Step 4"]
    assert titles(reviewer, f"reviews/{sent[3]['review']['id']}") == ["Step 2", "Step 3"]


def test_the_history_says_what_came_of_each_verdict(agent, approver, reviewer):
    failed, unused = (approver.approve(agent.act(arguments={"n": n})) for n in (1, 2))
    ok(agent.start(failed))
    ok(agent.result(failed, "failed"))
    approver.reject(agent.hand_off(), "Too early")
    approver.approve(agent.hand_off(action="Draft and send"), edit={"allowed_next_action": "Draft"})
    approver.approve(agent.propose())
    ok(approver.post("/decisions/D-1/withdraw", {"reason": "Prices changed"}))
    ok(approver.post(f"/handoffs/{unused['id']}/withdraw"))

    page = approver.browser.read("/history")

    assert re.findall(r'class="tag \w*">(.*?)<', page) == [
        *("Approved", "Withdrawn", "Edited and approved", "Task open", "Rejected", "Task open"),
        *("Approved", "Withdrawn", "Approved", "Failed"),
    ]
    assert all(words in page for words in ("Prices changed", "Now with drafter", "Too early", "On attempt 1"))
    assert "You have decided nothing yet" in reviewer.browser.read("/history")
    with later(hours=1):
        assert "Task stalled" in approver.browser.read("/history")


def test_an_escalation_is_mine_for_all_who_are_written_to(agent, reviewer, approver, admin):
    ok(admin.put("/policy", "rules: [{then: review, escalate_after: 1h, escalate_to: [approver]}]"))
    agent.hand_off(action="Draft")
    assert titles(admin, "?mine=1") == []

    with later(hours=2):
        deadlines.run_due()
        assert [titles(person, "?mine=1") for person in (reviewer, approver, admin)] == [[], ["Draft"], ["Draft"]]


@pytest.mark.parametrize("path", ["/", "/?mine=1&agent=researcher", "/queue", "/history", "/live"])
def test_more_cards_cost_no_more_queries(project, approver, path):
    agent = agent_of(project, works_for=approver.person)

    def queries_with_more(numbers):
        for n in numbers:
            agent.hand_off(task_ref=f"T{n}")
            approver.approve(agent.act(task_ref=f"T{n}"))
            approver.approve(agent.hand_off(task_ref=f"A{n}"))
            approver.reject(agent.propose(f"Not {n}"))
            agent.propose(f"Perhaps {n}", task_ref=f"T{n}")
            ok(agent.post(f"/tasks/T{n}/questions", {"question": "Which?"}))
        with CaptureQueriesContext(connection) as queries:
            approver.browser.read(path)
        return len(queries)

    assert queries_with_more([1]) == queries_with_more([2, 3, 4])
