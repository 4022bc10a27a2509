"""Comments on lines go with a verdict, and reach the agent with the line quoted."""

import pytest

from decisions.audit.verify import verify
from decisions.models import Verdict
from handoffs.models import Event, Handoff
from tests.support.clients import ok, refused

DIFF = "--- a/src/pay.py\n+++ b/src/pay.py\n@@ -13,2 +13,2 @@\n def pay():\n-    retries = 3\n+    retries = 30\n"
ARTIFACTS = [{"path": "src/pay.py", "type": "diff", "content": DIFF}, {"path": "plan.md", "content": "One\r\nTwo\n"}]
ON_DIFF = {"artifact": "src/pay.py", "line": 6, "text": "Three is enough."}
ON_PLAN = {"artifact": "plan.md", "line": 2, "text": "Do this first."}


@pytest.mark.parametrize("verdict", ["reject", "approve"])
def test_the_agent_gets_them_in_the_outcome_and_the_briefing(agent, reviewer, verdict):
    handoff = reviewer.verdict(agent.hand_off(artifacts=ARTIFACTS), verdict, comments=[ON_DIFF, ON_PLAN])

    assert handoff["outcome"]["comments"] == [
        ON_DIFF | {"quote": "+    retries = 30", "by": "reviewer", "file": "src/pay.py", "file_line": 14},
        ON_PLAN | {"quote": "Two", "by": "reviewer"},
    ]
    assert [item["quote"] for item in agent.briefing()["comments"]] == ["+    retries = 30", "Two"]
    assert "Comment: “Three is enough.” (on src/pay.py line 14: “+    retries = 30”; by reviewer" in agent.markdown()
    assert "Three is enough." in reviewer.browser.read("/p/support/tasks/SUP-1")


def test_an_outcome_without_comments_is_as_it_was(agent, reviewer):
    assert "comments" not in reviewer.approve(agent.hand_off(artifacts=ARTIFACTS))["outcome"]


@pytest.mark.parametrize(
    ("change", "code", "complaint"),
    [
        ({"line": 3}, "unknown_line", "plan.md has no line 3. Its lines are 1 to 2."),
        ({"line": 0}, "unknown_line", "has no line 0"),
        ({"artifact": "a.txt", "line": 1}, "unknown_line", "It was sent without any text."),
        ({"artifact": "plan"}, "unknown_artifact", "It has src/pay.py, plan.md and a.txt."),
        ({"artifact": 3}, "unknown_artifact", "no artifact “3”"),
        ({"text": " "}, "bad_comment", "from 1 to 5,000 characters"),
    ],
)
def test_a_comment_that_fits_nowhere_is_refused_and_nothing_is_decided(agent, reviewer, change, code, complaint):
    handoff = agent.hand_off(artifacts=[*ARTIFACTS, "a.txt"])

    problem = refused(reviewer.try_verdict(handoff, "approve", comments=[ON_DIFF, ON_PLAN | change]), 422, code)

    assert complaint in problem["detail"]
    assert problem["field"].startswith("comments[1].")
    assert agent.reread(handoff)["status"] == "pending"


def test_an_index_picks_between_artifacts_with_one_path(agent, reviewer):
    handoff = agent.hand_off(artifacts=[{"path": "a", "content": "First"}, {"path": "a", "content": "Second"}])

    [comment] = reviewer.approve(handoff, comments=[{"artifact": 1, "line": 1, "text": "Why?"}])["outcome"]["comments"]

    assert (comment["artifact"], comment["quote"]) == ("a", "Second")


def test_the_comments_of_every_approver_arrive(agent, admin, reviewer):
    ok(admin.put("/policy", "rules:\n- {when: {kind: transfer}, then: review, approvals: 2}"))
    handoff = agent.hand_off(artifacts=ARTIFACTS)
    reviewer.approve(handoff, comments=[ON_DIFF])

    outcome = admin.approve(handoff, comments=[ON_PLAN])["outcome"]

    assert [(each["by"], each["line"]) for each in outcome["comments"]] == [("reviewer", 6), ("admin", 2)]


def test_a_phase_is_sent_back_with_comments_on_its_artifacts(agent, approver):
    ok(approver.post("/tasks", {"ref": "SUP-1", "phases": ["plan", "build"]}))
    held = agent.hand_off(artifacts=ARTIFACTS, phase="build")
    [card] = approver.cards()

    settled = approver.verdict(card, "reject", comments=[ON_PLAN])

    assert settled["verdicts"][0]["comments"][0]["quote"] == "Two"
    assert agent.reread(held)["outcome"]["comments"] == settled["verdicts"][0]["comments"]
    assert "Do this first." in agent.markdown()


def test_a_card_without_artifacts_of_its_own_takes_none(agent, approver):
    refused(approver.try_verdict(agent.propose(), "approve", comments=[ON_PLAN]), 422, "unused_field")


def test_they_are_on_the_record_until_their_task_is_erased(project, agent, admin):
    admin.verdict(agent.hand_off(artifacts=ARTIFACTS), "reject", comments=[ON_DIFF])
    verify(project.pk)

    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))

    stored = str([*Handoff.objects.values(), *Event.objects.values(), *Verdict.objects.values()])
    assert "Three is enough" not in stored
    assert "retries" not in stored
    verify(project.pk)
