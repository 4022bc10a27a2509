"""What a mail server says, and how long it takes, once it has the whole message."""

import asyncio
import threading
import time

import pytest
from django.db import connection

from handoffs.models import Person
from handrail.notifications import queue, work
from handrail.notifications.models import Delivery
from tests.app.notifications.running import run_all
from tests.support.clients import later
from tests.support.mail import Mailbox, mail_server


@pytest.fixture
def reply(mailbox, agent, reviewer, settings, monkeypatch):
    """Start a server of the test's own, which acknowledges a message with what `reply.words()` returns."""
    Person.objects.filter(pk=reviewer.person.pk).update(email="reviewer@example.com")
    keep = Mailbox.handle_DATA

    async def answer(self, *message):
        await keep(self, *message)
        return await asyncio.to_thread(self.words)

    monkeypatch.setattr(Mailbox, "handle_DATA", answer)
    with mail_server() as server:
        settings.EMAIL_PORT = server.port
        yield server


@pytest.mark.once
@pytest.mark.parametrize(("words", "state", "messages"), [("554 Spam", "failed", 1), ("451 Later", "pending", 2)])
def test_only_a_temporary_refusal_of_the_message_is_tried_again(agent, reply, words, state, messages):
    reply.words = lambda: words
    agent.hand_off()
    run_all()
    with later(minutes=10):
        work.run_due()

    delivery = Delivery.objects.get()
    assert (delivery.state, len(reply.messages), words[:3] in delivery.outcome) == (state, messages, True)


@pytest.mark.once
def test_a_slow_acknowledgement_is_waited_for(transactional_db, agent, reply, settings, monkeypatch):
    settings.DELIVERY_TIMEOUT = settings.EMAIL_TIMEOUT = 1
    monkeypatch.setattr(queue, "LEASE_MARGIN", 1)
    with later(seconds=-20):
        agent.hand_off()
        work.run_due()
    lease_ends = []

    def acknowledge_late():
        time.sleep(2.6)  # past the timeout, the first lease, and the time at which other attempts are abandoned
        lease_ends.append(Delivery.objects.get().leased_until)
        connection.close()
        return "250 OK"

    def send_by_the_real_clock():
        work.run_due()
        connection.close()

    reply.words = acknowledge_late
    sending = threading.Thread(target=send_by_the_real_clock)
    sending.start()
    sending.join()

    delivery = Delivery.objects.get()
    assert (delivery.state, delivery.attempts, len(reply.messages)) == ("sent", 1, 1)
    assert (lease_ends[0] - delivery.tried_at).total_seconds() > 2.5
