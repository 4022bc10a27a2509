"""Rules with `total` and `count`, through the API."""

import pytest

from decisions.audit.verify import Break, verify
from decisions.lifecycle import deadlines
from decisions.models import RunningTotal, TotalPart
from decisions.policy.totals import upkeep
from tests.support.clients import later, ok
from tests.support.races import at_once

TOTAL = "total: {of: arguments.amount, per: [arguments.order], within: 24h, over: 200}"
ALLOW = "  - {when: {tool: refund}, then: allow}\n"


def policy(when=TOTAL, then="review"):
    return f"rules:\n  - {{when: {{tool: refund, {when}}}, then: {then}}}\n{ALLOW}"


@pytest.fixture
def limited(admin, project):
    ok(admin.put("/policy", policy()))
    yield
    verify(project.pk)


def statuses(*handoffs):
    return [handoff["status"] for handoff in handoffs]


def is_stopped(handoff):
    return bool(handoff["review"] and handoff["review"]["totals"])


def total_of(handoff):
    return handoff["review"]["totals"][0]


def test_a_split_refund_reaches_a_person_with_its_sum_and_its_parts(limited, refund):
    first, other, second, third = refund(120.1), refund(190, "A-2"), refund(79.9), refund(0.01, "#a 1")

    assert statuses(first, other, second, third) == ["approved", "approved", "approved", "pending"]
    assert "the total is 200.01" in third["review"]["why"]
    total = total_of(third)
    assert (total["sum"], total["over"], total["requests"]) == (200.01, 200, 3)
    assert [(part["handoff"], part["amount"]) for part in total["parts"]] == [
        (first["id"], 120.1),
        (second["id"], 79.9),
        (third["id"], 0.01),
    ]


def test_a_condition_on_the_amount_does_not_hide_small_parts(admin, refund):
    ok(admin.put("/policy", policy("arguments: {amount: {over: 100}, currency: USD}, " + TOTAL)))

    sent = refund(90, currency="USD"), refund(5000, currency="JPY"), refund(105, currency="USD")
    assert statuses(*sent, refund(101, currency="USD")) == ["approved", "approved", "approved", "pending"]


@pytest.mark.parametrize("ending", ["rejected", "withdrawn", "expired"])
def test_a_request_counts_while_it_waits_and_not_once_it_has_ended(admin, agent, project, refund, ending):
    ok(admin.put("/policy", policy(then="review, expires_after: 3d")))
    large = refund(500)
    with later(days=2):
        upkeep.run_due()
        admin.reject(refund(1))

    with later(days=4 if ending == "expired" else 2):
        if ending == "rejected":
            admin.reject(large)
        elif ending == "withdrawn":
            ok(agent.post(f"/handoffs/{large['id']}/withdraw"))
        deadlines.run_due()
        assert statuses(agent.reread(large), refund(200)) == [ending, "approved"]
        verify(project.pk)


@pytest.mark.parametrize("is_swept", [False, True])
def test_the_window_runs_from_the_approval(admin, agent, project, refund, is_swept):
    ok(admin.put("/policy", policy()))
    large = refund(500)
    with later(hours=30):
        ok(agent.start(admin.approve(large)))
        ok(agent.result(large))
    with later(hours=53):
        admin.reject(refund(1))

    with later(hours=55):
        if is_swept:
            assert upkeep.run_due()
            assert not TotalPart.objects.exists()
            assert not RunningTotal.objects.exists()
        assert statuses(refund(200), refund(1)) == ["approved", "pending"]
        verify(project.pk)


def test_an_edit_moves_the_amount_even_while_it_waits_for_a_second_approval(admin, reviewer, project, refund):
    ok(
        admin.put(
            "/policy", "rules:\n  - {when: {arguments: {amount: 150}}, then: review, approvals: 2}\n" + policy()[7:]
        )
    )
    edited = admin.approve(refund(500), edit={"arguments": {"order": "A-2", "amount": 150}})

    assert edited["status"] == "pending"
    assert edited["review"]["totals"] == []
    assert statuses(refund(200), refund(50, "A-2")) == ["approved", "approved"]
    verify(project.pk)
    reviewer.approve(edited)
    assert total_of(refund(1, "A-2"))["sum"] == 201


def test_a_repeated_request_counts_once(limited, agent, refund):
    same = [agent.act("billing", "refund", {"order": "A-1", "amount": 150}) for _ in range(3)]

    assert len({handoff["id"] for handoff in same}) == 1
    assert refund(50)["status"] == "approved"


@pytest.mark.parametrize(
    "arguments",
    [
        {"amount": "5"},
        {"amount": None},
        {"amount": True},
        {"amount": -500},
        {"order": None},
        {"order": ["A-1"]},
        {"order": " "},
        {"Amount": 900},
        {"Order": "A-2"},
    ],
)
def test_an_amount_or_a_key_in_doubt_takes_the_stricter_way(limited, agent, arguments):
    assert agent.act("billing", "refund", {"order": "A-1", "amount": 5} | arguments)["status"] == "pending"


