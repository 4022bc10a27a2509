import gzip

from django.db import connection

from handoffs.actors import COMMAND_LINE
from handoffs.encryption import keyring
from handrail.notifications import destinations
from tests.support.backups import contents, empty_installation
from tests.system.backups.test_commands import handrail


def test_a_restore_without_the_key_names_the_secrets_and_loses_nothing(environment, project, agent, receiver, tmp_path):
    hook, secret = destinations.add_webhook(project, receiver.url, name="Billing", by=COMMAND_LINE)
    agent.hand_off()
    path = tmp_path / "handrail.backup"
    if connection.vendor == "postgresql":
        assert "Whoever has the file can decrypt" in handrail(environment, "backup", path)
        handrail(environment, "encryption", "rotate")
    assert f"does not hold the encryption key {keyring().current().id}" in handrail(environment, "backup", path)
    text = gzip.decompress(path.read_bytes()).decode()
    assert [each for each in (secret, hook.url, keyring().current().text) if each in text] == []

    with empty_installation(connection.vendor, tmp_path / "restored") as env:
        named = f'The webhook "Billing" ({receiver.host}) of the project support: its address and its signing secret'
        assert named in handrail(env, "restore", path)
        assert named in handrail(env, "check", status=1)
        assert "Every stored secret can be read" in handrail(env, "encryption", "add-key", keyring().file)
        handrail(env, "backup", tmp_path / "again")
    assert contents((tmp_path / "again").read_bytes()) == contents(path.read_bytes())
