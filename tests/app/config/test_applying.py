import json

import pytest

from decisions.audit.verify import verify
from decisions.contracts import save_contract
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Conflict
from handoffs.models import Event, Project
from handoffs.projects.setup import SETTINGS
from handrail.config import applying
from handrail.config.layout import SETTING_SECTIONS
from tests.app.api.test_lost_replies import everything
from tests.app.config.conftest import exported, summaries
from tests.support.clients import SAMPLES, codes, later, member, ok, refused

# The columns of a project that are not settings: what names it, what the document has a section for, and its state.
NOT_SETTINGS = {
    *("id", "slug", "created_at", "archived_at", "masking_key", "policy", "policy_source", "policy_version", "phases"),
    *("stopped_rules", "measures", "standing_until", "suggested_rules", "pauses", "floods"),
    *("last_seq", "last_hash", "last_task_number", "open_cards"),
}


def test_every_setting_of_a_project_is_in_the_document():
    columns = {field.name for field in Project._meta.fields}
    in_document = {"masking", *(name for section in SETTING_SECTIONS.values() for name in section)}

    assert columns - NOT_SETTINGS == set(SETTINGS), "Add a new setting to SETTINGS, and other columns to NOT_SETTINGS."
    # The name is left out, or applying a file to a second project would give both the same one.
    assert set(SETTINGS) - {"name"} == in_document, "Give the setting a place in handrail/config/layout.py."


def test_an_export_makes_another_project_the_same_and_exports_the_same(configured, admin, outsider):
    text = exported(admin)

    plan = ok(outsider.put("/config", text))

    assert exported(outsider) == text
    assert "  # The first rule that matches decides." in text
    assert ok(outsider.get("/policy"))["source"] == (SAMPLES / "policy.yaml").read_text()
    contract = ok(outsider.get("/contracts/research-to-draft"))
    assert contract["source"] == (SAMPLES / "contracts/research-to-draft.yaml").read_text()
    assert [word for word in ("t0ps3cret", "whsec_", "support", "Support") if word in text] == []
    assert outsider.get("/config").headers["ETag"] == f'"{plan["revision"]}"'
    first, other = (Project.objects.values(*SETTINGS[1:], "policy", "phases").get(slug=s) for s in ("support", "other"))
    assert first == other
    verify(Project.objects.get(slug="other").pk)


def test_json_carries_the_same_meaning(configured, admin, outsider):
    values = ok(admin.get("/config"))

    ok(outsider.put("/config", values | {"$schema": "handrail.schema.json"}))

    assert ok(outsider.get("/config")) == values
    assert values["policy"]["rules"][1]["escalate_after"] == "1h"
    assert ok(outsider.get("/policy"))["rules"] == ok(admin.get("/policy"))["rules"]


def test_a_policy_that_json_values_cannot_express_is_exported_as_text(admin, outsider):
    ok(admin.put("/policy", "rules: [{when: {arguments: {version: 1.10, amount: {over: 9.50}}}, then: allow}]"))

    ok(outsider.put("/config", ok(admin.get("/config"))))

    [rule] = ok(outsider.get("/policy"))["rules"]
    assert rule["when"]["arguments"] == {"version": {"is": ["1.10"]}, "amount": {"over": 9.5}}


def test_applying_what_a_project_already_has_writes_nothing(configured, admin, outsider):
    text, values = exported(admin), ok(admin.get("/config"))
    ok(outsider.put("/config", text))
    windows = text.replace("\n", "\r\n")
    before = everything()

    for who in (admin, outsider):
        for body in (
            text,
            values,
            windows.encode("utf-8-sig"),
            windows.encode("utf-16"),
            f"---\n{text}\n\n# The end\n",
        ):
            assert ok(who.put("/config", body))["changes"] == []
    assert everything() == before


def test_a_changed_comment_is_a_change(configured, admin):
    text = exported(admin).replace("The first rule", "The topmost rule")
    plan = ok(admin.put("/config", f"```yaml\n{text}```"))

    assert summaries(plan) == ["Change the comments or the layout of the policy."]
    assert "+# The topmost rule" in plan["changes"][0]["diff"]
    assert ok(admin.get("/policy"))["source"].startswith("# The topmost rule")


