import pytest

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handrail.notifications.destinations import add_webhook
from tests.app.notifications.receivers import receiving
from tests.support.push import push_service


@pytest.fixture(autouse=True)
def _time_stands_still():
    """So that what is due depends on `later` alone, and not on how fast the machine is."""
    with clock.at(clock.now()):
        yield


@pytest.fixture
def receiver(settings):
    with receiving() as server:
        settings.ALLOWED_DESTINATIONS = [server.host]
        yield server


@pytest.fixture
def service(settings):
    with push_service() as running:
        settings.ALLOWED_DESTINATIONS = [running.host]
        yield running
    assert running.faults == []


@pytest.fixture
def hook(project, agent, receiver):
    """A webhook that hears when a review opens."""
    return add_webhook(project, receiver.url, by=COMMAND_LINE, event_types=["review.opened"])[0]


@pytest.fixture
def mailbox(_mailbox, settings):
    settings.MAIL_IS_CONFIGURED, settings.PUBLIC_URL = True, "http://localhost"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", _mailbox.port
    _mailbox.messages.clear()
    return _mailbox
