import pytest

from tests.support.clients import codes, member, ok, refused, texts
from tests.support.forms import form_with

CHECK = "Three quotes are compared"


@pytest.fixture(autouse=True)
def template(admin, approver, second_approver):
    phases = [
        {"name": "Research", "acceptance": [CHECK]},
        {"name": "Drafting", "approvers": ["Approver", "second-approver"]},
        "Send",
    ]
    return ok(admin.put("/phases", {"phases": phases}))["phases"]


def work(agent, content="Quotes: A, B, C", **fields):
    return agent.hand_off(kind="note", action=None, artifacts={"path": "quotes.md", "content": content}, **fields)


def ask(agent, **body):
    return ok(agent.post("/tasks/SUP-1/signoffs", body))


def test_work_for_a_later_phase_waits_for_the_sign_off_that_shows_its_evidence(agent, reviewer, approver):
    held = agent.hand_off(phase="drafting", verified=CHECK.lower(), artifacts={"path": "q.md", "content": "A, B, C"})
    [card] = agent.cards()
    assert (held["held_by"], codes(held["flags"])) == (card["id"], ["phase_not_signed_off"])
    assert [(row["text"], row["result"]) for row in card["detail"]["checks"]] == [(CHECK, "passed")]
    assert "A, B, C" in approver.browser.read("/")
    refused(reviewer.try_verdict(card, "approve"), 403, "role_required")

    approver.verdict(card, "approve")
    released = agent.reread(held)
    assert (agent.task()["phase"], released["held_by"], released["review"]["state"]) == ("Drafting", None, "open")
    assert ask(agent, phase="Research")["id"] == card["id"]


@pytest.mark.parametrize("checks", [[], [{"claim": CHECK, "result": "failed"}], ["Some other thing"]])
def test_signing_off_over_a_failed_or_unchecked_item_needs_a_reason(agent, approver, checks):
    work(agent, verified=[CHECK] if checks else [])
    work(agent, checks=checks)
    card = ask(agent)
    refused(approver.try_verdict(card, "approve"), 422, "reason_required")
    assert approver.verdict(card, "approve", reason="Two are enough")["state"] == "settled"


def test_newer_work_makes_an_open_sign_off_stale_and_a_settled_one_keeps_what_it_showed(agent, approver):
    work(agent, "First version", verified=CHECK)
    seen = ask(agent)
    work(agent, "Second version")
    refused(approver.try_verdict(seen, "approve"), 409, "stale")

    approver.verdict(agent.reread(seen), "approve")
    work(agent, "Third version")
    record = approver.browser.read(f"/p/support/signoffs/{seen['id']}")
    assert ("Second version" in record, "Third version" in record) == (True, False)


def test_each_named_approver_must_sign_the_same_work(agent, approver, second_approver, admin):
    work(agent, verified=CHECK)
    approver.verdict(ask(agent), "approve")
    card = ask(agent)
    refused(admin.try_verdict(card, "approve"), 403, "named_approvers")

    approver.verdict(card, "approve")
    work(agent, "Changed after the first signature")
    assert second_approver.verdict(agent.reread(card), "approve")["state"] == "open"
    assert "1 sign-off waits for you" in approver.browser.read("/p/support/phases")
    assert "No sign-off waits for you" in second_approver.browser.read("/p/support/phases")
    assert approver.verdict(agent.reread(card), "approve")["state"] == "settled"


def test_sending_back_tells_the_held_agent_why_and_it_can_come_again(agent, approver):
    held = agent.hand_off(phase="Drafting")
    approver.verdict(agent.cards()[0], "reject", reason="Get a third quote")

    assert agent.hand_off(phase="Drafting")["outcome"]["reason"] == "Get a third quote"
    assert (ask(agent)["verdict"], agent.cards()) == ("reject", [])
    assert texts(agent.briefing()["rejections"]) == ["Get a third quote"]
    work(agent, verified=CHECK)
    approver.verdict(ask(agent), "approve")
    assert agent.hand_off(phase="Drafting")["id"] != held["id"]