def test_what_is_left_out_stays_and_what_is_empty_goes(configured, admin):
    before = ok(admin.get("/config"))
    assert summaries(ok(admin.put("/config", "loops: {loop_transfers: 9}"))) == ["Change loop_transfers from 5 to 9."]
    before["loops"]["loop_transfers"] = 9
    assert ok(admin.get("/config")) == before

    empty = {"contracts": {}, "phases": [], "channels": [], "webhooks": [], "masking": {}, "policy": {"rules": []}}
    empty["retention"] = {"keep_days": None}
    ok(admin.put("/config", empty))

    assert ok(admin.get("/config")) == before | empty
    assert ok(admin.get("/contracts/refund"))["in_force"] is False


WRONG = """\
settings:
  needs_evidence: perhaps
  stalled_minuts: 5
loops: {loop_repeats: 1}
retention:
  keep_days: 90d
masking:
  kinds:
    - email
    - passport
policy:
  # A comment
  rules:
    - when: {tool: refund}
      then: alow
    - then: review
      approvals: 99
contracts:
  refund:
    fields:
      order: {type: fakt}
  other:
    name: different
phases:
  - name: Draft
    approvers: [nobody]
  - draft
channels:
webhooks:
  - name: Billing
    url: https://hooks.example.com/t0ps3cret
    events: [review.open]
  - host: hooks.example.com
"""


def test_every_mistake_is_listed_with_its_line_and_nothing_is_applied(admin):
    before = Event.objects.count()

    answer = refused(admin.put("/config", WRONG), 422, "invalid_config")

    assert [(problem["line"], problem["field"]) for problem in answer["problems"]] == [
        (2, "settings.needs_evidence"),
        (3, "settings.stalled_minuts"),
        (4, "loops.loop_repeats"),
        (6, "retention.keep_days"),
        (10, "masking.kinds[1]"),
        (15, "policy.rules[0].then"),
        (17, "policy.rules[1].approvals"),
        (21, "contracts.refund.fields.order.type"),
        (23, "contracts.other.name"),
        (26, "phases[0].approvers[0]"),
        (27, "phases[1]"),
        (28, "channels"),
        (31, "webhooks[0].url"),
        (32, "webhooks[0].events[0]"),
        (33, "webhooks[1]"),
    ]
    assert "t0ps3cret" not in json.dumps(answer)
    assert Event.objects.count() == before


def test_a_mistake_in_json_has_its_line_too(admin):
    body = json.dumps({"phases": [], "policy": {"rules": [{"then": "review", "escalate_after": "soon"}]}}, indent=1)

    [problem] = refused(admin.put("/config", body), 422, "invalid_config")["problems"]

    assert "soon" in body.splitlines()[problem["line"] - 1]


@pytest.mark.parametrize("body", ["[]", "just words", "rules: []", "contracts: [a]", "policy: 5", "phases: [[a]]"])
def test_a_document_of_another_shape_is_refused(admin, body):
    refused(admin.put("/config", body), 422, "invalid_config")


def test_a_failure_half_way_undoes_what_came_before(configured, admin, outsider, monkeypatch):
    text, before = exported(admin), exported(outsider)
    events = Event.objects.count()

    def fail():
        raise Conflict("no_key", "The last step turns masking on, which needs a new key.")

    monkeypatch.setattr("handoffs.db.masking.new_key", fail)

    refused(outsider.put("/config", text), 409, "no_key")
    assert (exported(outsider), Event.objects.count()) == (before, events)


def test_people_must_exist_unless_the_project_names_them_already(project, admin, outsider):
    person = member(project, "approver")
    rule = {"then": "review", "escalate_after": "1h", "escalate_to": "night-shift"}
    member(project, "reviewer", "night-shift")
    ok(admin.put("/config", {"phases": [{"name": "Draft", "approvers": "APPROVER"}], "policy": {"rules": [rule]}}))
    project.members.exclude(person=admin.person).delete()
    text = exported(admin)

    plan = ok(admin.put("/config", text))
    problems = refused(outsider.put("/config", text), 422, "invalid_config")["problems"]

    assert (plan["changes"], codes(plan["warnings"])) == ([], ["unknown_person", "too_few_approvers"])
    assert [problem["field"] for problem in problems] == ["policy.rules[0].escalate_to", "phases[0].approvers[0]"]
    assert person.username in problems[1]["message"]


