"""What happens when the key that the secrets were stored with is gone, and when it comes back."""

import re

import pytest
from django.urls import reverse
from standardwebhooks import Webhook

from decisions.audit.verify import verify
from handoffs.actors import COMMAND_LINE
from handoffs.encryption import MissingKey, keyring
from handrail.accounts import save_person
from handrail.notifications import destinations, work
from handrail.notifications.models import Delivery, Destination, Device
from handrail.notifications.push import devices
from handrail.slack import setup
from handrail.slack.models import App, Link
from handrail.slack.service import Service
from tests.app.accounts.ways import PASSWORD, code_of, set_up_two_step, signed_in
from tests.support.clients import Browser, later, ok
from tests.support.push import PAGE, push_service
from tests.support.slack import APP_TOKEN, BOT_TOKEN, slack_stand_in


def page_of(place):
    return reverse("destination", args=["support", place.pk])


def test_a_delivery_waits_with_its_reason_until_the_key_is_added(project, agent, hook, receiver, lose_key, encryption):
    key_id, saved = keyring().current().id, lose_key()
    newer, _ = destinations.add_webhook(project, receiver.url, by=COMMAND_LINE, event_types=["task.closed"])
    agent.hand_off()
    work.run_due()

    waiting = Delivery.objects.get()
    assert (waiting.state, receiver.requests) == ("pending", [])
    assert f"does not have the encryption key {key_id}" in waiting.outcome
    assert ok(Browser().get("/healthz"))["status"] == "degraded"
    said = encryption("status", fails=True)
    assert re.findall(r"^  \w.*", said, re.MULTILINE) == [
        f'  The webhook "Billing" ({receiver.host}) of the project support: its address and its signing secret'
    ]
    # Neither saving the row nor rotating without its key may harm it.
    Destination.objects.get(pk=hook.pk).save()
    assert key_id in encryption("rotate", fails=True)

    assert "Every stored secret can be read" in encryption("add-key", saved)
    with later(seconds=10):
        work.run_due()
    [request] = receiver.requests
    assert Webhook(hook.secret).verify(request.body, request.headers)["type"] == "review.opened"
    assert Destination.objects.get(pk=newer.pk).secret == newer.secret
    assert ok(Browser().get("/healthz")) == {"status": "ok"}


@pytest.mark.parametrize("has_secret", [True, False])
def test_an_admin_enters_a_webhook_again_and_what_waited_is_sent(agent, admin, hook, receiver, lose_key, has_secret):
    lose_key()
    agent.hand_off()
    work.run_due()
    assert "Enter it again" in admin.browser.read(reverse("channels", args=["support"]))

    refusal = admin.browser.post(page_of(hook), do="enter_again", url=receiver.url, secret="whsec_cut")
    assert (refusal.status_code, "whole signing secret" in refusal.text) == (422, True)
    assert Destination.objects.get().unreadable == ["url", "secret"]
    answer = admin.browser.post(page_of(hook), do="enter_again", url=receiver.url, secret=hook.secret * has_secret)
    work.run_due()

    secret = hook.secret if has_secret else re.search(r"whsec_[\w+/]+=", answer.text)[0]
    [request] = receiver.requests
    assert Webhook(secret).verify(request.body, request.headers)["type"] == "review.opened"
    assert "Enter it again" not in admin.browser.read(page_of(hook))
    assert verify(hook.project_id).seq > 0
    assert ok(Browser().get("/healthz")) == {"status": "ok"}


def test_a_channel_can_be_renamed_without_its_key_and_entered_again(project, admin, lose_key):
    address = "https://hooks.slack.com/services/T0001/B0001/abcdefghijklmnop"
    channel = destinations.add_channel(project, address, by=COMMAND_LINE)
    lose_key()
    assert admin.browser.post(page_of(channel), do="save", name="Ours").status_code == 302
    with pytest.raises(MissingKey):
        _ = Destination.objects.get(name="Ours").url
    assert admin.browser.post(page_of(channel), do="enter_again", url="").status_code == 422
    admin.browser.post(page_of(channel), do="enter_again", url=address)
    assert Destination.objects.get(name="Ours").url == address


def test_slack_rests_until_its_tokens_are_entered_again(settings, operator, reviewer, lose_key, encryption):
    with slack_stand_in() as slack:
        settings.SLACK_API_URL = slack.url
        setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
        Link.objects.create(person=reviewer.person, user_id="U1", name="reviewer")
        lose_key()

        assert Service.start() is None
        assert "its bot token and its app-level token" in encryption("status", fails=True)
        assert "Enter the tokens again" in operator.browser.read("/slack")
        operator.browser.post("/slack", do="connect", bot_token=BOT_TOKEN, app_token=APP_TOKEN)
    assert (App.in_use().bot_token, Link.objects.count()) == (BOT_TOKEN, 1)


def test_devices_from_before_and_after_both_work_once_the_key_is_back(settings, agent, reviewer, lose_key, encryption):
    with push_service() as service:
        settings.ALLOWED_DESTINATIONS = [service.host]
        phone = service.turn_on(reviewer.browser)
        saved = lose_key()
        devices.remove_ended()
        assert "Turn it on again" in reviewer.browser.read(PAGE)
        laptop = service.turn_on(Browser(reviewer.person))
        assert encryption("status", fails=True).count("of reviewer: its push subscription") == 1

        encryption("add-key", saved)
        agent.hand_off()
        work.run_due()
    assert (len(phone.take()), len(laptop.take()), Device.objects.count(), service.faults) == (1, 1, 2, [])


def test_a_second_factor_needs_no_encryption_key_and_moves_to_a_new_secret_key(
    settings, reviewer, lose_key, encryption
):
    def gets_in(code):
        visitor = signed_in()
        visitor.post("/accounts/code/", code=code)
        return visitor.username == "reviewer"

    save_person("reviewer", password=PASSWORD)
    secret, recovery = set_up_two_step(signed_in())
    lose_key()
    assert gets_in(recovery[0])

    settings.SECRET_KEY, settings.OLD_SECRET_KEYS = "a new secret key", [settings.SECRET_KEY]
    assert gets_in(recovery[1])
    assert "2 second factors" in encryption("rotate", "--keep-key")
    settings.OLD_SECRET_KEYS = []
    assert [gets_in(code_of(secret, 1)), gets_in(recovery[1]), gets_in(recovery[2])] == [True, False, True]
