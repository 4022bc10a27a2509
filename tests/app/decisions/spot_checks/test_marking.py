from functools import partial

import pytest

from decisions.audit.verify import Break, verify
from decisions.models import RuleTally, SpotCheck
from handoffs.models import Project
from tests.support.clients import ok, refused
from tests.support.races import at_once

RULE = "{name: parcels, when: {tool: ship}, then: allow, spot_check: 100%, max_error: 60%}"


def save(admin, *rules):
    ok(admin.put("/policy", f"rules: [{', '.join(rules)}]"))


def ship(agent, number):
    return agent.act(tool="ship", arguments={"kg": number}, task_ref=f"P-{number}")


def mark(person, check, verdict, **more):
    return person.post(f"/spot-checks/{check['id']}/verdicts", {"verdict": verdict, **more})


def state(person):
    [rule] = [rule for rule in person.items("/policy/rules") if rule["spot_check"]]
    return rule["allowed"], rule["checked"], rule["wrong"], rule["stopped"]


@pytest.fixture
def drawn(agent, admin):
    def draw(count):
        save(admin, RULE)
        for number in range(count):
            ship(agent, number)
        return admin.items("/spot-checks", state="open")

    return draw


def test_a_mark_is_final_and_leaves_the_request_as_it_was(drawn, agent, reviewer, approver):
    [check] = drawn(1)
    refused(mark(reviewer, check, "approve"), 422, "unknown_verdict")

    marked = ok(mark(reviewer, check, "wrong", reason="Too heavy"))

    assert (marked["state"], marked["by"]["name"], marked["handoff"]["status"]) == ("wrong", "reviewer", "approved")
    assert "reviewer" in refused(mark(approver, check, "right"), 409, "already_settled")["detail"]
    assert "Too heavy" not in agent.markdown("P-0")


def test_a_rule_asks_again_once_an_error_puts_it_over_its_limit_until_an_admin_says_otherwise(
    drawn, project, agent, reviewer, admin
):
    checks = drawn(12)
    for check in checks[:6]:
        ok(mark(reviewer, check, "right"))
    ok(mark(reviewer, checks[6], "wrong"))  # 1 of 7 gives 52%
    assert state(reviewer) == (12, 7, 1, False)

    ok(mark(reviewer, checks[7], "wrong"))  # 2 of 8 gives just under 60%
    ok(mark(reviewer, checks[8], "wrong"))
    why = ship(agent, 20)["review"]["why"]
    assert "3 of 9 spot checks were marked wrong, so its error rate may be as high as 65.6%" in why

    # Neither better counts nor another edit of the policy lets it allow again.
    ok(mark(reviewer, checks[9], "right"))
    ok(mark(reviewer, checks[10], "right"))
    save(admin, "{when: {tool: burn}, then: deny}", RULE.replace("parcels", "renamed"))
    assert (state(reviewer), ship(agent, 21)["status"]) == ((12, 11, 3, True), "pending")

    resume = f"/policy/rules/{checks[0]['rule_key']}/resume"
    refused(reviewer.post(resume), 403, "role_required")
    ok(admin.post(resume))
    assert ship(agent, 22)["status"] == "approved"

    ok(mark(reviewer, checks[11], "wrong"))
    assert [event["type"] for event in agent.items("/events", type="rule.*")] == [
        *("rule.stopped", "rule.resumed", "rule.stopped")
    ]
    verify(project.pk)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("60%", "70%", (2, 2, 1, True)),
        ("60%", "99%", (2, 2, 1, False)),
        (", max_error: 60%", "", (2, 2, 1, False)),
        ("tool: ship", "tool: ship, from: porter", (0, 0, 0, False)),
    ],
)
def test_a_stop_follows_the_rules_limit_and_conditions(drawn, project, admin, old, new, expected):
    first, second = drawn(2)
    ok(mark(admin, first, "right"))
    ok(mark(admin, second, "wrong"))

    save(admin, RULE.replace(old, new))
    assert state(admin) == expected

    save(admin, RULE)
    assert state(admin) == (2, 2, 1, True)
    verify(project.pk)


def test_the_pages_show_the_evidence_and_move_to_the_next_check(drawn, reviewer):
    older, newer = (f"/p/support/spot-checks/{check['id']}" for check in drawn(2))
    assert 'id="waiting-count"></span>' in reviewer.browser.read("/")
    assert "asks to run" in reviewer.browser.read(newer)

    assert reviewer.browser.post(f"{newer}/verdict", verdict="right").headers["Location"] == older
    late = reviewer.browser.post(f"{newer}/verdict", verdict="wrong", reason="My words")
    assert (late.status_code, "My words" in late.text) == (409, True)
    assert "2 allowed · 1 checked · 0 wrong · error rate <b>at most 95%" in reviewer.browser.read("/p/support/policy")


def test_erasure_keeps_the_counts_and_none_of_the_content(drawn, project, admin):
    marked, _ = drawn(2)
    ok(mark(admin, marked, "wrong", reason="Sent to Elm Street"))

    for ref in ("P-0", "P-1"):
        ok(admin.post(f"/tasks/{ref}/erase", {"confirm": ref}))

    assert [check["reason"] for check in admin.items("/spot-checks")] == ["[erased]"]
    assert "Elm" not in str(admin.items("/events")) + admin.browser.read(f"/p/support/spot-checks/{marked['id']}")
    assert state(admin) == (2, 1, 1, True)
    verify(project.pk)


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (SpotCheck, {"state": "right"}),
        (SpotCheck, {"state": "open"}),
        (RuleTally, {"wrong": 0}),
        (Project, {"stopped_rules": {}}),
    ],
)
def test_verify_notices_a_changed_row(drawn, project, admin, model, change):
    ok(mark(admin, drawn(1)[0], "wrong"))

    model.objects.update(**change)

    with pytest.raises(Break):
        verify(project.pk)


@pytest.mark.django_db(transaction=True)
def test_racing_marks_count_once_and_nothing_is_allowed_after_the_stop(drawn, agent, reviewer, approver):
    [check] = drawn(1)

    first, second, *_ = at_once(
        *(partial(mark, person, check, "wrong") for person in (reviewer, approver)),
        *(partial(ship, agent, number) for number in range(1, 4)),
    )

    types = [event["type"] for event in agent.items("/events", type="rule.*,handoff.approved")]
    assert sorted([first.status_code, second.status_code]) == [200, 409]
    assert (state(reviewer), types[-1]) == ((len(types) - 1, 1, 1, True), "rule.stopped")
