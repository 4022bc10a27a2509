import json

import pytest

from decisions.intake.importing import import_handoffs
from decisions.lifecycle import deadlines
from decisions.policy.saving import start_project
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Conflict
from handoffs.parsing.files import read_documents
from handrail.traces import processing
from handrail.traces.importing import import_spans
from handrail.traces.models import Span
from handrail.traces.storage import store
from handrail.traces.wire.requests import read_document
from tests.app.administration.steps import KEYS, PEOPLE, SETTINGS, done, invite, join, logged, remove, says
from tests.app.traces.spans import Trace, document, post, routes
from tests.support.clients import agent_of, later, ok, person_in, refused
from tests.support.mcp_apps import App


def archive(admin):
    done(admin.browser.post(f"{SETTINGS}/archive"))


def restore(admin):
    done(admin.browser.post(f"{SETTINGS}/restore"))


def test_an_archive_is_readable_and_says_so_and_comes_back_as_it_was(agent, admin, reviewer):
    handoff = agent.hand_off()
    card = f"/reviews/{handoff['review']['id']}"
    assert "1 review is still open" in admin.browser.read(SETTINGS)
    archive(admin)
    archive(admin)

    for path in (card, "/p/support/tasks", "/p/support/tasks/SUP-1", "/p/support/policy"):
        assert "It can be read but not changed" in reviewer.browser.read(path)
    assert "Nobody can decide this" in reviewer.browser.read(card)
    assert "Draft clauses" not in reviewer.browser.read("/")
    assert agent.reread(handoff)["status"] == "pending"
    assert agent.briefing()

    restore(admin)
    assert "It can be read but not changed" not in reviewer.browser.read(card)
    assert reviewer.approve(handoff)["status"] == "approved"
    assert logged("project.archived") == logged("project.restored") == [("admin", {"name": "Support"})]


def test_an_archive_refuses_writes_at_every_door(project, agent, admin, tmp_path):
    handoff, link, app = agent.hand_off(), invite(admin), App()
    spans = json.dumps(document(Trace().transfer("a", "b").spans))
    (tmp_path / "spans").write_text(spans)
    (tmp_path / "lines").write_text('{"from": "a", "to": "b"}')
    archive(admin)
    before = project.events.count()

    for response in (
        agent.try_hand_off(),
        agent.put("/memory/a/b", {"value": 1}),
        admin.try_verdict(handoff, "approve"),
    ):
        refused(response, 409, "project_archived")
    for response in (
        post(agent, spans),
        admin.browser.post(f"/reviews/{handoff['review']['id']}/verdict", verdict="approve"),
        admin.browser.post("/p/support/close/SUP-1"),
        admin.browser.post(SETTINGS, name="Other"),
        admin.browser.post(KEYS),
        admin.browser.post(PEOPLE, role="viewer"),
        app.consent(admin, access="read"),
    ):
        says(response, 409, "so it can be read but not changed")
    assert join(link).status_code == 404
    with pytest.raises(Conflict, match="archived"):
        import_spans(project, tmp_path / "spans", on_progress=print)
    with pytest.raises(Conflict, match="archived"):
        list(import_handoffs(project, read_documents(tmp_path / "lines"), by=COMMAND_LINE))
    assert (project.events.count(), Span.objects.count()) == (before, 0)


def test_access_can_still_be_taken_away_in_an_archive(project, admin, reviewer):
    archive(admin)
    done(remove(admin, reviewer))
    refused(reviewer.get("/tasks"), 401, "bad_key")


def test_deadlines_pass_over_an_archive_until_it_is_back(agent, admin):
    other = start_project("other", by=COMMAND_LINE)
    for each in (admin, person_in(other, "admin", "other-admin")):
        ok(each.put("/policy", {"rules": [{"name": "soon", "then": "review", "expires_after": "1h"}]}))
    frozen = agent.hand_off()
    agent_of(other).hand_off()
    archive(admin)
    with later(hours=2):
        assert [deadlines.run_due(), deadlines.run_due()] == [True, False]
        assert other.handoffs.get().status == "expired"
        assert agent.reread(frozen["review"])["state"] == "open"
        restore(admin)
        assert deadlines.run_due()
    assert agent.reread(frozen)["status"] == "expired"


def test_spans_that_are_due_wait_until_the_archive_is_back(project, admin):
    store(project, read_document(document(Trace().transfer("a", "b").spans)).spans, by=COMMAND_LINE, at=clock.now())
    archive(admin)
    with later(minutes=5):
        assert (processing.run_due(), processing.process_due_spans(project.pk).handoffs) == (False, 0)
        restore(admin)
        assert processing.run_due()
    assert routes() == [("a", "b")]
