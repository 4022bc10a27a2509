import pytest

from decisions.policy.presets import STARTS
from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project, Role
from handoffs.projects.management import give_role, remove_member, set_archived
from tests.app.pages.editors import open_editor
from tests.support.clients import agent_of, codes, member, ok, refused

pytestmark = pytest.mark.once
MINE, THEIRS = "rules: [{then: deny}]", "rules: [{then: allow}]"


def test_starting_again_gives_what_the_same_choice_gives_a_new_project(project, admin):
    compared = ("policy", "policy_source", "needs_evidence", "loops_hold")
    for name in ("watch", "route", "review"):
        assert open_editor(admin, f"policy?start={name}").submit().save().status == 302
        new = start_project(name, policy=name, by=COMMAND_LINE)
        ours, theirs = Project.objects.filter(pk__in=(project.pk, new.pk)).values_list(*compared)
        assert ours == theirs


def test_starting_again_previews_the_settings_and_can_leave_them(project, agent, admin):
    ok(admin.put("/policy", STARTS["watch"].source))
    refused(agent.try_hand_off(task_ref="SUP-2", sources=[]), 422, "incomplete")
    for _ in range(3):
        agent.delegate("a", "b", "Look again")
    editor = open_editor(admin, "policy?start=watch")
    assert "a transfer needs no evidence, and a loop is only flagged" in editor.text
    assert "2 of the latest 4 handoffs differently" in editor.text
    assert "Refused for lack of evidence → Allowed" in editor.text
    assert "Held as a loop → Allowed" in editor.text

    editor.save(start="")
    refused(agent.try_hand_off(task_ref="SUP-3", sources=[]), 422, "incomplete")
    open_editor(admin, "policy?start=watch").save()
    assert agent.hand_off(task_ref="SUP-4", sources=[])["status"] == "approved"


def test_a_preview_counts_a_change_to_any_term(agent, admin):
    def policy(terms):
        return f"rules: [{{when: {{kind: action}}, then: review, {terms}}}]"

    ok(admin.put("/policy", policy("escalate_after: 1h")))
    agent.hand_off(), agent.act(), agent.act(task_ref="SUP-2")
    ok(admin.post("/tasks/SUP-2/erase", {"confirm": "SUP-2"}))
    editor = open_editor(admin, "policy")
    for terms, words in {
        "escalate_after: 1h, expires_after: 90m": "expires after 1h 30m",
        "escalate_after: 1h, allow_self_approval: false": "no self-approval",
        "escalate_after: 2h": "escalates to admin after 2h",
        "escalate_after: 1h, escalate_to: approver": "escalates to approver after 1h",
    }.items():
        text = editor.submit(source=policy(terms)).text
        assert "1 of the latest 2 handoffs differently" in text
        assert words in text
        assert [item["differs"] for item in ok(agent.post("/policy/preview", policy(terms)))["items"]] == [True, False]
    assert "0 of the latest 2" in editor.submit(source=policy("escalate_after: 60m, name: reworded")).text


def test_removing_someone_named_in_the_policy_leaves_a_warning(project, admin):
    leaving = member(project, "reviewer", "on-call")
    source = "rules: [{then: review, escalate_after: 1h, escalate_to: [On-Call]}]"
    assert ok(admin.put("/policy", source))["warnings"] == []
    remove_member(project, leaving, by=COMMAND_LINE)

    editor = open_editor(admin, "policy")
    assert "escalates to On-Call, who is no longer a reviewer here" in editor.text
    assert editor.save(source.replace("1h", "2h")).status == 302
    assert codes(ok(admin.get("/policy"))["warnings"]) == ["unknown_person"]
    refused(admin.put("/policy", source.replace("On-Call", "nobody")), 422, "invalid_policy")


def test_a_rule_that_needs_more_approvers_than_exist_saves_with_a_warning(project, admin, reviewer):
    source = "rules: [{then: review, approvals: 2, role: approver, allow_self_approval: false}]"
    warning = "needs 2 approvals, but only one person has the approver role"
    assert warning in open_editor(admin, "policy").submit(source=source).text
    assert codes(ok(admin.post("/policy/preview", source))["warnings"]) == ["too_few_approvers"]
    assert warning in ok(admin.put("/policy", source))["warnings"][0]["message"]
    assert warning in open_editor(admin, "policy").text

    second = member(project, "approver")
    assert ok(admin.get("/policy"))["warnings"] == []
    agent_of(project, agent="coder", works_for=second)
    assert "work for approver cannot be approved" in open_editor(admin, "policy").text


@pytest.mark.parametrize("is_first", [False, True])
def test_someone_elses_save_is_noticed_and_both_texts_are_shown(project, admin, is_first):
    if is_first:
        Project.objects.update(policy={}, policy_source="", policy_version=0)
    editor = open_editor(admin, "policy").submit(source=MINE)
    ok(admin.put("/policy", THEIRS))
    assert editor.submit().status == 409, "a preview says so too"

    conflict = editor.save("rules: [oops]").save(MINE)
    assert (conflict.status, conflict.source, ok(admin.get("/policy"))["source"]) == (409, MINE, THEIRS)
    assert THEIRS in conflict.text
    assert (conflict.save().status, ok(admin.get("/policy"))["source"]) == (302, MINE)


def test_a_save_that_is_no_longer_allowed_keeps_the_text(project, admin):
    editor = open_editor(admin, "policy")
    set_archived(project, True, by=COMMAND_LINE)
    archived = editor.save(MINE)
    assert (archived.status, archived.source) == (409, MINE)
    assert "cannot be saved while the project is archived" in archived.text

    set_archived(project, False, by=COMMAND_LINE)
    give_role(project, admin.person, Role.REVIEWER, by=COMMAND_LINE)
    demoted = archived.save()
    assert (demoted.status, demoted.source) == (403, MINE)


def test_the_api_warns_of_a_phase_that_needs_more_approvers_than_exist(admin):
    saved = ok(admin.put("/phases", {"phases": [{"name": "Design", "approvals": 2}]}))
    assert "Design needs 2 approvers, but this project has 1" in saved["warnings"][0]
    assert ok(admin.get("/phases")) == saved


def test_allowing_small_amounts_changes_only_the_draft(admin):
    form = {"source": "# Ours\nrules: []\n", "allow": "yes", "tool": "credit", "currency": "SEK"}
    draft = admin.browser.post("/p/support/policy", **form, limit="900").text
    assert ("# Ours" in draft, "credit up to 900 SEK a day for each order" in draft) == (True, True)

    assert admin.browser.post("/p/support/policy", **form, limit="lots").status_code == 422
    assert ok(admin.get("/policy"))["rules"] == []
