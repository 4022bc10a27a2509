import pytest

from tests.support.mail import mail_server


@pytest.fixture(scope="session")
def _mailbox():
    with mail_server() as mailbox:
        yield mailbox
