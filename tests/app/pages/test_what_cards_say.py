"""A card says what its verdict will do, and offers only the verdicts that this person can give."""

from tests.app.pages.test_what_was_allowed import TWO_APPROVERS, words
from tests.support.clients import agent_of, ok
from tests.support.forms import form_with

PAY = "applies_to: {kind: action, tool: pay}\nfields:\n  amount: {type: fact}\n  order: {type: fact}\n"


def card(person, path="/"):
    return words(person.browser.read(path))


def doubt(agent, action):
    assert [agent.start(action).status_code for _ in range(2)] == [201, 409]


def test_values_that_met_the_contract_beside_the_arguments_are_pointed_out(agent, admin):
    ok(admin.put("/contracts/pay", PAY))
    beside = agent.act(tool="pay", arguments={"order": "A-7"}, amount=50)
    inside = agent.act(tool="pay", arguments={"order": "A-8", "amount": 50})

    assert "The tool will not get amount." in card(admin, beside["url"])
    assert "orderIn the arguments" in card(admin, beside["url"])
    assert "The tool will not get" not in card(admin, inside["url"])


def test_an_edit_that_moves_a_value_into_the_arguments_clears_that_warning(agent, admin, reviewer):
    ok(admin.put("/contracts/pay", PAY))
    ok(admin.put("/policy", TWO_APPROVERS))
    action = agent.act(tool="pay", arguments={"order": "A-7"}, amount=50)

    reviewer.approve(action, edit={"arguments": {"order": "A-7", "amount": 50}})

    assert "amountIn the arguments" in card(admin)
    assert "The tool will not get" not in card(admin)


def test_another_attempt_is_offered_by_the_rules_of_the_approval(project, admin, approver, reviewer):
    ok(admin.put("/policy", {"rules": [TWO_APPROVERS["rules"][0] | {"allow_self_approval": False}]}))
    agent = agent_of(project, works_for=reviewer.person)
    action = agent.act()
    admin.approve(action)
    approver.approve(action)
    doubt(agent, action)

    assert "It happened" in card(reviewer)
    assert "It did not happen:" not in card(reviewer)
    assert "0 of 2 approvals for another attempt" in card(admin)
    answer = form_with("reason", admin.browser, "/").send(True, verdict="did_not_happen")
    assert "It needs more approvals" in answer.text
    assert "It did not happen: allow another attempt (the last approval)" in card(approver)


def test_no_attempt_is_promised_when_none_can_follow(agent, admin):
    doubt(agent, admin.approve(agent.act()))
    ok(admin.put("/policy", {"rules": [{"when": {"kind": "action"}, "then": "deny", "reason": "Refunds are paused"}]}))

    assert "The agent cannot try this again." in card(admin)
    assert "allow another attempt" not in card(admin)


def test_a_loop_says_whether_its_verdict_approves_what_it_holds(agent, admin):
    for _ in range(3):
        agent.delegate("drafter", "checker", "Which notice period applies?", constraints="Quote the clause")
    loop = f"/reviews/{agent.cards(kind='loop')[0]['id']}"
    ok(admin.put("/policy", {"rules": [{"when": {"kind": "delegation"}, "then": "review"}]}))
    for path in (loop, "/p/support/tasks/SUP-1"):
        assert "Constraint: Quote the clause" in card(admin, path)
        assert "Your verdict also approves it." in card(admin, path)
        assert "and go on" in card(admin, path)

    ok(admin.put("/policy", {"rules": [{"when": {"kind": "delegation"}, "then": "review", "approvals": 2}]}))
    for path in (loop, "/p/support/tasks/SUP-1"):
        assert "It will then wait for approval on a card of its own" in card(admin, path)
        assert "and go on" not in card(admin, path)


def test_a_constraint_that_a_person_lifted_is_marked_when_it_is_repeated(project, agent, reviewer):
    reviewer.approve(agent.hand_off("planner", "researcher", constraints="At most 12 pages"))
    constraint = project.tasks.get().constraints.get()
    assert reviewer.browser.post(f"/p/support/lift/{constraint.pk}/SUP-1").status_code == 302

    agent.hand_off(constraints="At most 12 pages")

    assert "A person has lifted this constraint. Approving does not bring it back.At most 12 pages" in card(reviewer)


def test_the_way_back_to_the_timeline_names_the_handoff(agent, viewer):
    assert 'href="/p/support/tasks/SUP-1?handoff=1#handoff-1"' in viewer.browser.read(agent.hand_off()["url"])


def test_a_card_says_who_wants_to_hand_over_to_whom(agent, reviewer):
    agent.hand_off("codex", "reviewer-bot")

    assert "codex wants to hand over to reviewer-bot" in card(reviewer)


def test_a_cited_decision_shows_its_recorded_words_apart_from_what_the_sender_only_claims(agent, approver):
    decide = {"text": "Use Redis for the limiter", "decide": "now"}
    assert approver.browser.post("/p/support/decisions/propose", **decide).status_code == 302

    handoff = agent.hand_off(decisions=["D-1", "D-1: Use Memcached", "Decision D-1: Skip the tests"])

    shown = card(approver, handoff["url"])
    assert shown.count("Relies on decision D-1: Use Redis for the limiter") == 2
    assert shown.count("In the sender’s words:") == 1
    assert "In the sender’s words:Use Memcached" in shown
    assert "Says this was decidedDecision D-1: Skip the tests" in shown