def test_an_unknown_or_finished_phase_is_incomplete(agent, approver):
    work(agent, verified=CHECK, phase="Any words in a note")
    approver.verdict(ask(agent), "approve")
    for phase, code in (("Research", "phase_finished"), ("Party", "unknown_phase")):
        answer = refused(agent.try_hand_off(phase=phase), 422, "incomplete")
        assert codes(answer["problems"]) == [code]
        assert "Drafting, Send" in answer["detail"]


def test_a_handoff_two_phases_ahead_waits_for_both(agent, approver):
    held = agent.act(phase="Send", verified=CHECK)
    approver.verdict(agent.cards()[0], "approve")
    assert [(card["id"], card["title"]) for card in agent.cards()] == [
        (agent.reread(held)["held_by"], "Sign off Drafting and start Send")
    ]


def test_a_task_finishes_only_with_no_phase_left(agent, approver, admin):
    work(agent, verified=CHECK)
    ok(admin.patch("/tasks/SUP-1", {"phases": [{"name": "Research", "acceptance": CHECK}]}))
    assert (agent.briefing()["phase"], agent.briefing()["acceptance"]) == ("Research", [CHECK])
    refused(agent.post("/tasks/SUP-1/finish"), 409, "phase_not_signed_off")

    approver.verdict(ask(agent), "approve")
    refused(agent.post("/tasks/SUP-1/signoffs"), 409, "not_in_phase")
    assert ok(agent.post("/tasks/SUP-1/finish"))["state"] == "done"


def test_only_an_admin_changes_phases_under_way_and_never_one_that_is_signed(agent, approver, admin, project, template):
    work(agent, verified=CHECK)
    approver.verdict(ask(agent), "approve")
    held = agent.hand_off(phase="Send")
    member(project, "viewer", "second-approver")
    refused(approver.patch("/tasks/SUP-1", {"phases": template[:1]}), 403, "role_required")
    refused(admin.patch("/tasks/SUP-1", {"phases": ["Other"]}), 422, "phase_signed_off")
    refused(admin.patch("/tasks/SUP-1", {"phases": [*template[:2], "Later"]}), 422, "bad_phases")

    ok(admin.patch("/tasks/SUP-1", {"phases": [template[0], "Drafting", "Send"]}))
    assert approver.verdict(agent.cards()[0], "approve")["state"] == "settled"
    assert agent.reread(held)["held_by"] is None


def test_removing_the_phase_that_holds_work_lets_it_go(agent, admin):
    held = agent.hand_off(phase="Drafting")
    ok(admin.patch("/tasks/SUP-1", {"phases": ["Drafting"]}))
    assert [card["handoff"] for card in agent.cards()] == [held["id"]]


def results(card):
    return {row["text"]: row["evidence"] and row["result"] for row in card["detail"]["checks"]}


@pytest.mark.parametrize("kind", ["transfer", "note"])
def test_work_counts_in_the_phase_that_it_names(agent, approver, admin, kind):
    ok(admin.put("/phases", {"phases": ["Design", {"name": "Build", "acceptance": "Tests pass"}]}))
    agent.hand_off(kind=kind, phase="Build", checks={"claim": "Tests pass", "result": "failed"}, completed="Compiled")
    design = ask(agent)
    assert (results(design), design["detail"]["completed"]) == ({}, ["Compiled"] * (kind == "transfer"))

    approver.verdict(design, "approve")

    assert (results(ask(agent)), ask(agent)["detail"]["completed"]) == ({"Tests pass": "failed"}, ["Compiled"])


def test_sending_back_drops_the_work_but_hides_no_failed_check(agent, approver):
    work(agent, verified=CHECK)
    agent.hand_off(phase="Drafting", checks={"claim": CHECK, "result": "failed"}, completed="Compared two")
    approver.verdict(ask(agent), "reject", reason="Get a third quote")

    card = ask(agent)
    assert (results(card), card["detail"]["completed"]) == ({CHECK: "failed"}, [])
    assert "(since rejected)" in approver.browser.read(card["url"])

    work(agent, verified=CHECK)
    approver.verdict(ask(agent), "approve")
    assert agent.briefing()["rejections"] == []


