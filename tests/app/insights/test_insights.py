import html
import re
from itertools import permutations

import pytest

from handrail.insights import pages, window
from tests.support.clients import later, ok

PAGE = "/p/support/insights"


def figures_on(text):
    """Each figure's title, with its count and its link."""
    found = re.findall(r'<a class="figure" href="([^"]+)">(\d+)<span[^>]*>: <bdi>(.*?)</bdi>', text)
    return {html.unescape(title): (int(count), html.unescape(link)) for link, count, title in found}


def counts(person, query=""):
    return {title: count for title, (count, _) in figures_on(person.browser.read(PAGE + query)).items()}


def listed_at(person, link):
    text = person.browser.read(link)
    ids = re.findall(r'class="row-link" href="/p/support/handoffs/([^"]+)"', text)
    older = re.search(r'href="([^"]+)">Older', text)
    return ids + (listed_at(person, f"{PAGE}/handoffs{html.unescape(older[1])}") if older else [])


def rules_on(person):
    return [html.unescape(rule) for rule in re.findall(r"<pre>(  - when.*?)</pre>", person.browser.read(PAGE), re.S)]


def approve_transfers(agent, person, count, sender="triage", to="billing"):
    return [person.approve(agent.hand_off(sender, to, task_ref=None, action=f"Step {n}")) for n in range(count)]


def observe(agent, sender, to, **fields):
    return agent.hand_off(sender, to, **{"observed": True, "task_ref": f"{sender} {to}", **fields})


