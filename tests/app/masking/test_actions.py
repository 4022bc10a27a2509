"""Masking changes neither what an action runs with, nor which requests are the same, nor how they are judged."""

import hashlib
from dataclasses import replace

import pytest

from decisions.audit.verify import verify
from decisions.lifecycle import deadlines
from decisions.retention import pruning, selection
from decisions.retention.pacing import Pace
from handoffs import clock, keyring
from handoffs.actors import COMMAND_LINE
from handoffs.db import originals
from handoffs.models import Handoff, OriginalValues, Project
from handrail.pages.cards.precedents import precedents_of
from tests.support.clients import agent_of, codes, later, ok, refused
from tests.support.forms import form_with
from tests.support.masking import ARGUMENTS, EMAIL, NAME, PHONE, mask, plain_in, tables_with_plain_values

pytestmark = pytest.mark.usefixtures("masking")
OWN_DOMAIN = {"when": {"arguments": {"to": {"like": "buyer.*@customer.example"}}}, "then": "allow"}


def rules(admin, *listed):
    ok(admin.put("/policy", {"rules": list(listed)}))


def try_act(agent, arguments, **fields):
    return agent.try_hand_off("researcher", None, None, kind="action", tool="refund", arguments=arguments, **fields)


def as_stored(person, handoff):
    return person.reread(handoff)["document"]["arguments"]


def test_only_the_agent_that_runs_an_action_gets_its_real_values(project, agent, reviewer):
    action = agent.act(arguments=ARGUMENTS, summary=f"Refund {NAME}")
    reviewer.approve(action)

    assert agent.reread(action)["outcome"]["arguments"] == agent.items("/handoffs")[0]["document"]["arguments"]
    for other in (reviewer, agent_of(project, agent="drafter")):
        assert plain_in([other.reread(action), other.items("/handoffs"), other.briefing()]) == []
    assert refused(agent.start(action, as_stored(reviewer, action)), 409, "arguments_differ")["arguments"] == ARGUMENTS
    assert ok(agent.start(action, ARGUMENTS))["arguments"] == ARGUMENTS
    ok(agent.result(action, result={"receipt": f"Paid {NAME}", "sent_to": EMAIL}))
    assert ok(agent.start(action))["result"] == {"receipt": f"Paid {NAME}", "sent_to": EMAIL}
    assert plain_in(ok(agent_of(project, agent="drafter").start(action))) == []
    assert tables_with_plain_values() == {}

    with later(hours=23):
        originals.run_due()
        assert OriginalValues.objects.count() == 1
    with later(hours=25):
        originals.run_due()
    assert OriginalValues.objects.count() == 0
    done = ok(agent.start(action))
    assert (done["granted"], plain_in(done)) == (False, [])
    verify(project.pk)


def test_an_edit_keeps_the_masks_that_it_leaves_and_masks_what_it_adds(project, agent, reviewer):
    action = agent.act(arguments=ARGUMENTS)
    shown = as_stored(reviewer, action)
    unknown = shown | {"to": "[email at customer.example #aaaaaaaaaa]"}
    refused(reviewer.try_verdict(action, "approve", edit={"arguments": unknown}), 422, "mask_in_arguments")

    changes = {"amount": 50, "cc": "buyer.one.work@customer.example"}
    reviewer.approve(action, edit={"arguments": shown | changes | {"note": f"For {shown['customer']['name']}"}})

    approved = ARGUMENTS | changes | {"note": f"For {NAME}"}
    assert ok(agent.start(action, approved))["arguments"] == approved
    assert tables_with_plain_values() == {}
    verify(project.pk)


def test_typing_the_real_value_over_its_mask_is_no_edit(agent, reviewer):
    action = agent.act(arguments=ARGUMENTS)
    assert reviewer.approve(action, edit={"arguments": ARGUMENTS})["outcome"]["edited"] is False


def test_the_originals_go_however_a_handoff_ends(project, agent, reviewer, admin):
    actions = [agent.act(arguments=ARGUMENTS | {"amount": number}, task_ref=f"T{number}") for number in range(5)]
    transfer = agent.hand_off(summary=EMAIL)
    for action in actions[2:]:
        reviewer.approve(action)
    ok(agent.start(actions[2]))
    assert OriginalValues.objects.count() == 6

    reviewer.approve(transfer)
    reviewer.reject(actions[0])
    ok(agent.post(f"/handoffs/{actions[1]['id']}/withdraw"))
    ok(admin.post("/tasks/T2/erase", {"confirm": "T2"}))
    ok(agent.result(actions[2], result=EMAIL))
    ok(admin.patch("/tasks/T3", {"state": "closed"}))
    assert [str(row.pk) for row in OriginalValues.objects.all()] == [actions[4]["id"]]
    with later(days=2):
        deadlines.run_due()
    assert OriginalValues.objects.count() == 0


