"""A person starts a task with a form, and it is checked like any other handoff."""

import pytest

from tests.app.pages.test_what_was_allowed import words
from tests.support.clients import agent_of, codes, ok, texts
from tests.support.forms import form_with

NEW = "/p/support/new-task"
WORK = {"to": "buyer", "goal": "Find a cleaning firm", "allowed_next_action": "Collect three quotes"}
CONTRACT = """
applies_to: {to: "buy*"}
fields:
  acceptance: {type: fact}
  deadline: {type: constraint, schema: {type: string, format: date}}
  budget: {type: fact, schema: {type: number, maximum: 5000}}
  sites: {type: fact, schema: {type: array, items: {type: integer}}}
  urgency: {type: fact, required: false, schema: {enum: [low, high]}}
required_artifacts: ["briefs/*.md"]
"""


def start(person, follow=True, path=NEW, **typed):
    return form_with("goal", person.browser, path).send(follow, **WORK | typed)


def set_rule(admin, **rule):
    ok(admin.put("/policy", {"rules": [{"when": {"kind": "transfer"}, **rule}]}))


def test_the_agent_owns_the_task_and_finds_it_in_its_briefings(project, reviewer):
    answer = start(reviewer, constraints="At most €2,400\r\n\r\nNo night work", acceptance="Three quotes are compared")

    assert "Started T-1. buyer now owns it" in answer.text
    buyer = agent_of(project, agent="buyer")
    [listed] = ok(buyer.get("/briefing"))["tasks"]
    assert (listed["task_ref"], listed["owner"], listed["text"]) == ("T-1", "buyer", WORK["goal"])
    briefing = ok(buyer.get("/tasks/T-1/briefing"))
    assert texts(briefing["constraints"]) == ["At most €2,400", "No night work"]
    handoff = ok(buyer.get(f"/handoffs/{briefing['handoff']}"))
    assert (handoff["from"], handoff["status"]) == ("reviewer", "approved")
    assert (handoff["outcome"]["allowed_next_action"], handoff["outcome"]["approvers"]) == (
        "Collect three quotes",
        ["reviewer"],
    )
    assert project.handoffs.get().actor["type"] == "person"


@pytest.mark.parametrize(
    ("rule", "approvals"),
    [({"allow_self_approval": False}, 0), ({"role": "approver"}, 0), ({"approvals": 2}, 1)],
)
def test_it_waits_when_the_policy_needs_someone_else(agent, admin, reviewer, rule, approvals):
    set_rule(admin, then="review", **rule)

    assert "buyer will get it once it is approved" in start(reviewer).text

    [card] = agent.cards()
    assert (len(card["verdicts"]), ok(agent.get("/tasks/T-1"))["owner"]) == (approvals, "reviewer")
    admin.verdict(card, "approve")
    assert ok(agent.get("/tasks/T-1"))["owner"] == "buyer"


def test_a_request_with_a_warning_is_not_approved_unseen(project, agent, reviewer):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"

    start(reviewer, allowed_next_action=f"Sign in with {secret}")

    handoff = project.handoffs.get()
    assert (handoff.status, codes(handoff.flags)) == ("pending", ["secret_removed"])
    assert secret not in str(handoff.document)