def test_a_sign_off_loses_the_work_of_an_approval_that_ends_with_its_decision(agent, approver):
    decision = approver.approve(agent.propose())
    approver.approve(agent.act(verified=CHECK, decisions=decision["ref"]))
    card = ask(agent)

    ok(approver.post(f"/decisions/{decision['ref']}/withdraw"))

    assert (results(card), results(agent.reread(card))) == ({CHECK: "passed"}, {CHECK: None})


def test_a_sign_off_that_was_sent_back_keeps_its_links(agent, approver):
    held = agent.hand_off(phase="Drafting")
    sent_back = approver.verdict(agent.cards()[0], "reject", reason="Get a third quote")
    work(agent, verified=CHECK)
    approver.verdict(ask(agent), "approve")

    record = f"/p/support/signoffs/{sent_back['id']}"
    assert f"/handoffs/{held['id']}" in approver.browser.read(record)
    assert record in approver.browser.read("/p/support/tasks/SUP-1").partition("</ol>")[0]


def test_the_board_offers_a_sign_off_only_to_those_who_can_give_it(project, agent, approver, second_approver, admin):
    ok(admin.put("/phases", {"phases": [{"name": "Design", "approvers": ["approver"], "approvals": 2}]}))
    work(agent)
    second_approver.verdict(ask(agent), "approve")

    def offered():
        people = {"approver": approver, "second": second_approver, "admin": admin}
        return [name for name, each in people.items() if "Read and sign off" in each.browser.read("/p/support/phases")]

    assert offered() == ["approver"]
    member(project, "reviewer", "second-approver")
    assert offered() == ["approver", "admin"]
    assert "signed by" not in admin.browser.read("/p/support/phases")


def test_a_phase_that_needs_more_approvers_than_exist_is_saved_with_a_warning(agent, admin):
    warning = "Audit needs 4 approvers, but this project has 3."
    saved = admin.browser.post("/p/support/phases/edit", follow=True, **{"name-0": "Audit", "approvals-0": 4})
    assert warning in saved.text
    assert warning in admin.browser.read("/p/support/phases")

    work(agent)
    for approvals, count in ((3, 0), (4, 1)):
        task = ok(admin.patch("/tasks/SUP-1", {"phases": [{"name": "Audit", "approvals": approvals}]}))
        assert [text.startswith(warning) for text in task["warnings"]] == [True] * count


def test_the_form_notices_that_someone_else_changed_the_phases(agent, admin):
    path = "/p/support/phases/edit"
    form = form_with("name-0", admin.browser, path)
    ok(admin.put("/phases", {"phases": ["Design", "Build"]}))

    longer = form_with("name-0", admin.browser, path, form.send(more="yes", **{"name-0": "Study"}).text)
    clash = longer.send()

    assert (clash.status_code, "Design (1 to approve); Build (1 to approve)" in clash.text) == (409, True)
    assert ok(agent.get("/phases"))["phases"][0]["name"] == "Design"
    assert form_with("name-0", admin.browser, path, clash.text).send().status_code == 302
    assert [phase["name"] for phase in ok(agent.get("/phases"))["phases"]] == ["Study", "Drafting", "Send"]


def test_the_form_notices_that_a_phase_was_signed_off_meanwhile(agent, approver, admin):
    work(agent, verified=CHECK)
    path = "/p/support/phases-of/SUP-1"
    form = form_with("name-0", admin.browser, path)
    approver.verdict(ask(agent), "approve")

    clash = form.send(**{"name-2": "Post"})

    assert clash.status_code == 409
    assert form_with("name-0", admin.browser, path, clash.text).send().status_code == 302
    assert [phase["name"] for phase in agent.task()["phases"]] == ["Research", "Drafting", "Post"]