def test_every_figure_lists_exactly_its_handoffs(agent, reviewer, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_LENGTH", 4)
    approved = approve_transfers(agent, reviewer, 5)
    first = reviewer.approve(agent.hand_off(constraints=["Never promise a date"]))
    dropping = reviewer.reject(agent.hand_off("drafter", "checker", action="Check it"))
    incomplete = ok(agent.try_hand_off("Drafter", "CHECKER", action=None, task_ref="SUP-2"), 422)["handoff"]
    circling = [observe(agent, "a", "b") for _ in range(3)]
    waiting = agent.act(task_ref="SUP-3")

    found = figures_on(reviewer.browser.read(PAGE))
    agent.hand_off("triage", "billing", task_ref="arrived-since")
    lists = {title: listed_at(reviewer, link) for title, (_, link) in found.items()}

    assert {title: len(ids) for title, ids in lists.items()} == {title: count for title, (count, _) in found.items()}
    expected = {
        "Handoffs from triage to billing": approved,
        "Approved unedited: triage → billing": approved,
        "Incomplete, rejected or expired, from Drafter to CHECKER": [dropping, incomplete],
        "In a loop, from a to b": circling[2:],
        "Missing: allowed_next_action": [incomplete],
        "Dropped: Never promise a date": [dropping],
        "Still waiting for people": [waiting],
        "Waited for people": [*approved, first, dropping, waiting],
    }
    for title, handoffs in expected.items():
        assert lists[title] == [handoff["id"] for handoff in reversed(handoffs)], title


def test_the_period_goes_by_when_things_happened(agent, viewer):
    with later(days=-10):
        observe(agent, "a", "b")
    observe(agent, "a", "c", occurred_at="2020-01-01T00:00:00Z")
    assert "No handoffs in the last 7 days" in viewer.browser.read(f"{PAGE}?period=7d")
    assert [counts(viewer, query)["All handoffs"] for query in ("", "?period=all")] == [1, 2]
    refusal = viewer.browser.get(f"{PAGE}?period=fortnight")
    assert refusal.status_code in (400, 422)
    assert "24h, 7d" in refusal.text
    assert viewer.browser.get(f"{PAGE}/handoffs?figure=gone&at={'9' * 17}&upto={'9' * 17}").status_code == 404


def test_a_bound_that_cuts_into_the_period_is_said(agent, viewer, monkeypatch):
    monkeypatch.setattr(window, "MOST_HANDOFFS", 2)
    with later(days=-10):
        observe(agent, "a", "b")
    newest = [observe(agent, "a", to)["id"] for to in "cd"]
    assert "not the whole period" not in viewer.browser.read(f"{PAGE}?period=7d")
    text = viewer.browser.read(PAGE)
    assert "not the whole period" in text
    assert listed_at(viewer, figures_on(text)["All handoffs"][1]) == newest[::-1]

    assert "?period=30d&amp;more=1" in text
    whole = viewer.browser.read(f"{PAGE}?period=30d&more=1")
    assert "not the whole period" not in whole
    assert len(listed_at(viewer, figures_on(whole)["All handoffs"][1])) == 3


def test_a_wait_runs_from_arrival_to_verdict_whatever_happens_later(agent, reviewer):
    with later(hours=-5):
        slow = agent.hand_off()
    with later(hours=-3, seconds=1):
        reviewer.approve(slow)
    reviewer.browser.post(f"/p/support/handoffs/{slow['id']}/revoke", reason="A mistake")
    assert agent.reread(slow)["status"] == "withdrawn"
    agent.delegate("a", "b", "Allowed at once", task_ref="SUP-2")
    found = counts(reviewer)
    assert (found["Waited for people"], found["Waited 1 to 4 hours"]) == (1, 1)
    assert "<dt>Median wait</dt><dd>2 h</dd>" in reviewer.browser.read(PAGE)


def test_time_behind_a_loop_is_waiting_too(agent, reviewer):
    with later(minutes=-30):
        for _ in range(3):
            agent.delegate("a", "b", "Find the lease")
    (card,) = reviewer.cards()
    reviewer.verdict(card, "continue")
    found = counts(reviewer)
    assert (found["Waited for people"], found["Waited 10 to 60 minutes"]) == (1, 1)


@pytest.mark.once
@pytest.mark.parametrize(
    ("sender", "to", "others"),
    [
        ("triage", "billing", [("triage", "legal"), ("billing", "triage")]),
        ("tri*", "b[ai]ll?", [("triage", "b[ai]ll?"), ("tri*", "bills")]),
        ("＊", 'a, b": {x} #\\ <i>\u202e', [("triage", 'a, b": {x} #\\ <i>\u202e'), ("＊", "a")]),
        ("007", "true", [("7", "true")]),
    ],
)
def test_the_rule_allows_its_route_and_no_other(agent, admin, sender, to, others):
    approve_transfers(agent, admin, 5, sender, to)
    text = admin.browser.read(PAGE)
    assert "rests on 5 verdicts by 1 person" in text
    assert "<i>" not in text
    (rule,) = rules_on(admin)
    ok(admin.put("/policy", f"rules:\n{rule}"))

    assert agent.hand_off(sender, to, task_ref=None)["status"] == "approved"
    for route in others:
        assert agent.hand_off(*route, task_ref=None)["status"] == "pending"
    assert agent.act(sender, task_ref=None)["status"] == "pending"
    assert rules_on(admin) == []


def test_an_actions_rule_names_its_tool_and_goes_below_stricter_rules(agent, admin):
    strict = "rules:\n  - when: {tool: refund, arguments: {amount: {over: 1000}}}\n    then: review\n"
    ok(admin.put("/policy", strict))
    for amount in (1, 2, 3, 4, 5000):
        admin.approve(agent.act(arguments={"amount": amount}))
    admin.reject(agent.act(tool="delete"))
    assert "Put it at the end" in admin.browser.read(PAGE)
    (rule,) = rules_on(admin)
    ok(admin.put("/policy", strict + rule))
    tried = [agent.act(arguments={"amount": 9}), agent.act(arguments={"amount": 9000}), agent.act(tool="email")]
    assert [each["status"] for each in tried] == ["approved", "pending", "pending"]

    ok(admin.put("/policy", "rules:\n  - {when: {tool: delete}, then: deny}\n  - then: review\n"))
    assert "just above rule 2" in admin.browser.read(PAGE)


@pytest.mark.once
@pytest.mark.parametrize("objection", ["edit", "reject", "revoke"])
def test_one_objection_is_enough_to_keep_a_route_under_review(agent, reviewer, objection):
    approve_transfers(agent, reviewer, 4)
    assert rules_on(reviewer) == []
    last = agent.hand_off("triage", "billing")
    reviewer.approve(agent.hand_off("Triage", "Billing", task_ref="SUP-2"))
    assert len(rules_on(reviewer)) == 1
    if objection == "edit":
        reviewer.approve(last, edit={"allowed_next_action": "Only clause 1"})
    elif objection == "reject":
        reviewer.reject(last)
    else:
        reviewer.approve(last)
        reviewer.browser.post(f"/p/support/handoffs/{last['id']}/revoke", reason="A mistake")
    assert rules_on(reviewer) == []


@pytest.mark.once
def test_no_rule_is_offered_for_transfers_to_nobody(agent, reviewer):
    approve_transfers(agent, reviewer, 5, to=None)
    assert counts(reviewer)["Handoffs from triage to (no receiver)"] == 5
    assert rules_on(reviewer) == []


@pytest.mark.once
def test_the_map_keeps_trouble_and_says_what_it_leaves_out(agent, viewer):
    for n in range(13):
        observe(agent, "hub", f"spoke-{n}")
    ok(agent.try_hand_off("quiet", "<script>", action=None), 422)
    text = viewer.browser.read(PAGE)
    drawn = re.findall(r'<g class="agent"><title>(.*?)</title>', text)
    assert len(drawn) == 12
    assert {"quiet", "&lt;script&gt;"} <= set(drawn)
    assert "leaves out 4 agents and 4 routes, of which none looped or failed" in text
    assert text.count('<g class="sign failed"') == 1
    assert "style=" not in text
    assert sum(title.startswith("Handoffs from") for title in figures_on(text)) == 14


@pytest.mark.once
def test_a_crowded_map_accounts_for_every_route(agent, viewer):
    for sender, to in [*permutations("abcdefg", 2), ("a", "a")]:
        observe(agent, sender, to)
    text = viewer.browser.read(PAGE)
    paths = re.findall(r'class="stroke" d="([^"]+)"', text)
    assert len(set(paths)) == len(paths) == 43 - int(re.search(r"leaves out (\d+) routes", text)[1])


def test_a_shell_gets_no_rule_for_all_its_commands(agent, admin):
    for number in range(5):
        admin.approve(agent.act(tool="sh", arguments={"command": f"make part{number}"}))

    assert rules_on(admin) == []