def test_only_a_persons_own_first_handoff_needs_no_evidence(agent, reviewer):
    transfer = {"to": "buyer", "allowed_next_action": "Collect three quotes"}

    def problems(client, sender, ref):
        return codes(client.post("/handoffs", transfer | {"from": sender, "task_ref": ref}).json()["problems"])

    assert problems(reviewer, "reviewer", "A") == []
    assert problems(reviewer, "planner", "B") == ["missing_evidence"]
    assert problems(reviewer, "reviewer", "B") == ["missing_evidence"]
    assert problems(agent, "reviewer", "C") == ["missing_evidence"]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"goal": " "}, "Write the goal"),
        ({"to": ""}, "Name the agent"),
        ({"to": "Reviewer"}, "It cannot be you"),
        ({"to": "payer"}, "The policy does not allow this, so the task was not started. Ask finance"),
        ({"task_ref": "sup-1"}, "There is already a task SUP-1"),
        ({"task_ref": "x" * 500}, "task_ref"),
    ],
)
def test_a_problem_shows_on_the_form_with_the_text_kept_and_nothing_stored(
    project, agent, admin, reviewer, typed, said
):
    ok(admin.put("/policy", {"rules": [{"when": {"to": "payer"}, "then": "deny", "reason": "Ask finance"}]}))
    agent.hand_off()
    events = project.events.count()

    answer = start(reviewer, constraints="<b>No</b> night work", **typed)

    assert answer.status_code in (400, 409, 422)
    assert said in words(answer.text)
    kept = form_with("goal", reviewer.browser, NEW, answer.text).fields
    assert kept.items() >= (WORK | typed | {"constraints": "<b>No</b> night work"}).items()
    assert (project.events.count(), project.tasks.count()) == (events, 1)
    assert "Started T-1" in start(reviewer).text


def test_the_form_asks_for_what_the_routes_contract_requires(project, admin, reviewer):
    ok(admin.put("/contracts/buying", CONTRACT))
    assert "field-deadline" not in form_with("goal", reviewer.browser, f"{NEW}?to=writer").fields
    assert "field-deadline" in form_with("goal", reviewer.browser, f"{NEW}?to=buyer").fields

    answer = start(reviewer)
    assert "Fill in “Deadline”. The contract buying requires it" in answer.text
    assert "Fill in “Acceptance checks”" in answer.text
    typed = {"acceptance": "Three quotes", "field-deadline": "2031-03-01", "field-sites": "4\r\n7"}
    typed |= {"path-briefs/*.md": "briefs/north.md", "artifact-briefs/*.md": "# North", "field-budget": "9000"}
    answer = form_with("goal", reviewer.browser, NEW, answer.text).send(**typed)
    assert "5000" in words(answer.text)
    assert not project.tasks.exists()

    form_with("goal", reviewer.browser, NEW, answer.text).send(**{"field-budget": "2400.5"})
    handoff = project.handoffs.get()
    assert handoff.document["fields"] == {"deadline": "2031-03-01", "budget": 2400.5, "sites": [4, 7]}
    assert (handoff.status, handoff.doc.artifacts[0].path) == ("approved", "briefs/north.md")


@pytest.mark.parametrize("ref", ["", "OPS-4"])
def test_sending_twice_makes_one_task(project, reviewer, ref):
    form = form_with("goal", reviewer.browser, NEW)
    first, again = (form.send(**WORK, task_ref=ref) for _ in range(2))
    from_a_new_page = start(reviewer, task_ref=ref)

    assert first.headers["location"] == again.headers["location"]
    assert "no second task was made" in from_a_new_page.text
    assert project.tasks.count() == 1
    start(reviewer, goal="Find a gardener")
    assert project.tasks.count() == 2


def test_the_form_offers_known_agents_and_points_out_a_new_name(project, agent, reviewer):
    agent.hand_off("planner", "Buyer")
    agent_of(project, agent="mailer")

    assert "is new in this project" not in start(reviewer).text
    assert "The name byuer is new in this project" in start(reviewer, to="byuer").text

    assert project.tasks.get(ref="T-1").owner == "Buyer"
    offered = reviewer.browser.read(NEW).partition('<datalist id="agents">')[2].partition("</datalist>")[0]
    assert offered == "".join(f'<option value="{name}">' for name in ("Buyer", "byuer", "mailer", "planner"))


def test_a_viewer_is_not_offered_the_form(viewer, reviewer):
    assert NEW in reviewer.browser.read("/p/support/tasks")
    assert NEW not in viewer.browser.read("/p/support/tasks")
    assert "A viewer can read tasks, but not start them." in viewer.browser.read(NEW)
