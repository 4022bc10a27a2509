"""Encrypts every stored secret again under the current key, in small steps beside live traffic.

The new key is on disk before any value uses it, and the old keys stay. So the work can be killed at any moment.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import TextField, Value

from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.encryption import ENCRYPTED_COLUMNS, EncryptedColumns, MissingKey, decrypt, encrypt, keyring, prefix_of
from handoffs.errors import Conflict
from handoffs.keyring import Key, new_key
from handoffs.models import Project
from handrail.accounts import factors
from handrail.stored_secrets import inventory, key_file, peers

STEP = 50  # values


@dataclass(frozen=True)
class Rotation:
    key: Key
    is_new: bool  # whether this run, or the interrupted one that it finishes, made the key
    rewritten: int
    second_factors: int
    damaged: list[str]  # the owners of values that their own key cannot decrypt


def rotate(*, keep_key: bool = False, by: Actor, on_step: Callable[[int], object] = lambda count: None) -> Rotation:
    """Make a new key, unless `keep_key` is set or the environment gives the key, and move every value to it."""
    ring, unfinished = keyring(), settings.DATA_FOLDER / "encryption.rotating"
    with key_file.locked():
        is_resumed = unfinished.exists() and unfinished.read_text() in [key.id for key in ring.in_file()[:1]]
        if is_new := not (keep_key or is_resumed or ring.given):
            peers.require_same_file()
            made = new_key()
            unfinished.write_text(made.id)
            key_file.put_first(made)
        peers.require_same_key()
        key, rewritten, damaged = ring.current(), 0, set[str]()
        # Another pass finds what writes that began before the new key have stored behind this one.
        while count := sum(
            _rewrite(table, column, key, damaged, on_step) for table in ENCRYPTED_COLUMNS for column in table.columns
        ):
            rewritten += count
        done = Rotation(key, is_new or is_resumed, rewritten, factors.encrypt_again(), sorted(damaged))
        if done.is_new or rewritten:
            _record(key, by)
        unfinished.unlink(missing_ok=True)
    return done


def _rewrite(
    table: EncryptedColumns, column: str, key: Key, damaged: set[str], on_step: Callable[[int], object]
) -> int:
    stale = inventory.filled(table, column).exclude(**{f"{column}__startswith": prefix_of(key.id)}).order_by("pk")
    rows, rest, total = inventory.rows_of(table), stale, 0
    while step := list(rest.values_list("pk", column)[:STEP]):
        if keyring().current() != key:
            raise Conflict("key_changed", "The key file was changed during the rotation. Run this again.")
        changes: list[tuple[Any, str, str]] = []
        for pk, stored in step:
            try:
                changes.append((pk, stored, encrypt(decrypt(stored))))
            except MissingKey as error:
                if error.code == "damaged_secret":
                    damaged.update(map(table.owner, rows.filter(pk=pk)))
        # SQLite commits a step at once, to sync its file less often. PostgreSQL commits each row, since holding several
        # rows could deadlock with other writers.
        with transaction.atomic() if changes and connection.vendor == "sqlite" else nullcontext():
            for pk, stored, renewed in changes:
                # A value that someone has changed or erased meanwhile no longer matches, and is left alone.
                total += rows.filter(pk=pk, **{column: stored}).update(**{column: Value(renewed, TextField())})
        on_step(len(changes))
        rest = stale.filter(pk__gt=step[-1][0])
    return total


def _record(key: Key, by: Actor) -> None:
    for project_id in Project.objects.order_by("pk").values_list("pk", flat=True):
        with project_transaction(project_id, even_if_archived=True) as log:
            log.append("encryption_key.rotated", by, {"key_id": key.id})