def test_pruning_deletes_the_originals_and_a_masked_operation_key_still_holds(project, agent, reviewer):
    sent = {"arguments": ARGUMENTS, "operation_key": f"refund:{EMAIL}"}
    action = reviewer.approve(agent.act(**sent))
    ok(agent.start(action, ARGUMENTS))
    ok(agent.result(action))
    with later(hours=1):
        idle = selection.idle_tasks(project, clock.now())
        outcomes = list(pruning.prune(project, idle, by=COMMAND_LINE, pace=Pace()))

    assert ([each.stays_because for each in outcomes], OriginalValues.objects.count()) == ([""], 0)
    refused(try_act(agent, **sent), 409, "operation_key_reused")


def test_equal_values_are_one_request_and_all_others_are_two(agent):
    first = agent.act(arguments={"phone": PHONE})
    assert agent.act(arguments={"phone": PHONE})["id"] == first["id"]
    others = [agent.act(arguments={"phone": phone})["id"] for phone in ("+44 20 7946 0858", PHONE.replace(" ", ""))]
    assert len({first["id"], *others}) == 3


def test_loops_and_earlier_requests_are_told_by_the_masks(agent, admin):
    earlier = admin.approve(agent.act(arguments={"to": EMAIL, "amount": 1}, task_ref="SUP-2"))
    for to, expected in ((EMAIL.lower(), [earlier["id"]]), ("other@customer.example", [])):
        action = Handoff.objects.get(pk=agent.act(arguments={"to": to, "amount": 2}, task_ref=to)["id"])
        assert [str(each.handoff.pk) for each in precedents_of(action, {}).get("precedents", [])] == expected

    def flags_after(addresses, task):
        calls = [agent.act(tool="lookup", arguments={"to": to}, task_ref=task, observed=True) for to in addresses]
        return {code for call in calls for code in codes(call["flags"])}

    assert "loop" in flags_after([EMAIL] * 6, "SUP-4")
    assert "loop" not in flags_after([f"buyer{number}@customer.example" for number in range(6)], "SUP-5")


def test_a_copied_mask_does_not_pass_for_its_value(agent, reviewer):
    action = agent.act(arguments={"to": EMAIL}, operation_key="mail:1")
    copied = as_stored(reviewer, action)

    assert codes(refused(try_act(agent, copied), 422, "incomplete")["problems"]) == ["mask_in_arguments"]
    refused(try_act(agent, copied, operation_key="mail:1"), 409, "operation_key_reused")
    real = agent.hand_off(summary=EMAIL)
    assert agent.hand_off(summary=copied["to"])["id"] != real["id"]


@pytest.mark.parametrize(("first", "then"), [({}, {"kinds": ["email"]}), ({"kinds": ["email"]}, {})])
def test_keys_and_refs_outlast_a_change_of_settings(project, agent, admin, first, then):
    Project.objects.update(masking_key="")  # as if it had never masked
    mask(project, first)
    sent = {"arguments": {"to": EMAIL}, "operation_key": f"refund:{EMAIL}", "task_ref": EMAIL}
    action, note = admin.approve(agent.act(**sent)), agent.hand_off(kind="note", summary=EMAIL, key="once")
    mask(project, then)

    assert ok(agent.start(action, {"to": EMAIL}))["arguments"] == {"to": EMAIL}
    ok(agent.result(action))
    assert agent.act(**sent)["id"] == action["id"]
    assert agent.hand_off(kind="note", summary=EMAIL, key="once")["id"] == note["id"]
    assert agent.hand_off(task_ref=EMAIL.upper())["task_ref"] == action["task_ref"]
    ok(admin.post(f"/tasks/{EMAIL}/erase", {"confirm": EMAIL}))
    refused(try_act(agent, **sent | {"task_ref": "SUP-2"}), 409, "operation_key_reused")


def test_rules_judge_the_real_value_on_arrival_after_a_pause_and_after_an_edit(agent, admin):
    rules(admin, {"when": {"arguments": {"customer.name": NAME, "amount": {"over": 900}}}, "then": "deny"}, OWN_DOMAIN)
    ours = {"to": "buyer.one@customer.example", "amount": 1, "customer": {"name": NAME}}
    assert agent.act(arguments=ours)["status"] == "approved"
    assert agent.act(arguments=ours | {"amount": 901})["status"] == "rejected"
    assert agent.act(arguments=ours | {"amount": 901, "customer": {"name": "Another"}})["status"] == "approved"

    pause = ok(admin.post("/pauses", {"tool": "refund"}))
    held = agent.act(arguments=ours | {"amount": 2})
    assert admin.request("DELETE", f"/pauses/{pause['id']}").is_success
    assert (held["status"], agent.reread(held)["status"]) == ("pending", "approved")

    asked = agent.act(arguments=ours | {"to": "seller@customer.example"})
    edit = {"arguments": as_stored(admin, asked) | {"amount": 901}}
    refused(admin.try_verdict(asked, "approve", edit=edit), 422, "denied_by_policy")


