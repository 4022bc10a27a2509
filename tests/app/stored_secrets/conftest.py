from contextlib import nullcontext
from dataclasses import replace

import pytest

from handoffs.actors import COMMAND_LINE
from handrail.cli import main
from handrail.notifications.destinations import add_webhook
from tests.app.notifications.receivers import receiving


@pytest.fixture(autouse=True)
def key_file(settings, tmp_path):
    settings.KEYRING = replace(settings.KEYRING, file=tmp_path / "encryption-key", makes_file=True)
    settings.KEYRING.current()
    return settings.KEYRING.file


@pytest.fixture
def lose_key(key_file):
    """Take the key file away, as a restore into a new data folder does. Return where it is now."""
    return lambda: key_file.rename(key_file.with_name("saved"))


@pytest.fixture
def encryption(monkeypatch, capsys):
    """Run `handrail encryption`. Return what it printed, and with `fails`, also the message that it exited with."""
    monkeypatch.setattr("handrail.cli.encryption.open_database", lambda: None)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) if fails else nullcontext() as ending:
            main(["encryption", *map(str, arguments)])
        return "".join(capsys.readouterr()) + (str(ending.value.code) if fails else "")

    return run


@pytest.fixture
def receiver(settings):
    with receiving() as server:
        settings.ALLOWED_DESTINATIONS = [server.host]
        yield server


@pytest.fixture
def hook(project, agent, receiver):
    return add_webhook(project, receiver.url, name="Billing", by=COMMAND_LINE, event_types=["review.opened"])[0]
