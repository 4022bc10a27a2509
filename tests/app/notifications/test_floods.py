import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.models import Person
from handrail.notifications.destinations import add_channel
from handrail.notifications.models import Delivery
from tests.app.notifications.running import run_all
from tests.support.floods import flood, small_floods
from tests.support.mail import links_in, text_of

pytestmark = pytest.mark.usefixtures(small_floods.__name__)


def test_a_flood_is_one_message_for_people_and_every_event_for_webhooks(
    project, agent, reviewer, mailbox, hook, receiver
):
    Person.objects.filter(pk=reviewer.person.pk).update(email="reviewer@example.com")
    channel = add_channel(project, f"gotify://{receiver.url.split('/')[2]}/{'t' * 15}", by=COMMAND_LINE)
    reviewer.reject(flood(agent, 9)[7])  # the card that started the flood
    run_all()
    [message] = mailbox.messages
    assert message["Subject"].strip() == "A flood in Support: “runaway” has 8 cards waiting"
    assert links_in(message)[0] == "http://localhost/p/support/flood?agent=runaway"

    flood(agent, 2, start=9)
    run_all(400)
    sent = Delivery.objects.filter(state="sent")
    assert [len(mailbox.messages), *(sent.filter(destination=each).count() for each in (channel, hook))] == [1, 1, 11]

    agent.hand_off(action="Draft clause 4")
    run_all(800)
    assert "Draft clause 4" in text_of(mailbox.messages[1])
    assert "runaway" not in text_of(mailbox.messages[1])