def test_a_total_adds_up_every_spelling_of_one_customer(project, agent, admin):
    total = {"of": "arguments.amount", "per": ["arguments.to"], "within": "24h", "over": 100}
    rules(
        admin,
        {"when": {"arguments": {"to": {"like": "*@customer.example"}}, "total": total}, "then": "deny"},
        {"then": "allow"},
    )
    sent = [EMAIL, "other@customer.example", EMAIL.lower()]
    assert [agent.act(arguments={"to": to, "amount": 60})["status"] for to in sent] == ["approved"] * 2 + ["rejected"]
    OriginalValues.objects.all().delete()
    verify(project.pk)


def test_a_total_that_masks_make_uncertain_asks_a_person_and_does_not_deny(agent, admin):
    count = {"within": "24h", "over": 1}
    rules(
        admin, {"when": {"arguments": {"to": {"like": "buyer.*"}}, "count": count}, "then": "deny"}, {"then": "allow"}
    )
    assert agent.act(arguments={"to": "other@customer.example"})["status"] == "approved"
    second = agent.act(arguments={"to": "buyer.one@customer.example"})
    assert "tests a value that is masked" in second["review"]["why"]


@pytest.mark.parametrize("quotes_the_card", [True, False])
def test_a_standing_approval_covers_only_the_value_that_it_names(agent, reviewer, quotes_the_card):
    action = agent.act(arguments={"to": EMAIL, "amount": 1})
    named = as_stored(reviewer, action)["to"] if quotes_the_card else EMAIL
    reviewer.approve(action, standing={"when": {"tool": "refund", "arguments": {"to": named}}, "for": "1h"})

    assert agent.act(arguments={"to": EMAIL, "amount": 2})["status"] == "approved"
    assert agent.act(arguments={"to": "other@customer.example", "amount": 2})["status"] == "pending"
    assert tables_with_plain_values() == {}


def test_contracts_and_hashes_are_checked_on_the_real_values(agent, admin):
    fields = {"email": {"schema": {"type": "string", "format": "email"}}, "address": {"schema": {"maxLength": 70}}}
    ok(admin.put("/contracts/mail", {"fields": fields}))
    artifact = {"path": "reply.md", "content": EMAIL, "sha256": hashlib.sha256(EMAIL.encode()).hexdigest()}
    sent = {"email": EMAIL, "address": NAME, "artifacts": [artifact]}

    [problem] = refused(agent.try_hand_off(**sent | {"address": f"{NAME} " * 4}), 422, "incomplete")["problems"]
    assert "maxLength is 70" in problem["message"]
    transfer = agent.hand_off(to=None, **sent)
    admin.approve(transfer, edit={"allowed_next_action": f"Write to {EMAIL}"})
    assert agent.act("drafter")["status"] == "pending"  # Claiming the task checks the transfer again.
    assert (agent.task()["owner"], OriginalValues.objects.count()) == ("drafter", 0)

    copied = sent | {"email": transfer["document"]["fields"]["email"], "artifacts": []}
    assert "holds a mask" in refused(agent.try_hand_off("drafter", "editor", **copied), 422, "incomplete")["detail"]
    assert tables_with_plain_values() == {}


def test_without_the_encryption_key_nothing_runs_with_a_mask(project, agent, admin, settings, tmp_path):
    started, action = (admin.approve(agent.act(arguments={"to": EMAIL, "amount": each})) for each in (1, 2))
    ok(agent.start(started, {"to": EMAIL, "amount": 1}))
    right = settings.KEYRING
    other = keyring.Key("another key " * 4)
    settings.KEYRING = replace(right, file=tmp_path / "none", given=(other,), derived=other, decrypting=())

    assert agent.reread(action)["outcome"]["arguments"] is None
    refused(agent.start(action, action["outcome"]["arguments"]), 409, "masked_values_lost")
    refused(try_act(agent, {"to": EMAIL}), 409, "missing_encryption_key")
    ok(agent.result(started, result=EMAIL))
    ok(admin.post("/pauses", {"tool": "deploy", "reason": EMAIL}))
    path = f"/p/{project.slug}/settings"
    assert "takes no handoffs" in admin.browser.read(path)
    assert form_with("mask_fields", admin.browser, path).send(replace_masking_key="on").status_code == 302
    assert agent.act(arguments={"to": EMAIL})["document"]["arguments"] == {"to": EMAIL}

    settings.KEYRING = replace(right, decrypting=(other,))
    assert ok(agent.start(action, {"to": EMAIL, "amount": 2}))["granted"]
    assert tables_with_plain_values() == {}