@pytest.mark.parametrize(("earlier", "room"), [("150.00", 50), (-150, 50), ("the lot", None)])
def test_an_approved_amount_in_doubt_counts_as_the_most_that_it_could_be(limited, admin, refund, earlier, room):
    if (first := refund(earlier))["status"] == "pending":
        admin.approve(first)

    assert room is None or refund(room)["status"] == "approved"
    assert refund(1)["status"] == "pending"


def test_a_new_rule_counts_the_requests_before_it_and_an_old_one_leaves_nothing(admin, project, refund):
    waiting, rejected, approved = refund(90), refund(70), refund(500)
    admin.reject(rejected)
    admin.approve(approved, edit={"arguments": {"order": "A-1", "amount": 100}})

    ok(admin.put("/policy", policy()))

    assert statuses(waiting, refund(10), refund(1)) == ["pending", "approved", "pending"]
    verify(project.pk)
    ok(admin.put("/policy", "rules: []"))
    assert not TotalPart.objects.exists()
    assert not RunningTotal.objects.exists()


@pytest.mark.parametrize(
    ("per", "is_over"),
    [("agent", [False, True]), ("task", [True, False]), ("[agent, task]", [False, False]), ("[]", [True, True])],
)
def test_an_allow_rule_can_carry_its_own_budget(admin, refund, per, is_over):
    count = f"count: {{per: {per}, within: 1h, at_most: 2}}"
    ok(admin.put("/policy", f"rules: [{{when: {{{count}}}, then: allow}}]"))
    places = [("a", "T"), ("A", "t"), ("b", "T"), ("a", "U")]

    sent = [refund(1, sender=sender, task=task) for sender, task in places]

    assert [is_stopped(each) for each in sent] == [False, False, *is_over]
    assert all("where rule 1 allows at most 2, and" in each["review"]["why"] for each in sent if is_stopped(each))
    assert statuses(*sent[:2]) == ["approved", "approved"]


def test_a_denial_names_its_total_and_lapses_when_the_total_falls(admin, agent, refund):
    ok(admin.put("/policy", policy("count: {within: 1m, over: 1}", "deny")))
    refund(1)

    assert agent.act("billing")["outcome"]["totals"][0]["sum"] == 2
    with later(minutes=2):
        assert agent.act("billing")["status"] == "approved"


def test_a_transfer_does_not_count_the_one_that_it_replaces(admin, agent):
    ok(admin.put("/policy", "rules: [{when: {kind: transfer, count: {per: task, within: 1h, over: 1}}, then: deny}]"))
    agent.hand_off(action="Draft one")

    assert agent.hand_off(action="Draft two")["status"] == "pending"


def test_a_held_request_counts_and_is_judged_again_when_it_is_released(limited, admin, agent, refund):
    ok(admin.post("/tasks", {"ref": "P-1", "goal": "Settle", "phases": [{"name": "check"}, {"name": "pay"}]}))
    held = agent.act("billing", "refund", {"order": "A-1", "amount": 150}, task_ref="P-1", phase="pay")
    assert held["held_by"]
    assert refund(100)["status"] == "pending"

    admin.approve(ok(admin.get(f"/reviews/{held['held_by']}")))

    assert total_of(agent.reread(held))["sum"] == 250


def test_an_erased_task_leaves_the_totals_and_other_cards(limited, admin, agent, refund):
    refund(123, task="GONE")
    second = refund(100)

    ok(admin.post("/tasks/GONE/erase", {"confirm": "GONE"}))

    assert [part["amount"] for part in total_of(agent.reread(second))["parts"]] == [None, 100]
    assert refund(100)["status"] == "approved"


def test_the_preview_uses_totals_as_they_stood_on_arrival(admin, agent, refund):
    first, second = refund(150), refund(100)
    admin.reject(first)
    third = refund(100)
    admin.approve(second, edit={"arguments": {"order": "A-1", "amount": 10}})
    admin.approve(third)
    fourth, fifth = refund(90), refund(1)
    with later(hours=25):
        sixth, seventh = refund(109), refund(1)

    said = {item["handoff"]: item["draft"]["then"] for item in ok(admin.post("/policy/preview", policy()))["items"]}

    sent = (first, second, third, fourth, fifth, sixth, seventh)
    assert [said[each["id"]] for each in sent] == ["allow", "review", "allow", "allow", "review", "allow", "review"]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda project: RunningTotal.objects.update(certain="1"),
        lambda project: RunningTotal.objects.update(certain="x"),
        lambda project: (TotalPart.objects.all().delete(), RunningTotal.objects.all().delete()),
        lambda project: type(project).objects.update(measures=[]),
    ],
)
def test_verify_notices_a_changed_total(admin, project, refund, tamper):
    ok(admin.put("/policy", policy()))
    refund(150)

    tamper(project)

    with pytest.raises(Break, match="running total"):
        verify(project.pk)


@pytest.mark.django_db(transaction=True)
def test_racing_requests_do_not_slip_under_a_total(limited, refund):
    sent = at_once(*[lambda: refund(60)] * 8)

    assert sorted(statuses(*sent)) == ["approved"] * 3 + ["pending"] * 5
