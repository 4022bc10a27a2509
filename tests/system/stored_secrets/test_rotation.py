"""Rotating the encryption key beside a real server."""

import signal
import subprocess
import sys

from django.conf import settings
from django.db import connection
from standardwebhooks import Webhook

from decisions.audit.verify import verify
from handoffs.actors import COMMAND_LINE
from handoffs.encryption import keyring
from handrail.notifications import destinations
from handrail.notifications.models import Destination, Kind
from handrail.stored_secrets import inventory
from tests.support.programs import eventually
from tests.support.servers import Server
from tests.system.backups.test_commands import handrail

# The real command, which is killed just after its 30th update. On SQLite that is in the middle of a transaction.
KILLED_ROTATION = """
import itertools, os, signal
from django.db.backends.signals import connection_created
from handrail.cli import main

updates = itertools.count(1)

def execute_then_die(execute, sql, *rest):
    result = execute(sql, *rest)
    if sql.startswith('UPDATE "notifications_destination"') and next(updates) == 30:
        os.kill(os.getpid(), signal.SIGKILL)
    return result

connection_created.connect(lambda connection, **_: connection.execute_wrappers.append(execute_then_die), weak=False)
main(["encryption", "rotate"])
"""


def secrets():
    return {row.pk: (row.url, row.secret) for row in Destination.objects.filter(kind=Kind.WEBHOOK)}


def test_a_rotation_that_is_killed_beside_a_server_loses_nothing_and_is_finished_by_a_second_run(
    environment, project, agent, receiver, tmp_path
):
    _, secret = destinations.add_webhook(project, receiver.url, by=COMMAND_LINE, event_types=["review.opened"])
    for number in range(19):
        destinations.add_webhook(project, f"{receiver.url}/{number}", by=COMMAND_LINE, event_types=["task.closed"])
    count = inventory.counts_by_key().total()
    before, old = secrets(), keyring().current().id

    def the_server_signs(task_ref):
        receiver.requests.clear()
        agent.hand_off(task_ref=task_ref)
        [request] = eventually(lambda: receiver.requests)
        return Webhook(secret).verify(request.body, request.headers)["type"] == "review.opened"

    with Server(environment | {"HANDRAIL_ALLOWED_DESTINATIONS": receiver.host}) as server:
        assert the_server_signs("BEFORE")
        if connection.vendor == "postgresql":
            elsewhere = environment | {"HANDRAIL_DATA": str(tmp_path), "HANDRAIL_SECRET_KEY": settings.SECRET_KEY}
            assert "would not reach them" in handrail(elsewhere, "encryption", "rotate", status=1)
            elsewhere["HANDRAIL_ENCRYPTION_KEY"] = "k" * 32
            assert "did not start with" in handrail(elsewhere, "encryption", "rotate", status=1)

        killed = subprocess.run([sys.executable, "-c", KILLED_ROTATION], env=environment)

        new = keyring().current().id
        assert (killed.returncode, set(inventory.counts_by_key())) == (-signal.SIGKILL, {old, new})
        assert old != new
        assert secrets() == before
        assert verify(project.pk).seq > 0
        assert the_server_signs("HALF-WAY")

        handrail(environment, "encryption", "rotate")

        assert (inventory.counts_by_key(), keyring().current().id) == ({new: count}, new)
        assert secrets() == before
        assert the_server_signs("AFTER")
        assert verify(project.pk).seq >= project.events.get(type="encryption_key.rotated").seq
        assert "Traceback" not in server.output
