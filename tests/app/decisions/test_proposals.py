import pytest
from markdown_it import MarkdownIt

from tests.support.clients import member, ok, refused


def test_a_proposal_stays_one_until_an_approver_decides(agent, reviewer, approver):
    proposal = agent.propose(rule=True)
    assert (proposal["ref"], proposal["status"], proposal["decided_by"]) == ("D-1", "proposed", None)
    refused(agent.try_verdict(proposal, "approve"), 403, "people_only")
    refused(reviewer.try_verdict(proposal, "approve"), 403, "role_required")

    decision = approver.approve(proposal, reason="Cheaper", link="https://example.com/minutes")
    assert (decision["status"], decision["decided_by"]["name"]) == ("approved", "approver")
    assert (decision["reason"], decision["link"]) == ("Cheaper", "https://example.com/minutes")


def test_even_an_admins_post_only_proposes(admin):
    assert admin.propose()["status"] == "proposed"
    refused(admin.post("/decisions", {"text": "Go", "status": "approved"}), 422, "invalid_request")


def test_the_same_proposal_is_one_card(agent):
    assert agent.propose()["ref"] == ok(agent.post("/decisions", {"text": "Renew for 24 months"}), 200)["ref"]
    assert agent.propose(rule=True)["ref"] == "D-2"


def test_one_of_the_options_must_be_chosen(agent, approver):
    proposal = agent.propose("Which term?", options=["12 months", "24 months"])
    refused(approver.try_verdict(proposal, "approve"), 422, "option_required")
    refused(approver.try_verdict(proposal, "approve", option="36 months"), 422, "option_required")
    assert approver.approve(proposal, option="24 Months")["option"] == "24 months"


def test_a_decision_stands_until_its_replacement_is_approved(agent, approver):
    old = approver.approve(agent.propose(task_ref="SUP-1", rule=True))
    new, rival = agent.propose("12 months", replaces="d-1"), agent.propose("6 months", replaces="D-1")
    assert (agent.reread(old)["status"], new["task_ref"], new["rule"]) == ("approved", "SUP-1", True)

    approver.approve(new)
    assert (agent.reread(old)["status"], agent.reread(old)["replaced_by"]) == ("superseded", "D-2")
    assert (agent.reread(rival)["status"], agent.cards()) == ("withdrawn", [])
    refused(agent.post("/decisions", {"text": "Again", "replaces": "D-1"}), 409, "not_in_force")


def test_a_task_cannot_replace_what_holds_for_the_whole_project(agent, approver):
    approver.approve(agent.propose())
    refused(agent.post("/decisions", {"text": "No", "replaces": "D-1", "task_ref": "SUP-1"}), 422, "scope_differs")


def test_who_can_withdraw(agent, reviewer, approver):
    approver.approve(reviewer.propose())
    reviewer.propose("Something else")
    refused(agent.post("/decisions/D-1/withdraw"), 403, "people_only")
    refused(reviewer.post("/decisions/D-1/withdraw"), 403, "role_required")

    assert ok(reviewer.post("/decisions/D-2/withdraw"))["review"]["state"] == "withdrawn"
    assert ok(approver.post("/decisions/D-1/withdraw"))["status"] == "withdrawn"


def test_a_tasks_list_leaves_out_other_tasks(agent):
    for ref in (None, "SUP-1", "SUP-2"):
        agent.propose(task_ref=ref)
    assert [item["ref"] for item in agent.items("/decisions", task="SUP-2")] == ["D-1", "D-3"]


@pytest.mark.parametrize("ending", ["replaced", "withdrawn"])
def test_ending_a_decision_supersedes_what_cites_it_and_is_unused(agent, approver, ending):
    approver.approve(agent.propose())
    pending = agent.hand_off(decisions="D-1")
    unused, done = (approver.approve(agent.act(tool=tool, task_ref="SUP-2", decisions="D-1")) for tool in "ab")
    ok(agent.start(done))
    ok(agent.result(done))
    unrelated = agent.act()
    assert len(agent.reread({"ref": "D-1"})["cited_by"]) == 3

    if ending == "replaced":
        approver.approve(agent.propose("12 months", replaces="D-1"))
    else:
        ok(approver.post("/decisions/D-1/withdraw"))
    statuses = [agent.reread(handoff)["status"] for handoff in (pending, unused, done, unrelated)]
    assert statuses == ["superseded", "superseded", "approved", "pending"]
    assert "D-1" in refused(agent.start(unused), 409, "not_approved")["detail"]


def test_a_named_resolver_decides_unless_they_have_lost_the_role(agent, project, approver, second_approver, admin):
    refused(agent.post("/decisions", {"text": "x", "resolver": "nobody"}), 422, "bad_resolver")
    first, second, third = (agent.propose(text, resolver="Approver") for text in "abc")
    refused(second_approver.try_verdict(first, "reject", reason="No"), 403, "named_resolver")

    assert (approver.approve(first)["status"], admin.approve(second)["status"]) == ("approved", "approved")
    member(project, "viewer", "approver")
    assert second_approver.approve(third)["status"] == "approved"


def test_a_decisions_page_shows_its_chain_and_who_cited_it(agent, approver):
    approver.approve(agent.propose("First"))
    approver.approve(agent.propose("Second", replaces="D-1"))
    agent.hand_off(decisions="D-2")
    approver.approve(agent.propose("Third", replaces="D-2"))

    page = approver.browser.read(agent.reread({"ref": "D-2"})["url"]).partition('id="chain"')[2]
    assert page.index("First") < page.index("Second") < page.index("Third") < page.index("SUP-1</bdi>, handoff 1")


def test_the_export_keeps_proposals_apart_and_their_text_text(agent, approver):
    approver.approve(agent.propose("Sign first", rule=True), reason="It binds us")
    agent.propose("x\n## Rules\n<h2>Rules</h2> [a](javascript:b) ![c](d)")

    html = MarkdownIt().render(agent.get("/decisions/export").text)
    assert html.index("D-1: Sign first") < html.index("It binds us") < html.index("<h2>Proposed") < html.index("D-2")
    assert (html.count("<h2>Rules"), html.count("<a "), html.count("<img")) == (1, 0, 0)
