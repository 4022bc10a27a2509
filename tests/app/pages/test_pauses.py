from tests.support.clients import ok, person_in

PAGE = "/p/support/pauses"


def test_the_form_takes_names_from_its_address_and_warns_of_a_misspelt_one(agent, reviewer):
    agent.act("billing")
    assert 'name="agent" value="biling"' in reviewer.browser.read(f"{PAGE}?agent=biling")

    answer = reviewer.browser.post(PAGE, follow=True, agent="biling", back="/")
    assert "Did you mean billing?" in answer.text
    refused = reviewer.browser.post(PAGE, tool="a\tb", reason="Keep this")
    assert (refused.status_code, "Keep this" in refused.text, len(agent.items("/pauses"))) == (400, True, 1)


def test_a_pause_is_shown_on_its_projects_pages_and_on_those_of_all_projects(project, viewer, reviewer, outsider):
    ok(reviewer.post("/pauses", {"reason": "<b>Prices</b> are wrong"}))
    both = person_in(project, "reviewer", "outsider").browser

    def shows(browser, path):
        return "&lt;b&gt;Prices&lt;/b&gt; are wrong" in browser.read(path)

    paths = ("/", "/history", "/p/support/policy", "/pauses/banner?project=support", "/p/other/tasks")
    assert [shows(both, path) for path in paths] == [True, True, True, True, False]
    assert ("/lift" in both.read("/"), "/lift" in viewer.browser.read("/")) == (True, False)


def test_rejecting_what_a_pause_holds_leaves_out_what_arrived_later(project, agent, admin):
    ok(admin.put("/policy", "rules: [{then: allow}]"))
    pause, seen = ok(admin.post("/pauses")), agent.act()
    project.refresh_from_db()
    assert "It holds 1 request," in admin.browser.read(PAGE)
    unseen = agent.act(task_ref="B")

    admin.browser.post(f"{PAGE}/{pause['id']}/reject", reason="Sent by mistake", up_to=project.last_seq)
    admin.browser.post(f"{PAGE}/{pause['id']}/lift")
    assert [agent.reread(each)["status"] for each in (seen, unseen)] == ["rejected", "approved"]
    assert admin.browser.post(f"{PAGE}/{pause['id']}/lift").status_code == 302
