"""Totals, budgets and standing approvals on the pages, with no JavaScript."""

import html
import re

from decisions.policy.totals import history
from tests.support.clients import ok

POLICY = """rules:
  - {when: {tool: refund, total: {of: arguments.amount, per: arguments.order, within: 24h, over: 200}}, then: review}
  - {when: {tool: refund, arguments: {amount: {over: 100}}}, then: allow}
"""


def refund(agent, order, amount, currency="USD"):
    arguments = {"order": order, "amount": amount, "currency": currency}
    return agent.act("billing", "refund", arguments, task_ref=f"{order}/{amount}")


def offers_on(person, handoff):
    page = person.browser.read(f"/reviews/{handoff['review']['id']}")
    return [html.unescape(value) for value in re.findall(r'name="standing" value="(.*?)"', page)]


def test_a_card_shows_its_total_with_its_parts_and_offers_no_way_round_it(admin, agent):
    ok(admin.put("/policy", POLICY))
    first, second = refund(agent, "A-1", 180), refund(agent, "A-1", 190.5, "EUR")
    refund(agent, "A-1", 1000)

    page = admin.browser.read(f"/reviews/{second['review']['id']}")

    assert "the total amount per order within 24 hours is 370.5." in page
    assert all(text in page for text in ("it is now 1,370.5", "180 USD", "different currencies", first["id"]))
    assert offers_on(admin, second) == []


def test_a_reviewer_stops_the_asking_from_a_card_and_revokes_it_on_the_page(reviewer, agent):
    asked = refund(agent, "A-1", 42)
    verdict = f"/reviews/{asked['review']['id']}/verdict"
    form = {"verdict": "approve", "digest": asked["review"]["digest"], "standing": offers_on(reviewer, asked)[0]}
    assert "standing.uses" in reviewer.browser.post(verdict, **form, uses="none", panel="standing").text

    assert reviewer.browser.post(verdict, **form, uses="5").status_code == 302

    used = refund(agent, "B-2", 50)
    assert "No person saw this request" in reviewer.browser.read(f"/p/support/handoffs/{used['id']}")
    assert "1 of 5 uses" in reviewer.browser.read("/p/support/standing-approvals")
    page = f"/p/support/standing-approvals/{used['outcome']['standing']['id']}"
    assert used["id"] in reviewer.browser.read(page)
    reviewer.browser.post(f"{page}/revoke")
    assert refund(agent, "C-3", 5)["status"] == "pending"
    assert "revoked by <bdi>reviewer" in reviewer.browser.read("/p/support/standing-approvals?ended")


def test_the_policy_page_adds_a_budget_to_the_draft(admin, project):
    form = {"source": POLICY, "budget": "yes", "budget_per": "task", "budget_within": "1h", "budget_tool": "mail*"}

    bad, good = (admin.browser.post("/p/support/policy", **form, budget_most=most) for most in ("$20", "20"))

    assert (bad.status_code, 'value="$20"' in bad.text, "plain number" in bad.text) == (422, True, True)
    assert 'tool: "mail[*]"\n      count: {per: task, within: 1h, over: 20}' in html.unescape(good.text)
    assert ok(admin.get("/policy"))["rules"] == []


def test_a_busy_projects_policy_page_replays_its_totals_only_when_asked(admin, agent, monkeypatch):
    monkeypatch.setattr(history, "QUICK_TO_REPLAY", 1)
    ok(admin.put("/policy", POLICY))
    refund(agent, "A-1", 180)
    assert "because <bdi>rule 2" in admin.browser.read("/p/support/policy")

    refund(agent, "A-1", 190)

    assert "the total is" not in admin.browser.read("/p/support/policy")
    assert "the total is 370" in admin.browser.post("/p/support/policy", source=POLICY).text


def test_a_table_warns_of_a_row_that_adds_up_with_others(admin, agent):
    ok(admin.put("/policy", POLICY))
    for order, amount in (("A-1", 180), ("A-1", 190), ("B-2", 900), ("C-3", 5), ("D-4", 6)):
        refund(agent, order, amount)
    table = re.search(r'href="(/p/support/alike/[^"]*)"', admin.browser.read("/"))[1]

    warnings = re.findall(r"With \d+ other.*?is [\d,]+", admin.browser.read(html.unescape(table)))

    assert set(warnings) == {"With 1 other request, the total amount per order within 24 hours is 370"}
