import json
import re
from dataclasses import replace

import pytest

from decisions.audit.verify import verify
from handoffs.actors import COMMAND_LINE
from handoffs.keyring import new_key
from handoffs.models import Event
from handrail.config.addresses import addresses_for
from handrail.notifications import destinations, work
from handrail.notifications.models import Delivery, Destination
from tests.app.config.conftest import CHANNEL_ADDRESS, HOOK_ADDRESS, exported, summaries
from tests.app.notifications.receivers import receiving
from tests.support.clients import codes, ok, refused

HOOK = "webhooks: [{name: Billing, events: review.opened}]"


def with_addresses(source, **addresses):
    return {"source": source, "addresses": addresses}


def test_a_project_that_has_them_keeps_their_secrets_and_their_pauses(configured, project, admin):
    hook = Destination.objects.get(kind="webhook")
    destinations.set_paused(hook, True, by=COMMAND_LINE)
    text = exported(admin).replace("task.*", "review.*").replace("only_escalated: true", "only_escalated: false")

    plan = ok(admin.put("/config", text))

    assert (summaries(plan), plan["to_enter"]) == (
        ["Change the channel “On call”.", "Change the webhook “Billing”."],
        [],
    )
    now = Destination.objects.get(pk=hook.pk)
    assert (now.url, now.secret, now.paused, now.event_types) == (HOOK_ADDRESS, hook.secret, True, ["review.*"])
    assert Destination.objects.get(kind="channel").url == CHANNEL_ADDRESS
    verify(project.pk)


def test_one_without_an_address_sends_nothing_until_an_admin_enters_it(project, agent, admin, settings):
    [left] = ok(admin.put("/config", HOOK))["to_enter"]
    assert (left["name"], left["secret"], left["variable"]) == ("Billing", "address", "HANDRAIL_WEBHOOK_BILLING")
    page = f"/p/support/settings/notifications/{Destination.objects.get().pk}"
    assert "Needs its address" in admin.browser.read(page)
    for fields in ({"do": "resume"}, {"do": "test"}, {"do": "first_address", "url": ""}):
        assert admin.browser.post(page, **fields).status_code == 422
    agent.act()
    work.run_due()
    assert not Delivery.objects.exists()

    with receiving() as receiver:
        settings.ALLOWED_DESTINATIONS = [receiver.host]
        shown = admin.browser.post(page, do="first_address", url=receiver.url).text
        again = admin.browser.post(page, do="first_address", url=receiver.url + "/other")
        agent.act(arguments={"amount": 7})
        work.run_due()

    assert re.search(r"whsec_[\w+/=]+", shown)[0] == Destination.objects.get().secret
    assert (again.status_code, "whsec_" in again.text, len(receiver.requests)) == (422, False, 1)
    assert ok(admin.put("/config", HOOK))["to_enter"] == []
    verify(project.pk)


def test_one_that_waits_for_its_address_is_intact_without_the_encryption_key(project, admin, settings):
    settings.KEYRING = replace(settings.KEYRING, given=(new_key(),))
    ok(admin.put("/config", HOOK))
    settings.KEYRING = replace(settings.KEYRING, given=())

    assert Destination.objects.get().unreadable == ["secret"]
    verify(project.pk)


def test_an_address_can_come_with_the_document(project, admin):
    def apply(address):
        return ok(admin.put("/config", with_addresses(HOOK, HANDRAIL_WEBHOOK_BILLING=address)))

    added, same, moved = apply(HOOK_ADDRESS), apply(HOOK_ADDRESS), apply(HOOK_ADDRESS + "2")

    assert [[each["secret"] for each in plan["to_enter"]] for plan in (added, same, moved)] == [
        ["signing_secret"],
        [],
        [],
    ]
    assert [[each["action"] for each in plan["changes"]] for plan in (added, same, moved)] == [["add"], [], ["change"]]
    hook = Destination.objects.get()
    assert (hook.url, hook.paused) == (HOOK_ADDRESS + "2", False)
    assert "t0ps3cret" not in json.dumps([added, moved, list(Event.objects.values_list("data"))])
    verify(project.pk)


@pytest.mark.parametrize(
    ("addresses", "complaint"),
    [
        ({"HANDRAIL_WEBHOOK_BILLING": "ftp://t0ps3cret"}, "cannot use the address in HANDRAIL_WEBHOOK_BILLING"),
        ({"HANDRAIL_WEBHOOK_OTHER": HOOK_ADDRESS}, "exactly one channel or webhook"),
    ],
)
def test_a_wrong_address_is_refused_without_being_repeated(admin, addresses, complaint):
    answer = admin.put("/config", with_addresses(HOOK, **addresses))

    assert complaint in refused(answer, 422, "invalid_config")["detail"]
    assert "t0ps3cret" not in answer.text


def test_only_an_admin_can_test_a_guess_at_an_address(agent):
    refused(agent.post("/config/preview", with_addresses(HOOK, HANDRAIL_WEBHOOK_BILLING="x")), 422, "invalid_config")


def test_a_file_cannot_move_a_webhook_and_says_so(configured, admin):
    plan = ok(admin.put("/config", exported(admin).replace("host: hooks.example.com", "host: other.example.com")))

    assert (plan["changes"], codes(plan["warnings"])[-1]) == ([], "sends_elsewhere")


def test_namesakes_are_told_apart_or_else_refused(project, admin):
    for topic, only_escalated in (("a", False), ("b", True), ("c", True)):
        destinations.add_channel(
            project, f"ntfys://ntfy.example.com/{topic}", only_escalated=only_escalated, by=COMMAND_LINE
        )
    channels = ok(admin.get("/config"))["channels"]
    escalated = [each for each in channels if each["only_escalated"]]

    assert ok(admin.put("/config", {"channels": channels[::-1]}))["changes"] == []
    assert (
        "different names" in refused(admin.put("/config", {"channels": escalated[:1]}), 422, "invalid_config")["detail"]
    )
    ok(admin.put("/config", {"channels": escalated}))

    assert sorted(place.url[-1] for place in Destination.objects.all()) == ["b", "c"]


def test_a_full_project_can_swap_its_webhooks_but_not_have_more(admin):
    def hooks(word, count):
        return {"webhooks": [{"name": f"{word} {number}"} for number in range(count)]}

    ok(admin.put("/config", hooks("Old", destinations.MOST)))
    ok(admin.put("/config", hooks("New", destinations.MOST)))

    refused(admin.put("/config", {"channels": [{"name": "One more"}]}), 422, "invalid_config")


def test_a_type_of_event_that_an_earlier_release_accepted_can_stay(configured, admin):
    Destination.objects.filter(kind="webhook").update(event_types=["review.open"])

    assert ok(admin.put("/config", exported(admin)))["changes"] == []


def test_only_the_variables_of_the_documents_destinations_are_taken():
    document = "Channels: [{name: Équipe on-call}, {name: 支援}]\nwebhooks: {name: Billing}"
    own = {"HANDRAIL_CHANNEL_EQUIPE_ON_CALL": "a", "HANDRAIL_WEBHOOK_BILLING": "b"}

    assert addresses_for(document, own | {"HANDRAIL_CHANNEL_OTHER": "c", "HANDRAIL_KEY": "d"}) == own
