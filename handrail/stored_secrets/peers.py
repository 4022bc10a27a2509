"""Checks that the other processes on a PostgreSQL database will have a key, before anything is encrypted with it.

Each process says in the name of its connections which key it started with, and which key file it reads.
"""

from django.db import connection

from handoffs.encryption import keyring
from handoffs.errors import Conflict
from handrail import environment


def require_same_file() -> None:
    """Refuse unless a key that is written to this process's key file will reach every server and worker."""
    ring = keyring()
    if connection.vendor != "postgresql":
        return
    # With the secret key in the environment, the data folder may be a container's, and gone at its next start.
    is_elsewhere = not ring.file.exists() and bool(environment.text("HANDRAIL_SECRET_KEY"))
    if is_elsewhere or any(place != environment.key_file_id(ring) for _, place in _peers()):
        raise Conflict(
            "key_not_shared",
            f"Other servers or workers on this database may not read {ring.file}, so a key there would not reach "
            "them. Give each of them the keys yourself: the one that encrypts in HANDRAIL_ENCRYPTION_KEY, and the "
            "others in HANDRAIL_DECRYPTION_KEYS. After restarting them, run `handrail encryption rotate --keep-key`.",
        )


def require_same_key() -> None:
    """Refuse unless every running server and worker encrypts with the key that this process does."""
    ring = keyring()
    key = ring.current()
    own_place = environment.key_file_id(ring) if key in ring.in_file()[:1] and not ring.given else None
    if any(key_id != key.id and place != own_place for key_id, place in _peers()):
        raise Conflict(
            "key_not_shared",
            f"A running server or worker did not start with the encryption key {key.id}, which this command has from "
            f"{key.source}. Give them all the same key, restart them, and run this again. Nothing was changed.",
        )


def _peers() -> list[tuple[str, str]]:
    if connection.vendor != "postgresql":
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT DISTINCT application_name FROM pg_stat_activity WHERE datname = current_database()"
            " AND starts_with(application_name, %s) AND pid <> pg_backend_pid()",
            [environment.CONNECTION_NAME],
        )
        names = [name.partition(environment.ENCRYPTION_NAME)[2].partition("@") for (name,) in cursor.fetchall()]
    return [(key_id, place) for key_id, _, place in names]