def test_a_dry_run_and_a_preview_say_what_applying_does_and_change_nothing(configured, agent, admin):
    text = "loops: {loops_hold: false}\ncontracts: {}"
    agent.get("/config")
    before = everything()

    plans = [ok(admin.put("/config?dry_run=true", text)), ok(agent.post("/config/preview", text))]
    refused(admin.put("/config?dryrun=true", text), 422, "invalid_request")

    assert everything() == before
    done = ok(admin.put("/config", text))
    assert [(plan["applied"], plan["changes"]) for plan in plans] == [(False, done["changes"])] * 2
    assert len(done["changes"]) == 3


def test_a_change_made_since_the_comparison_is_not_overwritten(admin):
    text = "policy: {rules: [{then: allow}]}"
    seen = ok(admin.post("/config/preview", text))["revision"]
    ok(admin.put("/policy", "rules: [{then: deny}]"))

    now = refused(admin.put(f"/config?expected_revision={seen}", text), 409, "version_conflict")["current_revision"]
    refused(admin.request("PUT", "/config", content=text, headers={"If-Match": f'"{seen}"'}), 409, "version_conflict")

    assert ok(admin.get("/policy"))["rules"] == [{"then": "deny"}]
    for _ in ("sent", "sent again"):
        ok(admin.put(f"/config?expected_revision={now}", text))


def test_a_change_made_while_it_waits_for_the_lock_is_seen(project, admin, monkeypatch):
    begin = applying.project_transaction

    def after_another_write(project_id):
        save_contract(project, "readback: required", name="late", by=COMMAND_LINE)
        return begin(project_id)

    monkeypatch.setattr(applying, "project_transaction", after_another_write)

    assert summaries(ok(admin.put("/config", "contracts: {}"))) == ["Retire the contract late."]


def test_a_shorter_retention_says_how_much_it_deletes(agent, admin):
    for ref in ("OLD-1", "OLD-2"):
        ok(agent.post("/tasks", {"ref": ref}))
    agent.hand_off(task_ref="HAS-A-CARD")

    def warnings(days):
        return ok(admin.post("/config/preview", {"retention": {"keep_days": days}}))["warnings"]

    with later(days=40):
        ok(agent.post("/tasks", {"ref": "NEW"}))
        assert "2 tasks will lose it at once" in warnings(30)[0]["message"]
        assert "No task" in warnings(60)[0]["message"]
        ok(admin.put("/config", {"retention": {"keep_days": 60}}))
        assert [codes(warnings(days)) for days in (59, 60, 61, None)] == [["deletes_content"], [], [], []]


def test_a_policy_that_would_allow_what_people_rejected_is_warned_of(agent, admin):
    admin.reject(agent.act())

    plan = ok(agent.post("/config/preview", "policy: {rules: [{then: allow}]}"))

    assert codes(plan["warnings"]) == ["allows_objections"]


def test_a_personal_key_can_apply_a_file_that_turns_personal_keys_off(admin):
    plan = ok(admin.put("/config", "settings: {allows_personal_keys: false}\nphases: [Draft]"))

    assert (len(plan["changes"]), codes(plan["warnings"])) == (2, ["personal_keys_off"])
    refused(admin.get("/config"), 403, "personal_keys_forbidden")


def test_an_approver_cannot_apply_even_a_dry_run(approver):
    for path in ("/config", "/config?dry_run=true"):
        refused(approver.put(path, "phases: []"), 403, "role_required")


def test_the_settings_page_offers_the_file(configured, admin):
    assert 'href="/p/support/settings/handrail.yaml"' in admin.browser.read("/p/support/settings")
    response = admin.browser.get("/p/support/settings/handrail.yaml")

    assert response.headers["Content-Disposition"] == 'attachment; filename="handrail.yaml"'
    assert response.text == exported(admin)
