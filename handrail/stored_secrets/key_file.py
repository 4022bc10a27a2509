"""Changes the key file. A key leaves it only when no stored value needs it, and is then saved to another file."""

import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from handoffs.encryption import keyring
from handoffs.errors import Conflict
from handoffs.keyring import Key, file_content
from handrail.backups.files import replacing
from handrail.stored_secrets import inventory, peers

# A write that began before the file changed may still commit a value under the key that was current then.
SETTLING_SECONDS = 60


@contextmanager
def locked() -> Iterator[None]:
    try:
        lock = FileLock(settings.DATA_FOLDER / "encryption.lock", mode=0o600).acquire(timeout=0)
    except Timeout:
        raise Conflict("busy", "Another `handrail encryption` command is running. Wait for it to finish.") from None
    with lock:
        yield


def put_first(key: Key) -> None:
    _write(keyring().file, [key, *keyring().in_file()])


def add(keys: Sequence[Key]) -> list[Key]:
    """Add keys after those that the file has, and return the ones that were new to it."""
    with locked():
        present = keyring().in_file()
        if added := [key for key in keys if key not in present]:
            peers.require_same_file()
            _write(keyring().file, [*present, *added])
        return added


def drop_unused(saved_to: Path) -> list[Key]:
    """Move the old keys that no value needs to a new file, and return them."""
    ring = keyring()
    with locked():
        if len(keys := ring.in_file()) < 2:
            return []
        peers.require_same_key()
        if (left := ring.file.stat().st_mtime + SETTLING_SECONDS - time.time()) > 0:
            message = f"The key file has just changed, so a write may still use an old key. Try in {left + 1:.0f} s."
            raise Conflict("too_soon", message)
        counts = inventory.counts_by_key()
        if dropped := [key for key in keys[1:] if not counts[key.id]]:
            if saved_to.exists():
                raise Conflict("file_exists", f"{saved_to} exists, so it was left alone. Name a new file.")
            _write(saved_to, dropped)
            _write(ring.file, [key for key in keys if key not in dropped])
        return dropped


def _write(path: Path, keys: list[Key]) -> None:
    path, is_key_file = path.resolve(), path == keyring().file
    try:
        before = path.stat() if path.exists() else None
        with replacing(path) as file:
            file.write(file_content(keys))
            if is_key_file and os.name == "posix":
                # The server must still be able to read the file after root has run the command.
                owner = before or path.parent.stat()
                with suppress(PermissionError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(before.st_mode) if before else 0o600)
    except OSError as error:
        raise Conflict("cannot_write", f"Cannot write {path}: {error.strerror}.") from None
