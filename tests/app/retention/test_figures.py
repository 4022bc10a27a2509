from handoffs import clock
from tests.app.insights.test_insights import PAGE, approve_transfers, figures_on, listed_at, observe
from tests.app.retention.ageing import prune
from tests.support.clients import later, ok
from tests.support.crawling import Html


def test_every_figure_in_insights_is_the_same_afterwards(agent, admin):
    ok(admin.put("/contracts/audit", {"applies_to": {"to": "auditor"}, "required_artifacts": ["ledger.csv"]}))

    expecting = {"applies_to": {"to": "writer", "kind": "delegation"}, "expected_outputs": ["reply.md"]}
    ok(admin.put("/contracts/writing", expecting))

    def drop_a_constraint(ref, text):
        admin.approve(agent.hand_off(constraints=[text], task_ref=ref))
        admin.reject(agent.hand_off("drafter", "checker", action="Check it", task_ref=ref))

    def run(tool, arguments):
        for number in range(5):
            action = agent.act("payer", tool, arguments, task_ref=f"{tool}-{number}")
            with later(minutes=20 * number):
                ok(agent.start(admin.approve(action)))
                ok(agent.result(action))

    with later(days=-40):
        approve_transfers(agent, admin, 5)
        edited = approve_transfers(agent, admin, 5, "triage", "legal")[0]
        admin.approve(agent.hand_off("triage", "legal", task_ref="E"), edit={"allowed_next_action": "Less"})
        run("refund", {"amount": 5})
        run("bash", {"command": "ls -l"})
        drop_a_constraint("C-1", "Never promise a date")
        drop_a_constraint("C-2", "Never ring zebrafish")
        agent.try_hand_off("drafter", "auditor", action=None, task_ref="I")
        agent.hand_off("lead", "writer", "Write", kind="delegation", task_ref="O")
        agent.report("writer", task_ref="O")
        for _ in range(3):
            observe(agent, "a", "b")
            agent.delegate("lead", "checker", "Check it again", task_ref="L")
        with later(hours=5):
            admin.verdict(agent.cards()[0], "continue")
    drop_a_constraint("C-3", "never promise a date.")

    with clock.at(clock.now()):
        before = admin.browser.read(f"{PAGE}?period=all")
        summary = prune()
        after = admin.browser.read(f"{PAGE}?period=all")

    def counts(page):
        return {link.partition("figure=")[2]: count for count, link in figures_on(page).values()}

    titles = " ".join(figures_on(before))
    wanted = ["Approved unedited: payer runs refund", "Approved unedited: triage → billing", "In a loop, from a to b"]
    wanted += ["Missing: ledger.csv (artifact)", "Missing: reply.md", "Dropped: Never ring", "Waited 4 to 24 hours"]
    assert [title for title in wanted if title not in titles] == []
    assert summary.staying == {}
    assert agent.reread(edited)["erased"]
    assert counts(after) == counts(before)
    assert len(listed_at(admin, figures_on(after)["Dropped: never promise a date."][1])) == 2
    # Every median, share and suggested rule too. Only the agents' own words are gone.
    assert Html(after).text == Html(before).text.replace("Never ring zebrafish", "[erased]")
