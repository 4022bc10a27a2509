import threading

import pytest

from handrail.accounts import save_person
from handrail.cli import main
from tests.app.accounts.ways import PASSWORD, provider_settings


@pytest.fixture
def person(reviewer):
    """The reviewer, with a password."""
    return save_person("reviewer", password=PASSWORD)


@pytest.fixture
def delivered(_mailbox, settings):
    """Turn mail on. Calling this gives all that the SMTP server has received, once nothing more is being sent."""
    settings.MAIL_IS_CONFIGURED, settings.PUBLIC_URL = True, "https://handrail.example.com"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", _mailbox.port
    _mailbox.messages.clear()

    def delivered():
        for thread in threading.enumerate():
            if thread.name == "reset-mail":
                thread.join()
        return _mailbox.messages

    return delivered


@pytest.fixture(scope="module")
def issuer():
    from oidc_provider_mock import run_server_in_thread

    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def provider(issuer, settings, db, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    settings.OIDC = provider_settings(issuer)
    return issuer


@pytest.fixture
def command(db, monkeypatch, capsys):
    """Run `handrail` in this process, and return what it printed."""
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    monkeypatch.setattr("handrail.cli.users.open_database", lambda: None)

    def command(*arguments):
        main(arguments)
        return "".join(capsys.readouterr())

    return command
