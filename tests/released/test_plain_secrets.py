"""Release 0.1.0 stored a webhook's address and secret in the clear."""

import base64
import json
import sqlite3
import subprocess
import tarfile
import uuid
from contextlib import closing

import pytest
from django.db import connection
from standardwebhooks import Webhook

from tests.app.notifications.receivers import receiving
from tests.released import RELEASES
from tests.support.backups import empty_installation
from tests.support.clients import Api
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server, clean_environment

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
TOKEN = "a-token-in-the-address"
INSERT = """
    INSERT INTO notifications_destination
    (id, kind, name, url, place, event_types, after_seq, paused, created_at, secret, old_secret, failures, project_id)
    SELECT ?, 'webhook', 'Billing', ?, '', '["task.created"]', last_seq, 0, created_at, ?, '', 0, id
    FROM handoffs_project
"""


def store_webhook(folder, url):
    with tarfile.open(RELEASES / "0.1.0/data.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "handrail.sqlite3", isolation_level=None)) as database:
        # Many builds of SQLite do not overwrite what they delete, so removed webhooks leave copies in free pages.
        database.execute("PRAGMA secure_delete=OFF")
        database.executemany(INSERT, [(uuid.uuid4().hex, url * 40, SECRET) for _ in range(200)])
        database.execute("DELETE FROM notifications_destination")
        database.execute(INSERT, (uuid.uuid4().hex, url, SECRET))


def files_with_secrets(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if any(each.encode() in path.read_bytes() for each in (SECRET, TOKEN))]


@pytest.mark.parametrize(
    "way", ["upgrade or move", pytest.param("restore", marks=[pytest.mark.long, pytest.mark.once])]
)
def test_its_webhook_signs_with_the_same_secret_which_is_in_no_file(environment, tmp_path, way):
    """On SQLite the data folder is upgraded in place. PostgreSQL is filled from its backup, with a new data folder."""
    old = tmp_path / "old"
    folder = old if (connection.vendor, way) == ("sqlite", "upgrade or move") else tmp_path / "new"
    with receiving() as receiver, empty_installation(connection.vendor, folder) as env:
        store_webhook(old, f"{receiver.url}/{TOKEN}")
        assert files_with_secrets(old) == ["handrail.sqlite3"]
        if folder != old:
            backup = subprocess.check_output([*HANDRAIL, "backup", "-"], env=clean_environment(HANDRAIL_DATA=str(old)))
            subprocess.run([*HANDRAIL, "restore", "-"], env=env, input=backup, check=True)

        with Server(env | {"HANDRAIL_ALLOWED_DESTINATIONS": receiver.host}) as server:
            assert files_with_secrets(folder) == []
            key = json.loads((RELEASES / "0.1.0/given.json").read_text())["key"]
            Api(key, server.url).hand_off(to="editor", task_ref="NEW-1")
            [request] = eventually(lambda: receiver.requests)

    assert Webhook(SECRET).verify(request.body, request.headers)["type"] == "task.created"
    assert request.path.endswith(TOKEN)
    assert not (folder / "encryption.remains").exists()
